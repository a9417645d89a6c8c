// INPUT_LANES x OUTPUT_LANES multipliers. Each column is a chain of multiply-adds, as DSP blocks
// cascade, so a row works one clock after the row above. The vector unit's products enter at the top.
//
// Dense: row r multiplies lane r of the first tap, in every column.
// Depthwise: row t multiplies tap t, lane c in column c. The other rows rest.
//
// PAIRED packs the 8-bit weights of columns c and c + OUTPUT_LANES / 2 into one 25-bit operand. Two
// such products can be added before the halves run into each other, so rows chain in twos.
//
// Sums follow the taps by INPUT_LANES + 3 clocks, or INPUT_LANES / 2 + 5 when paired.
`include "o2r_widths.vh"

module o2r_mac_array #(
    parameter integer WIDTH         = 16,
    parameter integer INPUT_LANES   = 16,
    parameter integer OUTPUT_LANES  = 16,
    parameter integer PAIRED        = 0,
    parameter integer TAPS          = 3,
    parameter integer HAS_DEPTHWISE = 1,
    parameter integer HAS_VECTOR    = 1
) (
    input wire clk_i,

    input wire                                      by_lane_i,    // any mode but dense
    input wire                                      depthwise_i,
    input wire [        TAPS*INPUT_LANES*WIDTH-1:0] taps_i,
    input wire [                          TAPS-1:0] padded_i,     // the taps that give way to pad_i
    input wire [                         WIDTH-1:0] pad_i,
    input wire [INPUT_LANES*OUTPUT_LANES*WIDTH-1:0] weights_i,    // 1 + the row's skew clocks later
    input wire [         INPUT_LANES*(WIDTH+1)-1:0] values_i,     // the vector unit's, a clock later
    input wire [          `O2R_TAP_WEIGHT_BITS-1:0] weight_i,     // likewise

    output wire [OUTPUT_LANES*64-1:0] sums_o  // sign-extended
);
    localparam integer COLUMNS = PAIRED != 0 ? OUTPUT_LANES / 2 : OUTPUT_LANES;
    localparam integer WEIGHT_BITS = PAIRED != 0 ? 25 : WIDTH;
    localparam integer PRODUCT_BITS = WEIGHT_BITS + WIDTH;
    localparam integer DOT_BITS = 2 * WIDTH + $clog2(INPUT_LANES);
    localparam integer TERM_BITS = WIDTH + `O2R_TAP_WEIGHT_BITS;
    localparam integer SUM_BITS = DOT_BITS > TERM_BITS ? DOT_BITS : TERM_BITS;
    localparam integer CHAIN_BITS = PAIRED != 0 ? PRODUCT_BITS : SUM_BITS;
    // Keeps the low half of a pair's sum within 0 .. 65535, so that it never borrows from the high.
    localparam signed [CHAIN_BITS-1:0] LOW_HALF_BIAS = 32767;

    `O2R_REQUIRE(WIDTH == 8 || WIDTH == 16, WIDTH_must_be_8_or_16)
    `O2R_REQUIRE(INPUT_LANES >= TAPS && INPUT_LANES % 2 == 0, INPUT_LANES_must_be_even_and_at_least_TAPS)
    `O2R_REQUIRE(COLUMNS >= INPUT_LANES, OUTPUT_LANES_must_be_at_least_INPUT_LANES_and_twice_that_if_PAIRED)
    `O2R_REQUIRE(PAIRED == 0 || WIDTH == 8, PAIRED_needs_a_WIDTH_of_8)
    `O2R_REQUIRE(SUM_BITS < 64, a_sum_must_fit_in_63_bits)

    reg signed [`O2R_TAP_WEIGHT_BITS-1:0] vector_weight_q;
    wire [SUM_BITS-1:0] terms[0:INPUT_LANES-1];  // 3 clocks after the taps

    always @(posedge clk_i) vector_weight_q <= weight_i;

    genvar r, c;
    generate
        for (c = 0; c < INPUT_LANES; c = c + 1) begin : vector
            reg signed [WIDTH:0] value_q;
            reg signed [TERM_BITS-1:0] term_q;

            always @(posedge clk_i)
                if (HAS_VECTOR != 0 && by_lane_i && !depthwise_i) begin
                    value_q <= values_i[c*(WIDTH+1)+:WIDTH+1];
                    term_q  <= value_q * vector_weight_q;
                end else term_q <= 0;

            assign terms[c] = {{(SUM_BITS - TERM_BITS + 1) {term_q[TERM_BITS-1]}}, term_q[TERM_BITS-2:0]};
        end

        for (r = 0; r < INPUT_LANES; r = r + 1) begin : row
            localparam integer SKEW = PAIRED != 0 ? (r + 1) / 2 : r;
            wire [WIDTH-1:0] own_lane = by_lane_i ? 0 : taps_i[r*WIDTH+:WIDTH];
            wire [WIDTH-1:0] shared;

            o2r_delay #(WIDTH, SKEW + 2) skew (
                .clk_i (clk_i),
                .data_i(own_lane),
                .data_o(shared)
            );

            for (c = 0; c < COLUMNS; c = c + 1) begin : column
                localparam integer AT = (r * OUTPUT_LANES + c) * WIDTH;
                wire signed [WIDTH-1:0] activation;
                wire signed [CHAIN_BITS-1:0] above;
                reg signed [WEIGHT_BITS-1:0] weight_q;
                reg signed [PRODUCT_BITS-1:0] product_q;
                reg signed [CHAIN_BITS-1:0] sum_q;

                if (HAS_DEPTHWISE != 0 && r < TAPS && c < INPUT_LANES) begin : selected
                    o2r_delay #(WIDTH, SKEW + 2) tap_skew (
                        .clk_i (clk_i),
                        .data_i(!depthwise_i ? own_lane : padded_i[r] ? pad_i : taps_i[(r*INPUT_LANES+c)*WIDTH+:WIDTH]),
                        .data_o(activation)
                    );
                    wire unused_shared = &shared;
                end else begin : broadcast
                    assign activation = shared;
                end

                if (PAIRED != 0) begin : two_weights
                    wire [7:0] low = weights_i[AT+:8], high = weights_i[AT+COLUMNS*8+:8];
                    always @(posedge clk_i) weight_q <= {{high[7], high} - {8'b0, low[7]}, {8{low[7]}}, low};
                end else begin : one_weight
                    always @(posedge clk_i) weight_q <= weights_i[AT+:WIDTH];
                end

                if (PAIRED != 0 && r % 2 == 0) begin : pair_top
                    assign above = LOW_HALF_BIAS;
                end else if (r > 0) begin : chained
                    assign above = row[r-1].column[c].sum_q;
                end else if (c < INPUT_LANES) begin : vector_top
                    assign above = terms[c];
                end else begin : top
                    assign above = 0;
                end

                // A plain signed add is the form that synthesis folds into the DSP block.
                /* verilator lint_off WIDTH */
                always @(posedge clk_i) begin
                    product_q <= activation * weight_q;
                    sum_q     <= above + product_q;
                end
                /* verilator lint_on WIDTH */
            end
        end

        for (c = 0; c < OUTPUT_LANES; c = c + 1) begin : result
            wire [SUM_BITS-1:0] sum;
            assign sums_o[c*64+:64] = {{(64 - SUM_BITS) {sum[SUM_BITS-1]}}, sum};

            if (PAIRED == 0) begin : whole
                assign sum = row[INPUT_LANES-1].column[c].sum_q;
            end else begin : halves
                for (r = 0; r < INPUT_LANES / 2; r = r + 1) begin : pair
                    wire [32:0] both = row[2*r+1].column[c%COLUMNS].sum_q;
                    // Flipping the top bit takes off 32768; the carry in returns the odd 1.
                    wire [16:0] half = c < COLUMNS ? {{2{!both[15]}}, both[14:0]} : both[32:16];
                    wire [SUM_BITS-1:0] above;
                    reg [SUM_BITS-1:0] sum_q;

                    if (r > 0) begin : chained
                        assign above = pair[r-1].sum_q;
                    end else if (c < INPUT_LANES) begin : vector_top
                        o2r_delay #(SUM_BITS, 2) align (
                            .clk_i (clk_i),
                            .data_i(terms[c]),
                            .data_o(above)
                        );
                    end else begin : top
                        assign above = 0;
                    end

                    always @(posedge clk_i)
                        sum_q <= above + {{(SUM_BITS - 17) {half[16]}}, half} + {{(SUM_BITS - 1) {1'b0}}, c < COLUMNS};
                end
                assign sum = pair[INPUT_LANES/2-1].sum_q;
            end
        end
    endgenerate

    wire unused = &{taps_i, padded_i, pad_i};
endmodule
