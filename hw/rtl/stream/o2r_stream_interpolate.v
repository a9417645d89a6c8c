// One lane of a table's second half: (start + rise * fraction) >> SHIFT, which may wrap on the way. The
// start and the rise come from a memory, a clock after fraction_i. CUT puts a register after the product.
`include "o2r_checks.vh"

module o2r_stream_interpolate #(
    parameter integer FRACTION_BITS = 6,
    parameter integer RISE_BITS     = 8,
    parameter integer SHIFT         = 6,
    parameter integer BITS          = 16,
    parameter integer CUT           = 0
) (
    input  wire                     clk_i,
    input  wire [FRACTION_BITS-1:0] fraction_i,
    input  wire [   BITS+SHIFT-1:0] start_i,
    input  wire [    RISE_BITS-1:0] rise_i,
    output wire [         BITS-1:0] data_o
);
    `O2R_REQUIRE(FRACTION_BITS >= 1 && RISE_BITS >= 1, FRACTION_BITS_and_RISE_BITS_must_be_positive)

    reg [FRACTION_BITS-1:0] fraction_q;
    always @(posedge clk_i) fraction_q <= fraction_i;

    wire [BITS+SHIFT-1:0] product, climb, start;
    o2r_stream_product #(.A_BITS(RISE_BITS), .B_BITS(FRACTION_BITS + 1), .BITS(BITS + SHIFT), .IN_LOGIC(1)) times (
        .a_i(rise_i), .b_i({1'b0, fraction_q}), .product_o(product));
    o2r_delay #(.WIDTH(2 * (BITS + SHIFT)), .CYCLES(CUT)) cut (
        .clk_i(clk_i), .data_i({product, start_i}), .data_o({climb, start}));
    wire [SHIFT-1:0] unused;
    assign {data_o, unused} = start + climb;
endmodule
