// One lane of the output stage: the requantizer and the table, set by a SETUP descriptor and by one
// channel of a scaling word. The result follows the sum by eleven clocks, or sixteen with the table.
`include "o2r_widths.vh"

module o2r_output_lane #(
    parameter integer ACTIVATION_BITS = 16,
    parameter integer HAS_NARROW      = 0,   // its results have 8 bits, unless WIDE_RESULTS is set
    parameter integer SUM_BITS        = 48,
    parameter integer NARROW_DSPS     = 0,
    parameter integer HAS_SIDE        = 1,
    parameter integer HAS_ROWS        = 1,
    parameter integer HAS_TABLE       = 1
) (
    input wire clk_i,

    input wire        write_table_i,
    input wire [ 9:0] write_pair_i,
    input wire [31:0] write_knots_i,

    input wire [`O2R_FORMAT_COMPUTE_BITS-1:0] setup_i,
    input wire [(HAS_TABLE != 0 ? 15 : 10):0] valid_i,    // each stage holds a sum
    input wire [                SUM_BITS-1:0] sum_i,
    input wire [`O2R_FORMAT_SCALING_BITS-1:0] scaling_i,
    input wire [         ACTIVATION_BITS-1:0] side_i,     // two clocks after the sum

    // To the row unit and back.
    output wire [  `O2R_ROW_VALUE_BITS-1:0] joined_o,
    input  wire                             detour_i,
    input  wire [`O2R_ROW_PRODUCT_BITS-1:0] detoured_i,

    output wire [ACTIVATION_BITS-1:0] result_o,
    output wire                       below_o,   // it met LOW or HIGH; these always take eleven clocks
    output wire                       above_o
);
    localparam integer RESULT_BITS = `O2R_SETUP_LOW_BITS;

    `O2R_REQUIRE(SUM_BITS <= `O2R_SCALING_BIAS_BITS, BIAS_must_be_as_wide_as_a_sum)
    `O2R_REQUIRE(`O2R_SCALING_NEGATIVE_MULTIPLIER_BITS == `O2R_SCALING_MULTIPLIER_BITS,
                 MULTIPLIER_and_NEGATIVE_MULTIPLIER_must_be_equally_wide)
    `O2R_REQUIRE(`O2R_SETUP_HIGH_BITS == RESULT_BITS && `O2R_SETUP_SIDE_ZERO_POINT_BITS == RESULT_BITS,
                 LOW_HIGH_and_SIDE_ZERO_POINT_must_be_equally_wide)
    `O2R_REQUIRE(HAS_TABLE == 0 || RESULT_BITS == 16, a_table_needs_LOW_and_HIGH_of_16_bits)

    wire [`O2R_SETUP_SIDE_OP_BITS-1:0] op = HAS_SIDE != 0 ? setup_i[`O2R_SETUP_SIDE_OP] : `O2R_JOIN_NONE;
    wire [RESULT_BITS-1:0] clamped;

    o2r_requantizer #(
        .ACTIVATION_BITS     (ACTIVATION_BITS),
        .SUM_BITS            (SUM_BITS),
        .RESULT_BITS         (RESULT_BITS),
        .NARROW_DSPS         (NARROW_DSPS),
        .MULTIPLIER_BITS     (`O2R_SCALING_MULTIPLIER_BITS),
        .SUM_SHIFT_BITS      (`O2R_SCALING_SHIFT_BITS),
        .SIDE_MULTIPLIER_BITS(`O2R_SETUP_SIDE_MULTIPLIER_BITS),
        .OFFSET_BITS         (`O2R_SETUP_OFFSET_BITS),
        .SHIFT_BITS          (`O2R_SETUP_SHIFT_BITS)
    ) requantizer (
        .clk_i                (clk_i),
        .valid_i              (valid_i[10:0]),
        .sum_i                (sum_i),
        .bias_i               (scaling_i[`O2R_SCALING_BIAS_AT+:SUM_BITS]),
        .sum_shift_i          (scaling_i[`O2R_SCALING_SHIFT]),
        .multiplier_i         (scaling_i[`O2R_SCALING_MULTIPLIER]),
        .negative_multiplier_i(scaling_i[`O2R_SCALING_NEGATIVE_MULTIPLIER]),
        .side_i               (side_i),
        .add_i                (op == `O2R_JOIN_ADD),
        .multiply_i           (op == `O2R_JOIN_MUL),
        .maximum_i            (op == `O2R_JOIN_MAX),
        .minimum_i            (op == `O2R_JOIN_MIN),
        .side_by_channel_i    (HAS_ROWS != 0 && setup_i[`O2R_SETUP_SIDE_BY_CHANNEL]),
        .side_zero_point_i    (setup_i[`O2R_SETUP_SIDE_ZERO_POINT]),
        .side_multiplier_i    (setup_i[`O2R_SETUP_SIDE_MULTIPLIER]),
        .offset_i             (setup_i[`O2R_SETUP_OFFSET]),
        .shift_i              (setup_i[`O2R_SETUP_SHIFT]),
        .ties_i               (setup_i[`O2R_SETUP_TIES]),
        .low_i                (setup_i[`O2R_SETUP_LOW]),
        .high_i               (setup_i[`O2R_SETUP_HIGH]),
        .joined_o             (joined_o),
        .detour_i             (detour_i),
        .detoured_i           (detoured_i),
        .result_o             (clamped),
        .below_o              (below_o),
        .above_o              (above_o)
    );

    generate
        if (HAS_TABLE != 0) begin : with_table
            o2r_table #(
                .ACTIVATION_BITS(ACTIVATION_BITS)
            ) lookup (
                .clk_i        (clk_i),
                .write_i      (write_table_i),
                .write_pair_i (write_pair_i),
                .write_knots_i(write_knots_i),
                .use_table_i  (setup_i[`O2R_SETUP_USE_TABLE]),
                .narrow_i     (HAS_NARROW != 0 && !setup_i[`O2R_SETUP_WIDE_RESULTS]),
                .bank_i       (setup_i[`O2R_SETUP_TABLE_BANK]),
                .valid_i      (valid_i[15:11]),
                .value_i      (clamped),
                .result_o     (result_o)
            );
        end else begin : without_table
            assign result_o = clamped[ACTIVATION_BITS-1:0];
            wire unused = &{clamped, write_table_i, write_pair_i, write_knots_i};
        end
    endgenerate

    wire unused_fields = &{setup_i, scaling_i};
endmodule
