// Follows a valid bit down a pipeline: valid_o[n] is valid_i as it was n clocks ago.
`include "o2r_checks.vh"

module o2r_valid_delay #(
    parameter integer CYCLES = 1
) (
    input  wire            clk_i,
    input  wire            clear_i,
    input  wire            valid_i,
    output wire [CYCLES:0] valid_o
);
    `O2R_REQUIRE(CYCLES > 0, CYCLES_must_be_positive)

    reg [CYCLES-1:0] valid_q;
    assign valid_o = {valid_q, valid_i};
    always @(posedge clk_i) valid_q <= clear_i ? {CYCLES{1'b0}} : valid_o[CYCLES-1:0];
endmodule
