// An arithmetic shift right, saturated to OUT_BITS, over two clocks.
`include "o2r_checks.vh"

module o2r_shift_saturate #(
    parameter integer IN_BITS    = 48,
    parameter integer OUT_BITS   = 25,
    parameter integer SHIFT_BITS = 6
) (
    input  wire                  clk_i,
    input  wire [           1:0] enable_i,    // for the first clock and the second
    input  wire [   IN_BITS-1:0] value_i,
    input  wire [SHIFT_BITS-1:0] shift_i,
    output reg  [  OUT_BITS-1:0] value_o,
    output reg                   saturated_o
);
    localparam integer KEPT_BITS = OUT_BITS + 2;
    localparam integer TOP_BITS = IN_BITS - OUT_BITS;

    `O2R_REQUIRE(OUT_BITS >= 2 && IN_BITS >= KEPT_BITS, OUT_BITS_must_be_from_2_to_IN_BITS_less_2)
    `O2R_REQUIRE(SHIFT_BITS >= 3, SHIFT_BITS_must_be_at_least_3)

    wire negative = value_i[IN_BITS-1];
    wire [IN_BITS-1:0] coarse = $signed(value_i) >>> {shift_i[SHIFT_BITS-1:2], 2'b0};
    wire [TOP_BITS-1:0] significant = value_i[IN_BITS-2:OUT_BITS-1] ^ {TOP_BITS{negative}};

    reg [KEPT_BITS-1:0] coarse_q;
    reg [1:0] fine_q;
    reg negative_q, overflow_q;
    wire [KEPT_BITS-1:0] shifted = coarse_q >> fine_q;

    always @(posedge clk_i) begin
        if (enable_i[0]) begin
            {coarse_q, fine_q, negative_q} <= {coarse[KEPT_BITS-1:0], shift_i[1:0], negative};
            overflow_q <= |(significant & {TOP_BITS{1'b1}} << shift_i);
        end
        if (enable_i[1]) begin
            value_o     <= {negative_q, overflow_q ? {(OUT_BITS - 1) {!negative_q}} : shifted[OUT_BITS-2:0]};
            saturated_o <= overflow_q;
        end
    end

    wire unused = &{coarse, shifted};
endmodule
