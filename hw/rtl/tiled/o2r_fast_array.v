// INPUT_LANES x OUTPUT_LANES products from half as many multipliers, by Winograd's inner product:
//
//     x1 w1 + x2 w2 = (x1 + w2) (x2 + w1) - x1 x2 - w1 w2
//
// Row r takes x1 and w1 from lane r, and x2 and w2 from lane r + INPUT_LANES / 2. The sum of x1 x2 is
// the same in all columns, so one more column gives it as excess_o. The compiler takes the sum of
// w1 w2 out of the bias. With x2 and w2 at zero, a multiplier gives a plain x1 w1: that is how
// computed weights and depthwise taps run. With w1 and w2 at zero it gives x1 x2, and so the first row
// multiplies the vector unit's values by its weight.
//
// The inputs may have 16 bits where the weights have 8. The block's pre-adder takes x2 as it is. The other
// sum is made as (x1 - 128) + (w2 + 128), whose second term has no sign, so its upper byte needs only a
// carry. That byte is also the same along a row, since a depthwise layer's narrow taps leave it at -1.
// Its wide taps, one a step, come as the vector unit's values.
//
// A column chooses between its own x1 and its row's right before it adds w2, so that the adder's LUTs
// make the choice too. A row of padding takes the same way as a dense layer's input.
//
// Each column is a chain, so a row works one clock after the row above. Sums follow the taps by
// INPUT_LANES / 2 + 4 clocks.
`include "o2r_widths.vh"

module o2r_fast_array #(
    parameter integer WIDTH         = 16,
    parameter integer INPUT_BITS    = WIDTH,
    parameter integer INPUT_LANES   = 16,
    parameter integer OUTPUT_LANES  = 16,
    parameter integer TAPS          = 3,
    parameter integer TAP_LANES     = 16,
    parameter integer HAS_DEPTHWISE = 1,
    parameter integer HAS_VECTOR    = 1
) (
    input wire clk_i,

    input wire                                      by_lane_i,    // any mode but dense
    input wire                                      depthwise_i,
    input wire [        INPUT_LANES*INPUT_BITS-1:0] inputs_i,     // a dense layer's
    input wire [          TAPS*TAP_LANES*WIDTH-1:0] taps_i,
    input wire [                          TAPS-1:0] padded_i,     // the taps that give way to pad_i
    input wire [                         WIDTH-1:0] pad_i,
    input wire [INPUT_LANES*OUTPUT_LANES*WIDTH-1:0] weights_i,    // 2 + the row's number of clocks later
    input wire [    INPUT_LANES*(INPUT_BITS+1)-1:0] values_i,     // the vector unit's, a clock later
    input wire [          `O2R_TAP_WEIGHT_BITS-1:0] weight_i,     // likewise; zero while that unit rests

    output wire [OUTPUT_LANES*64-1:0] sums_o,   // sign-extended
    output wire [               63:0] excess_o
);
    localparam integer ROWS = INPUT_LANES / 2;
    localparam integer TERM_BITS = INPUT_BITS + 1 + `O2R_TAP_WEIGHT_BITS;
    localparam integer SUM_BITS = `O2R_MAX(2 * (INPUT_BITS + 1) + $clog2(ROWS), TERM_BITS);
    localparam MIXED = INPUT_BITS > WIDTH;

    `O2R_REQUIRE(WIDTH == 8 || WIDTH == 16, WIDTH_must_be_8_or_16)
    `O2R_REQUIRE(INPUT_BITS == WIDTH || INPUT_BITS == 16 && HAS_VECTOR != 0, INPUT_BITS_must_be_WIDTH_or_with_HAS_VECTOR_16)
    `O2R_REQUIRE(ROWS >= TAPS && INPUT_LANES % 2 == 0, INPUT_LANES_must_be_even_and_at_least_twice_TAPS)
    `O2R_REQUIRE(`O2R_WITHIN(TAP_LANES, INPUT_LANES, OUTPUT_LANES), TAP_LANES_must_be_from_INPUT_LANES_to_OUTPUT_LANES)

    reg takes_values_q;
    always @(posedge clk_i) takes_values_q <= by_lane_i;

    genvar r, c;
    generate
        for (r = 0; r < ROWS; r = r + 1) begin : row
            localparam VECTOR_ROW = HAS_VECTOR != 0 && r == 0, TAP_ROW = HAS_DEPTHWISE != 0 && r < TAPS;
            localparam integer X2_BITS = VECTOR_ROW ? `O2R_TAP_WEIGHT_BITS : INPUT_BITS + 1;
            wire [INPUT_BITS-1:0] resting_x1 = TAP_ROW && r > 0 && depthwise_i ? `O2R_SIGN_EXTEND(pad_i, WIDTH, INPUT_BITS) : 0;
            wire [INPUT_BITS-1:0] own_x1 = by_lane_i ? resting_x1 : inputs_i[r*INPUT_BITS+:INPUT_BITS];
            wire [INPUT_BITS-1:0] own_x2 = by_lane_i ? 0 : inputs_i[(ROWS+r)*INPUT_BITS+:INPUT_BITS];
            wire [INPUT_BITS-1:0] early_x1, early_x2;  // a clock before the multipliers take them
            wire takes_taps;
            reg [INPUT_BITS-1:0] x1_q;
            reg [X2_BITS-1:0] x2_q;

            o2r_delay #(2 * INPUT_BITS, r + 1) skew (
                .clk_i (clk_i),
                .data_i({own_x1, own_x2}),
                .data_o({early_x1, early_x2})
            );
            o2r_delay #(1, r + 2) choice_skew (
                .clk_i (clk_i),
                .data_i(TAP_ROW && depthwise_i && !padded_i[r%TAPS]),
                .data_o(takes_taps)
            );
            always @(posedge clk_i) begin
                x1_q <= early_x1;
                x2_q <= `O2R_SIGN_EXTEND(early_x2, INPUT_BITS, X2_BITS) | (VECTOR_ROW ? weight_i[X2_BITS-1:0] : 0);
            end
            wire unused_choice = takes_taps;

            if (MIXED) begin : lowered
                reg [8:0] upper_q;  // of x1 - 128
                always @(posedge clk_i) upper_q <= {early_x1[15], early_x1[15:8]} - {8'b0, !early_x1[7]};
                wire unused_upper = &x1_q[15:8];
            end

            for (c = 0; c <= OUTPUT_LANES; c = c + 1) begin : column
                localparam TAKES_VALUE = VECTOR_ROW && c < INPUT_LANES, TAKES_TAP = TAP_ROW && c < TAP_LANES;
                localparam integer X1_BITS = TAKES_VALUE ? INPUT_BITS + 1 : WIDTH;
                wire [X1_BITS-1:0] x1;
                wire [WIDTH-1:0] w1, w2;
                wire [SUM_BITS-1:0] above, sum;
                wire [INPUT_BITS:0] x1_and_w2;

                if (c < OUTPUT_LANES) begin : weighted
                    assign w1 = weights_i[(r*OUTPUT_LANES+c)*WIDTH+:WIDTH];
                    assign w2 = weights_i[((ROWS+r)*OUTPUT_LANES+c)*WIDTH+:WIDTH];
                end else begin : unweighted
                    assign {w1, w2} = 0;
                end

                if (TAKES_VALUE) begin : valued
                    reg [INPUT_BITS:0] value_q;
                    always @(posedge clk_i) value_q <= values_i[c*(INPUT_BITS+1)+:INPUT_BITS+1];
                    assign x1 = takes_values_q ? value_q : {x1_q[INPUT_BITS-1], x1_q};
                end else if (TAKES_TAP) begin : tapped
                    wire [WIDTH-1:0] tap;
                    o2r_delay #(WIDTH, r + 2) tap_skew (
                        .clk_i (clk_i),
                        .data_i(taps_i[(r*TAP_LANES+c)*WIDTH+:WIDTH]),
                        .data_o(tap)
                    );
                    assign x1 = takes_taps ? tap : x1_q[WIDTH-1:0];
                end else begin : broadcast
                    assign x1 = x1_q[WIDTH-1:0];
                end

                if (MIXED && !TAKES_VALUE) begin : low_byte
                    assign x1_and_w2 = {lowered.upper_q, !x1[7], x1[6:0]} + {9'b0, !w2[7], w2[6:0]};
                end else if (TAKES_VALUE || TAKES_TAP) begin : chosen
                    // Yosys feeds a difference's first term to the carry chain. There x1 would need LUTs of its own.
                    wire [INPUT_BITS+1:0] doubled =
                        {`O2R_SIGN_EXTEND(w2, WIDTH, INPUT_BITS + 1), 1'b0} - {~`O2R_SIGN_EXTEND(x1, X1_BITS, INPUT_BITS + 1), 1'b1};
                    assign x1_and_w2 = doubled[INPUT_BITS+1:1];
                    wire unused_bit = doubled[0];
                end else begin : shared
                    assign x1_and_w2 = {x1[WIDTH-1], x1} + {w2[WIDTH-1], w2};
                end

                if (r > 0) begin : chained
                    assign above = row[r-1].column[c].sum;
                end else begin : top
                    assign above = 0;
                end

                o2r_dsp #(
                    .A_BITS(X2_BITS),
                    .D_BITS(WIDTH),
                    .B_BITS(INPUT_BITS + 1),
                    .P_BITS(SUM_BITS)
                ) dsp (
                    .clk_i(clk_i),
                    .a_i  (x2_q),
                    .d_i  (w1),
                    .b_i  (x1_and_w2),
                    .c_i  (above),
                    .p_o  (sum)
                );
            end
        end

        for (c = 0; c <= OUTPUT_LANES; c = c + 1) begin : result
            wire [SUM_BITS-1:0] sum = row[ROWS-1].column[c].sum;
            if (c < OUTPUT_LANES) begin : weighted
                assign sums_o[c*64+:64] = `O2R_SIGN_EXTEND(sum, SUM_BITS, 64);
            end else begin : unweighted
                assign excess_o = `O2R_SIGN_EXTEND(sum, SUM_BITS, 64);
            end
        end
    endgenerate

    wire unused = &{values_i, weight_i, taps_i, padded_i, takes_values_q};
endmodule
