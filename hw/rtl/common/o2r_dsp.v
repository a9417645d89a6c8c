// One DSP block's whole job: p_o = (a_i + d_i) * b_i + c_i. The result follows the factors by three
// clocks, and c_i by one. It has the registers and the widths of AMD's template for a multiplier with
// a pre-adder, so that Vivado needs no LUT for it. The sum a_i + d_i must fit in A_BITS.
`include "o2r_checks.vh"

module o2r_dsp #(
    parameter integer A_BITS = 17,
    parameter integer D_BITS = 16,
    parameter integer B_BITS = 17,
    parameter integer P_BITS = 37
) (
    input  wire                     clk_i,
    input  wire signed [A_BITS-1:0] a_i,
    input  wire signed [D_BITS-1:0] d_i,
    input  wire signed [B_BITS-1:0] b_i,
    input  wire signed [P_BITS-1:0] c_i,
    output reg signed  [P_BITS-1:0] p_o
);
    `O2R_REQUIRE(`O2R_WITHIN(A_BITS, D_BITS, 25) && B_BITS <= 18 && `O2R_WITHIN(P_BITS, A_BITS + B_BITS, 48),
                 the_widths_must_fit_a_DSP48)

    reg signed [A_BITS-1:0] sum_q;
    reg signed [B_BITS-1:0] b_q;
    reg signed [A_BITS+B_BITS-1:0] product_q;

    // Plain signed adds are the form that synthesis folds into the block.
    /* verilator lint_off WIDTH */
    always @(posedge clk_i) begin
        sum_q     <= a_i + d_i;
        b_q       <= b_i;
        product_q <= sum_q * b_q;
        p_o       <= c_i + product_q;
    end
    /* verilator lint_on WIDTH */
endmodule
