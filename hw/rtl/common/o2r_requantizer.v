// One lane of requantize() in ir/layers/requantize.h, up to the table. The result follows the sum by
// eleven clocks. valid_i[n] says that stage n holds a sum; it only saves switching.
`include "o2r_interface.vh"

module o2r_requantizer #(
    parameter integer ACTIVATION_BITS = 16,
    parameter integer SUM_BITS        = 48,
    parameter integer HAS_SIDE        = 1
) (
    input wire clk_i,

    input wire [`O2R_FORMAT_COMPUTE_BITS-1:0] setup_i,
    input wire [                        10:0] valid_i,
    input wire [                SUM_BITS-1:0] sum_i,
    input wire [`O2R_FORMAT_SCALING_BITS-1:0] scaling_i,
    input wire [         ACTIVATION_BITS-1:0] side_i,     // two clocks after the sum

    output reg [15:0] result_o
);
    wire [2:0] op = HAS_SIDE != 0 ? setup_i[`O2R_SETUP_SIDE_OP] : `O2R_JOIN_NONE;
    wire signed [15:0] side_zero_point = setup_i[`O2R_SETUP_SIDE_ZERO_POINT];
    wire signed [24:0] side_multiplier = setup_i[`O2R_SETUP_SIDE_MULTIPLIER];
    wire signed [43:0] offset = setup_i[`O2R_SETUP_OFFSET];
    wire signed [15:0] low = setup_i[`O2R_SETUP_LOW], high = setup_i[`O2R_SETUP_HIGH];
    wire choose = op == `O2R_JOIN_MAX || op == `O2R_JOIN_MIN;

    reg [SUM_BITS-1:0] biased_q1;
    reg [5:0] shift_q1;
    reg [17:0] positive_q1, negative_q1, multiplier_q2, multiplier_q3;
    reg signed [16:0] side_q3, side_q4;
    reg signed [24:0] narrowed_q4;
    reg signed [17:0] multiplier_q4;
    reg signed [42:0] product_q5, product_q6;
    reg signed [41:0] other_q5, other_q6;
    reg [43:0] joined_q7;
    reg [44:0] offset_q8;
    wire [24:0] narrowed;
    wire signed [15:0] shifted;

    wire other_wins = ($signed({other_q5[41], other_q5}) > product_q5) == (op == `O2R_JOIN_MAX);

    always @(posedge clk_i) begin
        if (valid_i[0]) begin
            biased_q1   <= sum_i + scaling_i[`O2R_SCALING_BIAS_AT+:SUM_BITS];
            shift_q1    <= scaling_i[`O2R_SCALING_SHIFT];
            positive_q1 <= scaling_i[`O2R_SCALING_MULTIPLIER];
            negative_q1 <= scaling_i[`O2R_SCALING_NEGATIVE_MULTIPLIER];
        end
        if (valid_i[1]) multiplier_q2 <= biased_q1[SUM_BITS-1] ? negative_q1 : positive_q1;
        if (valid_i[2]) begin
            multiplier_q3 <= multiplier_q2;
            side_q3 <= {{(17 - ACTIVATION_BITS) {side_i[ACTIVATION_BITS-1]}}, side_i} -
                       {side_zero_point[15], side_zero_point};
        end
        if (valid_i[3]) begin
            narrowed_q4   <= narrowed;
            multiplier_q4 <= op == `O2R_JOIN_MUL ? {side_q3[16], side_q3} : multiplier_q3;
            side_q4       <= side_q3;
        end
        if (valid_i[4]) begin
            product_q5 <= narrowed_q4 * multiplier_q4;
            other_q5   <= side_q4 * side_multiplier;
        end
        // For a maximum or a minimum the loser is zeroed, so one adder serves all.
        if (valid_i[5]) begin
            product_q6 <= choose && other_wins ? 0 : product_q5;
            other_q6   <= op == `O2R_JOIN_ADD || choose && other_wins ? other_q5 : 0;
        end
        if (valid_i[6]) joined_q7 <= {product_q6[42], product_q6} + {{2{other_q6[41]}}, other_q6};
        if (valid_i[7]) offset_q8 <= {joined_q7[43], joined_q7} + {offset[43], offset};
        if (valid_i[10]) result_o <= shifted > high ? high : shifted < low ? low : shifted;
    end

    o2r_shift_saturate #(
        .IN_BITS   (SUM_BITS),
        .OUT_BITS  (25),
        .SHIFT_BITS(6)
    ) narrow (
        .clk_i   (clk_i),
        .enable_i(valid_i[2:1]),
        .value_i (biased_q1),
        .shift_i (shift_q1),
        .value_o (narrowed)
    );

    o2r_shift_saturate #(
        .IN_BITS   (45),
        .OUT_BITS  (16),
        .SHIFT_BITS(5)
    ) finish (
        .clk_i   (clk_i),
        .enable_i(valid_i[9:8]),
        .value_i (offset_q8),
        .shift_i (setup_i[`O2R_SETUP_SHIFT]),
        .value_o (shifted)
    );

    wire unused = &{setup_i, scaling_i};
endmodule
