// A signed product in two clocks. It takes one DSP block of 25 x 18 bits. With NARROW_DSPS it takes two of
// 18 x 18, which are too slow to have their parts added in the same clock.
`include "o2r_checks.vh"

module o2r_product #(
    parameter integer WIDE_BITS   = 25,
    parameter integer OTHER_BITS  = 18,
    parameter integer NARROW_DSPS = 0
) (
    input  wire                                   clk_i,
    input  wire        [                     1:0] enable_i,  // for the first clock and the second
    input  wire signed [           WIDE_BITS-1:0] wide_i,
    input  wire signed [          OTHER_BITS-1:0] other_i,
    output reg  signed [WIDE_BITS+OTHER_BITS-1:0] product_o
);
    localparam integer HIGH_BITS = 18, LOW_BITS = WIDE_BITS - HIGH_BITS;

    `O2R_REQUIRE(`O2R_WITHIN(NARROW_DSPS, 0, 1), NARROW_DSPS_must_be_0_or_1)
    `O2R_REQUIRE(WIDE_BITS <= 25 && `O2R_WITHIN(OTHER_BITS, 2, 18), the_widths_must_fit_a_DSP48)

    generate
        if (NARROW_DSPS != 0 && LOW_BITS > 0) begin : in_parts
            reg signed [HIGH_BITS+OTHER_BITS-1:0] high_q;
            reg signed [LOW_BITS+OTHER_BITS-1:0] low_q;
            wire [HIGH_BITS+OTHER_BITS-1:0] carried = {{HIGH_BITS{low_q[LOW_BITS+OTHER_BITS-1]}}, low_q[LOW_BITS+:OTHER_BITS]};

            always @(posedge clk_i) begin
                if (enable_i[0]) begin
                    high_q <= $signed(wide_i[LOW_BITS+:HIGH_BITS]) * other_i;
                    low_q  <= $signed({1'b0, wide_i[LOW_BITS-1:0]}) * other_i;
                end
                if (enable_i[1]) product_o <= {high_q + carried, low_q[LOW_BITS-1:0]};
            end
        end else begin : whole
            reg signed [WIDE_BITS-1:0] wide_q;
            reg signed [OTHER_BITS-1:0] other_q;

            always @(posedge clk_i) begin
                if (enable_i[0]) {wide_q, other_q} <= {wide_i, other_i};
                if (enable_i[1]) product_o <= wide_q * other_q;
            end
        end
    endgenerate
endmodule
