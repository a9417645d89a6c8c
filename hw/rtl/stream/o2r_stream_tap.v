// One read port of a buffer, with its own copy of the words. A word has PARTS parts, and the port
// walks over parts as o2r_stream_cursor would. A part shows on data_o in the clock after its step.
`include "o2r_checks.vh"

module o2r_stream_tap #(
    parameter integer                PART_BITS = 8,
    parameter integer                PARTS     = 1,
    parameter integer                DEPTH     = 2,
    parameter integer                MEMORY    = 0,  // 0 for registers, 1 for LUTs, 2 for block RAM
    parameter integer                LEVELS    = 0,
    parameter         [32*LEVELS+31:0] JUMPS     = 1,
    parameter integer                START     = 0,
    parameter integer                SLOT_BITS = DEPTH > 1 ? $clog2(DEPTH) : 1
) (
    input  wire                       clk_i,
    input  wire                       clear_i,
    input  wire                       write_i,
    input  wire [      SLOT_BITS-1:0] slot_i,
    input  wire [PARTS*PART_BITS-1:0] word_i,
    input  wire                       step_i,
    input  wire [           LEVELS:0] level_i,
    output wire [      PART_BITS-1:0] data_o
);
    `O2R_REQUIRE(`O2R_WITHIN(MEMORY, 0, 2) && DEPTH >= 1, MEMORY_must_be_from_0_to_2_and_DEPTH_positive)

    localparam integer WIDTH = PARTS * PART_BITS, LOW_BITS = $clog2(PARTS), BITS = SLOT_BITS + LOW_BITS;
    localparam integer UNUSED_PARTS = (1 << LOW_BITS) - PARTS;

    // A place is a slot above a part's number, which skips the numbers that no part has.
    function integer place_of(input integer address);
        integer wrapped;
        begin
            wrapped  = (address % (DEPTH * PARTS) + DEPTH * PARTS) % (DEPTH * PARTS);
            place_of = (wrapped / PARTS << LOW_BITS) + wrapped % PARTS;
        end
    endfunction

    wire [BITS-1:0] jumps[0:LEVELS];
    genvar g;
    generate
        for (g = 0; g <= LEVELS; g = g + 1) begin : level
            localparam integer JUMP = place_of(JUMPS[32*g+:32]);
            assign jumps[g] = JUMP[BITS-1:0];
        end
    endgenerate

    localparam integer FIRST = place_of(START), LOW_MASK = (1 << LOW_BITS) - 1;
    reg [BITS-1:0] place_q, jump;
    integer l;
    always @* begin
        jump = 0;
        for (l = 0; l <= LEVELS; l = l + 1) jump = jump | {BITS{level_i[l]}} & jumps[l];
    end
    wire [BITS-1:0] low_sum = (place_q & LOW_MASK[BITS-1:0]) + (jump & LOW_MASK[BITS-1:0]);
    wire skips = UNUSED_PARTS != 0 && low_sum >= PARTS[BITS-1:0];
    always @(posedge clk_i) begin
        if (step_i) place_q <= place_q + jump + (skips ? UNUSED_PARTS[BITS-1:0] : {BITS{1'b0}});
        if (clear_i) place_q <= FIRST[BITS-1:0];
    end

    // A slot is written only after the last step that needs it, so a collision reads nothing of use.
    wire [SLOT_BITS-1:0] slot = place_q[BITS-1:LOW_BITS];
    reg [WIDTH-1:0] word_q;
    generate
        if (DEPTH == 1) begin : in_one_register
            wire unused = |{slot, slot_i};
            always @(posedge clk_i) if (write_i) word_q <= word_i;
        end else if (MEMORY == 0) begin : in_registers
            (* ram_style = "registers" *) reg [WIDTH-1:0] words[0:DEPTH-1];
            always @(posedge clk_i) if (write_i) words[slot_i] <= word_i;
            always @(posedge clk_i) word_q <= words[slot];
        end else if (MEMORY == 1) begin : in_luts
            (* ram_style = "distributed", no_rw_check *) reg [WIDTH-1:0] words[0:DEPTH-1];
            always @(posedge clk_i) if (write_i) words[slot_i] <= word_i;
            always @(posedge clk_i) word_q <= words[slot];
        end else begin : in_blocks
            (* ram_style = "block", no_rw_check *) reg [WIDTH-1:0] words[0:DEPTH-1];
            always @(posedge clk_i) if (write_i) words[slot_i] <= word_i;
            always @(posedge clk_i) word_q <= words[slot];
        end

        if (PARTS == 1) begin : whole
            assign data_o = word_q;
        end else begin : in_parts
            reg [LOW_BITS-1:0] part_q;
            wire [PART_BITS-1:0] parts[0:PARTS-1];
            for (g = 0; g < PARTS; g = g + 1) begin : part
                assign parts[g] = word_q[g*PART_BITS+:PART_BITS];
            end
            always @(posedge clk_i) part_q <= place_q[LOW_BITS-1:0];
            assign data_o = parts[part_q];
        end
    endgenerate
endmodule
