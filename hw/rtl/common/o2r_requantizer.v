// One lane of requantize() in ir/layers/requantize.h, up to the table. The result follows the sum by
// eleven clocks. valid_i[n] says that stage n holds a sum; it only saves switching.
`include "o2r_checks.vh"
`include "o2r_numbers.vh"

module o2r_requantizer #(
    parameter integer ACTIVATION_BITS      = 16,
    parameter integer SUM_BITS             = 48,
    parameter integer RESULT_BITS          = 16,
    parameter integer MULTIPLIER_BITS      = 18,
    parameter integer SUM_SHIFT_BITS       = 6,
    parameter integer SIDE_MULTIPLIER_BITS = 25,
    parameter integer OFFSET_BITS          = 44,
    parameter integer SHIFT_BITS           = 5,
    parameter integer NARROW_DSPS          = 0
) (
    input wire        clk_i,
    input wire [10:0] valid_i,

    // These come with the sum.
    input wire [       SUM_BITS-1:0] sum_i,
    input wire [       SUM_BITS-1:0] bias_i,
    input wire [ SUM_SHIFT_BITS-1:0] sum_shift_i,
    input wire [MULTIPLIER_BITS-1:0] multiplier_i,
    input wire [MULTIPLIER_BITS-1:0] negative_multiplier_i,
    input wire [ACTIVATION_BITS-1:0] side_i,                 // two clocks after the sum

    // These hold through a layer. At most one of the first four joins the second operand.
    input wire add_i,
    input wire multiply_i,
    input wire maximum_i,
    input wire minimum_i,
    input wire side_by_channel_i,  // negative_multiplier_i holds the upper bits of the side's multiplier instead
    input wire signed [         RESULT_BITS-1:0] side_zero_point_i,
    input wire signed [SIDE_MULTIPLIER_BITS-1:0] side_multiplier_i,
    input wire signed [         OFFSET_BITS-1:0] offset_i,
    input wire [SHIFT_BITS-1:0] shift_i,
    input wire [1:0] ties_i,  // 1 sends an exact tie to the even result, and 2 to the odd
    input wire signed [         RESULT_BITS-1:0] low_i,
    input wire signed [         RESULT_BITS-1:0] high_i,

    // Stage 7 may take a detour, of any length. offset_i counts at its end, and shift_i a clock later.
    output wire [                24:0] joined_o,    // from bit 16
    input  wire                        detour_i,
    input  wire [MULTIPLIER_BITS+24:0] detoured_i,

    output reg [RESULT_BITS-1:0] result_o,
    output reg                   below_o,   // it was raised to low_i
    output reg                   above_o    // it was lowered to high_i
);
    localparam integer NARROW_BITS = 25;  // the wide operand of one DSP block
    localparam integer DROPPED_BITS = (1 << SHIFT_BITS) - 1;
    localparam integer SIDE_BITS = RESULT_BITS + 1;
    localparam integer PRODUCT_BITS = NARROW_BITS + MULTIPLIER_BITS;
    localparam integer OTHER_BITS = SIDE_BITS + SIDE_MULTIPLIER_BITS;
    localparam integer JOINED_BITS = `O2R_MAX(PRODUCT_BITS, OTHER_BITS) + 1;
    localparam integer TOTAL_BITS = `O2R_MAX(JOINED_BITS, OFFSET_BITS) + 1;

    `O2R_REQUIRE(`O2R_WITHIN(ACTIVATION_BITS, 2, RESULT_BITS), ACTIVATION_BITS_must_be_from_2_to_RESULT_BITS)
    `O2R_REQUIRE(MULTIPLIER_BITS >= SIDE_BITS, MULTIPLIER_BITS_must_exceed_RESULT_BITS)

    wire choose = maximum_i || minimum_i;

    reg [SUM_BITS-1:0] biased_q1;
    reg [SUM_SHIFT_BITS-1:0] shift_q1;
    reg [MULTIPLIER_BITS-1:0] positive_q1, negative_q1, negative_q2, negative_q3, multiplier_q2, multiplier_q3;
    reg signed [SIDE_BITS-1:0] side_q3;
    wire signed [PRODUCT_BITS-1:0] product_q5;
    wire signed [OTHER_BITS-1:0] other_q5;
    reg signed [PRODUCT_BITS-1:0] product_q6;
    reg signed [OTHER_BITS-1:0] other_q6;
    reg [JOINED_BITS-1:0] joined_q7;
    reg [TOTAL_BITS-1:0] offset_q8;
    wire [NARROW_BITS-1:0] narrowed;
    reg [DROPPED_BITS-1:0] dropped_q;
    reg tie_q9, tie_q10;
    wire [RESULT_BITS-1:0] unsettled;
    wire saturated, unused_saturated;
    wire signed [RESULT_BITS-1:0] shifted = {unsettled[RESULT_BITS-1:1], tie_q10 && !saturated ? ties_i[1] : unsettled[0]};

    assign joined_o = joined_q7[16+:25];
    wire [JOINED_BITS-1:0] joined = detour_i ? `O2R_SIGN_EXTEND(detoured_i, PRODUCT_BITS, JOINED_BITS) : joined_q7;

    wire other_wins = ($signed(`O2R_SIGN_EXTEND(other_q5, OTHER_BITS, JOINED_BITS)) >
                       $signed(`O2R_SIGN_EXTEND(product_q5, PRODUCT_BITS, JOINED_BITS))) == maximum_i;

    always @(posedge clk_i) begin
        if (valid_i[0]) begin
            biased_q1   <= sum_i + bias_i;
            shift_q1    <= sum_shift_i;
            positive_q1 <= multiplier_i;
            negative_q1 <= negative_multiplier_i;
        end
        if (valid_i[1]) begin
            multiplier_q2 <= biased_q1[SUM_BITS-1] && !side_by_channel_i ? negative_q1 : positive_q1;
            negative_q2   <= negative_q1;
        end
        if (valid_i[2]) begin
            {multiplier_q3, negative_q3} <= {multiplier_q2, negative_q2};
            side_q3 <= `O2R_SIGN_EXTEND(side_i, ACTIVATION_BITS, SIDE_BITS) -
                       `O2R_SIGN_EXTEND(side_zero_point_i, RESULT_BITS, SIDE_BITS);
        end
        // For a maximum or a minimum the loser is zeroed, so one adder serves all.
        if (valid_i[5]) begin
            product_q6 <= choose && other_wins ? 0 : product_q5;
            other_q6   <= add_i || choose && other_wins ? other_q5 : 0;
        end
        if (valid_i[6])
            joined_q7 <= `O2R_SIGN_EXTEND(product_q6, PRODUCT_BITS, JOINED_BITS) +
                         `O2R_SIGN_EXTEND(other_q6, OTHER_BITS, JOINED_BITS);
        if (valid_i[7])
            offset_q8 <= `O2R_SIGN_EXTEND(joined, JOINED_BITS, TOTAL_BITS) +
                         `O2R_SIGN_EXTEND(offset_i, OFFSET_BITS, TOTAL_BITS);
        dropped_q <= ~({DROPPED_BITS{1'b1}} << shift_i);
        if (valid_i[8]) tie_q9 <= |ties_i && ((offset_q8[DROPPED_BITS-1:0] ^ {DROPPED_BITS{ties_i[1]}}) & dropped_q) == 0;
        if (valid_i[9]) tie_q10 <= tie_q9;
        if (valid_i[10]) begin
            result_o <= shifted > high_i ? high_i : shifted < low_i ? low_i : shifted;
            below_o  <= shifted < low_i || saturated && shifted[RESULT_BITS-1];
            above_o  <= shifted > high_i || saturated && !shifted[RESULT_BITS-1];
        end
    end

    o2r_shift_saturate #(
        .IN_BITS   (SUM_BITS),
        .OUT_BITS  (NARROW_BITS),
        .SHIFT_BITS(SUM_SHIFT_BITS)
    ) narrow (
        .clk_i      (clk_i),
        .enable_i   (valid_i[2:1]),
        .value_i    (biased_q1),
        .shift_i    (shift_q1),
        .value_o    (narrowed),
        .saturated_o(unused_saturated)
    );

    o2r_product #(NARROW_BITS, MULTIPLIER_BITS, NARROW_DSPS) scale (
        .clk_i    (clk_i),
        .enable_i (valid_i[4:3]),
        .wide_i   (narrowed),
        .other_i  (multiply_i ? `O2R_SIGN_EXTEND(side_q3, SIDE_BITS, MULTIPLIER_BITS) : multiplier_q3),
        .product_o(product_q5)
    );

    o2r_product #(SIDE_MULTIPLIER_BITS, SIDE_BITS, NARROW_DSPS) scale_side (
        .clk_i    (clk_i),
        .enable_i (valid_i[4:3]),
        .wide_i   (side_by_channel_i ? {negative_q3, {(SIDE_MULTIPLIER_BITS - MULTIPLIER_BITS) {1'b0}}} : side_multiplier_i),
        .other_i  (side_q3),
        .product_o(other_q5)
    );

    o2r_shift_saturate #(
        .IN_BITS   (TOTAL_BITS),
        .OUT_BITS  (RESULT_BITS),
        .SHIFT_BITS(SHIFT_BITS)
    ) finish (
        .clk_i      (clk_i),
        .enable_i   (valid_i[9:8]),
        .value_i    (offset_q8),
        .shift_i    (shift_i),
        .value_o    (unsettled),
        .saturated_o(saturated)
    );
endmodule
