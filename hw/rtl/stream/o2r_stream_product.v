// a_i times b_i, both signed, cut to BITS. IN_LOGIC spells it as a row for each bit of b_i, which keeps
// synthesis from spending a DSP on it. It takes no clock.
`include "o2r_checks.vh"

module o2r_stream_product #(
    parameter integer A_BITS   = 8,
    parameter integer B_BITS   = 8,
    parameter integer BITS     = 16,
    parameter integer IN_LOGIC = 0
) (
    input  wire signed [A_BITS-1:0] a_i,
    input  wire signed [B_BITS-1:0] b_i,
    output reg signed  [  BITS-1:0] product_o
);
    `O2R_REQUIRE(A_BITS >= 1 && B_BITS >= 1 && BITS >= 1, every_width_must_be_positive)

    // Operands are sign-extended or cut to the product's width.
    /* verilator lint_off WIDTH */
    wire unused = |a_i;
    generate
        if (IN_LOGIC == 0) begin : in_dsp
            always @* product_o = a_i * b_i;
        end else begin : in_logic
            wire signed [BITS-1:0] a = a_i;
            integer i;
            always @* begin
                product_o = 0;
                for (i = 0; i < B_BITS - 1; i = i + 1) product_o = product_o + ((a & {BITS{b_i[i]}}) << i);
                product_o = product_o - ((a & {BITS{b_i[B_BITS-1]}}) << B_BITS - 1);
            end
        end
    endgenerate
    /* verilator lint_on WIDTH */
endmodule
