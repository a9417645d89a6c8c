// One lane of a requantizer, in four pieces. Bit p of CUTS puts a register before piece p.
//
//   0  narrowed = (data * gain + bias) >> shift, saturated if NARROW_BITS < SUM_BITS and SATURATES
//   1  product  = narrowed * multiplier, or * negative_multiplier below zero;
//      other    = side * SIDE_GAIN + SIDE_BIAS
//   2  value    = (product, or its sum, maximum or minimum with other) + offset
//   3  data_o   = value >> SHIFT, clamped from LOW to HIGH
//
// Under SIDE 2, `other` is the multiplier. This is ir/layers/requantize.h with every width cut to what
// one layer needs; most layers leave whole pieces as constants, which synthesis removes.
`include "o2r_checks.vh"

module o2r_stream_scale #(
    parameter integer IN_BITS         = 16,
    parameter integer GAIN_BITS       = 2,
    parameter integer SUM_BITS        = 18,
    parameter integer SHIFT_BITS      = 1,
    parameter integer NARROW_BITS     = 18,
    parameter integer SATURATES       = 0,
    parameter integer MULTIPLIER_BITS = 18,
    parameter integer SLOPED          = 0,
    parameter integer IN_LOGIC        = 0,
    parameter integer SIDE            = 0,  // none, add, multiply, maximum or minimum
    parameter integer SIDE_BITS       = 1,
    parameter integer SIDE_GAIN_BITS  = 2,
    parameter signed [63:0] SIDE_GAIN = 0,
    parameter signed [63:0] SIDE_BIAS = 0,
    parameter integer VALUE_BITS      = 36,
    parameter integer SHIFT           = 0,
    parameter integer TIES_TO         = -1,  // or the last bit of a result whose dropped bits all equal it
    parameter integer CLAMPS_LOW      = 1,
    parameter integer CLAMPS_HIGH     = 1,
    parameter integer LOW             = 0,
    parameter integer HIGH            = 255,
    parameter integer BITS            = 8,
    parameter integer CUTS            = 0
) (
    input  wire                       clk_i,
    input  wire [        IN_BITS-1:0] data_i,
    input  wire [      SIDE_BITS-1:0] side_i,
    input  wire [      GAIN_BITS-1:0] gain_i,
    input  wire [       SUM_BITS-1:0] bias_i,
    input  wire [     SHIFT_BITS-1:0] shift_i,
    input  wire [MULTIPLIER_BITS-1:0] multiplier_i,
    input  wire [MULTIPLIER_BITS-1:0] negative_multiplier_i,
    input  wire [     VALUE_BITS-1:0] offset_i,
    output wire [           BITS-1:0] data_o
);
    `O2R_REQUIRE(`O2R_WITHIN(SIDE, 0, 4) && `O2R_WITHIN(TIES_TO, -1, 1), SIDE_must_be_from_0_to_4_and_TIES_TO_from_minus_1_to_1)

    localparam integer ADD = 1, MULTIPLY = 2, MAXIMUM = 3, MINIMUM = 4;
    localparam integer LATER_BITS = SIDE_BITS + 2 * MULTIPLIER_BITS + VALUE_BITS;

    // Signed operands are extended or cut to each result's width, which the compiler has proved enough.
    /* verilator lint_off WIDTH */
    /* verilator lint_off UNUSED */
    wire [IN_BITS-1:0] data;
    wire signed [GAIN_BITS-1:0] gain;
    wire signed [SUM_BITS-1:0] bias;
    wire [SHIFT_BITS-1:0] shift;
    wire [LATER_BITS-1:0] later;
    o2r_delay #(.WIDTH(IN_BITS + GAIN_BITS + SUM_BITS + SHIFT_BITS + LATER_BITS), .CYCLES(CUTS & 1)) cut_0 (
        .clk_i(clk_i),
        .data_i({data_i, gain_i, bias_i, shift_i, side_i, multiplier_i, negative_multiplier_i, offset_i}),
        .data_o({data, gain, bias, shift, later}));
    wire signed [SUM_BITS-1:0] sum = $signed({1'b0, data}) * gain + bias;
    wire signed [SUM_BITS-1:0] shifted = sum >>> shift;
    wire signed [NARROW_BITS-1:0] cut = shifted;
    wire negative = shifted[SUM_BITS-1];
    wire [NARROW_BITS-1:0] limit = {NARROW_BITS{!negative}} ^ 1 << NARROW_BITS - 1;
    wire [NARROW_BITS-1:0] saturated = SATURATES != 0 && cut != shifted ? limit : cut;

    wire signed [NARROW_BITS-1:0] narrowed;
    wire [SIDE_BITS-1:0] side;
    wire [MULTIPLIER_BITS-1:0] multiplier, negative_multiplier;
    wire [VALUE_BITS-1:0] later_offset;
    o2r_delay #(.WIDTH(NARROW_BITS + LATER_BITS), .CYCLES(CUTS >> 1 & 1)) cut_1 (
        .clk_i(clk_i), .data_i({saturated, later}),
        .data_o({narrowed, side, multiplier, negative_multiplier, later_offset}));
    wire signed [SIDE_GAIN_BITS-1:0] side_gain = SIDE_GAIN;
    wire signed [VALUE_BITS-1:0] side_bias = SIDE_BIAS;
    wire signed [VALUE_BITS-1:0] scaled_side = $signed({1'b0, side}) * side_gain + side_bias;
    wire [MULTIPLIER_BITS-1:0] factor =
        SIDE == MULTIPLY ? scaled_side : SLOPED != 0 && narrowed[NARROW_BITS-1] ? negative_multiplier : multiplier;
    wire [VALUE_BITS-1:0] multiplied;
    o2r_stream_product #(
        .A_BITS(NARROW_BITS), .B_BITS(MULTIPLIER_BITS), .BITS(VALUE_BITS), .IN_LOGIC(IN_LOGIC)
    ) times (.a_i(narrowed), .b_i(factor), .product_o(multiplied));

    wire signed [VALUE_BITS-1:0] product, other, offset;
    o2r_delay #(.WIDTH(3 * VALUE_BITS), .CYCLES(CUTS >> 2 & 1)) cut_2 (
        .clk_i(clk_i), .data_i({multiplied, scaled_side, later_offset}), .data_o({product, other, offset}));
    wire takes_other = SIDE == MAXIMUM && other > product || SIDE == MINIMUM && other < product;
    wire signed [VALUE_BITS-1:0] joined = SIDE == ADD ? product + other : takes_other ? other : product;
    wire signed [VALUE_BITS-1:0] offsetted = joined + offset;

    wire signed [VALUE_BITS-1:0] value;
    o2r_delay #(.WIDTH(VALUE_BITS), .CYCLES(CUTS >> 3 & 1)) cut_3 (.clk_i(clk_i), .data_i(offsetted), .data_o(value));
    localparam integer RESULT_BITS = VALUE_BITS - SHIFT;
    localparam [0:0] PARITY = TIES_TO;
    wire [VALUE_BITS-1:0] dropped = (value ^ {VALUE_BITS{PARITY}}) & ~({VALUE_BITS{1'b1}} << SHIFT);
    wire [RESULT_BITS-1:0] result = {value[VALUE_BITS-1:SHIFT+1], TIES_TO >= 0 && dropped == 0 ? PARITY : value[SHIFT]};
    // The usual bounds are 0 and a power of two less one, and need no comparator.
    wire below = result[RESULT_BITS-1] || LOW > 0 && result[BITS-1:0] < LOW && result >> BITS == 0;
    wire above = result >> BITS != 0 || HIGH < (1 << BITS) - 1 && result[BITS-1:0] > HIGH;
    assign data_o = CLAMPS_LOW != 0 && below ? LOW : CLAMPS_HIGH != 0 && above ? HIGH : result[BITS-1:0];
    /* verilator lint_on UNUSED */
    /* verilator lint_on WIDTH */
endmodule
