// For each lane, reduces TERMS unsigned numbers at each of FOLD steps to one: their sum, their maximum
// or minimum, or the number of the term that holds it. Bit l of CUTS puts a register before level l of
// the tree, and the next bit one before the accumulator, which takes a clock and is there if FOLD > 1.
`include "o2r_checks.vh"

module o2r_stream_pool #(
    parameter integer LANES     = 1,
    parameter integer TERMS     = 2,
    parameter integer FOLD      = 1,
    parameter integer DATA_BITS = 8,
    parameter integer BITS      = 9,
    parameter integer EXTREME   = 0,  // 0 for the sum, 1 for the maximum, -1 for the minimum
    parameter integer INDEX     = 0,  // 0 for the value; 1 for the first that holds it, -1 for the last
    parameter integer CUTS      = 0
) (
    input  wire                             clk_i,
    input  wire                             clear_i,
    input  wire                             valid_i,
    input  wire [LANES*TERMS*DATA_BITS-1:0] data_i,
    output wire                             valid_o,
    output reg  [           LANES*BITS-1:0] data_o
);
    `O2R_REQUIRE(`O2R_WITHIN(EXTREME, -1, 1) && `O2R_WITHIN(INDEX, -1, 1), EXTREME_and_INDEX_must_be_from_minus_1_to_1)

    // All four searches are for the largest key: a value, with its index below it, each perhaps inverted.
    localparam integer KEY_BITS = INDEX != 0 ? DATA_BITS + BITS : DATA_BITS;
    localparam integer BEST_BITS = EXTREME != 0 ? KEY_BITS : BITS, MAXIMUM = EXTREME != 0 ? 1 : 0;
    localparam INVERTS_RESULT = INDEX != 0 ? INDEX > 0 : EXTREME < 0;

    wire last;
    wire [(FOLD > 1 ? $clog2(FOLD) : 1)-1:0] unused_step;
    reg [BITS-1:0] first_index_q;
    o2r_stream_counter #(.COUNT(FOLD)) steps (
        .clk_i(clk_i), .clear_i(clear_i), .step_i(valid_i), .last_o(last), .next_o(unused_step));
    always @(posedge clk_i) begin
        if (valid_i) first_index_q <= first_index_q + TERMS[BITS-1:0];
        if (clear_i || valid_i && last) first_index_q <= 0;
    end

    reg [LANES*TERMS*KEY_BITS-1:0] keys;
    reg [BITS-1:0] index;
    reg [DATA_BITS+BITS-1:0] key;
    wire unused_key = |key;
    integer lane, t;
    always @*
        for (lane = 0; lane < LANES; lane = lane + 1)
            for (t = 0; t < TERMS; t = t + 1) begin
                index = (FOLD > 1 ? first_index_q : {BITS{1'b0}}) + t[BITS-1:0];
                key = {data_i[(lane*TERMS+t)*DATA_BITS+:DATA_BITS] ^ {DATA_BITS{EXTREME < 0}}, index ^ {BITS{INDEX > 0}}};
                keys[(lane*TERMS+t)*KEY_BITS+:KEY_BITS] = key[DATA_BITS+BITS-1-:KEY_BITS];
            end

    wire partial_valid;
    wire [LANES*BEST_BITS-1:0] partial, best;
    o2r_stream_tree #(
        .LANES(LANES), .TERMS(TERMS), .BITS(KEY_BITS), .OUT_BITS(BEST_BITS), .MAXIMUM(MAXIMUM), .CUTS(CUTS)
    ) tree (
        .clk_i(clk_i), .clear_i(clear_i), .valid_i(valid_i), .data_i(keys), .valid_o(partial_valid), .data_o(partial));
    generate
        if (FOLD == 1) begin : at_once
            assign valid_o = partial_valid;
            assign best = partial;
        end else begin : folded
            o2r_stream_accumulator #(
                .LANES(LANES), .BITS(BEST_BITS), .FOLD(FOLD), .MAXIMUM(MAXIMUM), .CUT(CUTS >> $clog2(TERMS) & 1)
            ) accumulator (
                .clk_i(clk_i), .clear_i(clear_i), .valid_i(partial_valid), .data_i(partial), .valid_o(valid_o),
                .data_o(best));
        end
    endgenerate

    integer result;
    always @*
        for (result = 0; result < LANES; result = result + 1)
            data_o[result*BITS+:BITS] = best[result*BEST_BITS+:BITS] ^ {BITS{INVERTS_RESULT}};
endmodule
