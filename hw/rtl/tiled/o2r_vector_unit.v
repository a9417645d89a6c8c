// The work that needs no weight buffer, one channel a lane: weighted sums, maxima, minima and their
// positions. A clock after each step it gives a value for each lane and a weight for all, which the
// array multiplies. An extremum has its weight on its window's last step, and zero on the others.
`include "o2r_widths.vh"

module o2r_vector_unit #(
    parameter integer WIDTH        = 16,
    parameter integer LANES        = 16,
    parameter integer HAS_EXTREMUM = 1,
    parameter integer HAS_INDEX    = 1,
    parameter integer INDEX_BITS   = 15
) (
    input wire clk_i,

    input wire [`O2R_FORMAT_COMPUTE_BITS-1:0] setup_i,
    input wire                                active_i,  // between vector layers the lanes rest
    input wire                                step_i,
    input wire                                window_first_i,
    input wire                                window_last_i,
    input wire [    `O2R_TAP_WEIGHT_BITS-1:0] weight_i,
    input wire [             LANES*WIDTH-1:0] elements_i,

    output wire [     LANES*(WIDTH+1)-1:0] values_o,  // signed, with room for an unsigned index
    output reg  [`O2R_TAP_WEIGHT_BITS-1:0] weight_o
);
    `O2R_REQUIRE(WIDTH == 8 || WIDTH == 16, WIDTH_must_be_8_or_16)
    `O2R_REQUIRE(`O2R_WITHIN(INDEX_BITS, 1, WIDTH), INDEX_BITS_must_be_from_1_to_WIDTH)
    `O2R_REQUIRE(LANES > 0, LANES_must_be_positive)
    `O2R_REQUIRE(HAS_INDEX == 0 || HAS_EXTREMUM != 0, HAS_INDEX_needs_HAS_EXTREMUM)

    wire [`O2R_SETUP_MODE_BITS-1:0] mode = setup_i[`O2R_SETUP_MODE];
    wire finds_index = HAS_INDEX != 0 && mode == `O2R_MODE_INDEX;
    wire spread = setup_i[`O2R_SETUP_SPREAD];
    wire seek_minimum = setup_i[`O2R_SETUP_SEEK_MINIMUM];

    // A setup settles several clocks before its first step arrives, so it is decoded into registers.
    reg give_index_q, compare_q, ties_are_above_q;
    always @(posedge clk_i) begin
        give_index_q     <= finds_index;
        compare_q        <= HAS_EXTREMUM != 0 && (mode == `O2R_MODE_EXTREMUM || finds_index);
        ties_are_above_q <= (finds_index && setup_i[`O2R_SETUP_LAST_INDEX_WINS]) != seek_minimum;
    end

    reg [INDEX_BITS-1:0] next_index_q;
    wire [INDEX_BITS-1:0] index = window_first_i ? 0 : next_index_q;

    always @(posedge clk_i) begin
        weight_o <= !active_i || compare_q && !window_last_i ? 0 : weight_i;
        if (step_i) next_index_q <= index + 1'b1;
    end

    genvar n;
    generate
        for (n = 0; n < LANES; n = n + 1) begin : lane
            wire [WIDTH-1:0] element = elements_i[n*WIDTH+:WIDTH];
            reg [WIDTH-1:0] best_q;
            reg [INDEX_BITS-1:0] best_index_q;
            wire [WIDTH:0] value = give_index_q ? `O2R_ZERO_EXTEND(best_index_q, INDEX_BITS, WIDTH + 1) : {best_q[WIDTH-1], best_q};

            always @(posedge clk_i)
                if (active_i && step_i)
                    if (!compare_q || window_first_i || ($signed({element, ties_are_above_q}) > $signed({best_q, 1'b0})) != seek_minimum)
                        {best_q, best_index_q} <= {element, index};

            assign values_o[n*(WIDTH+1)+:WIDTH+1] = spread ? lane[0].value : value;
        end
    endgenerate

    wire unused = &setup_i;
endmodule
