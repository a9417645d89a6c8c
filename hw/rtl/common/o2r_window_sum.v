// Adds up a window's terms. The sum shows from the clock after its last term until the next sum does.
`include "o2r_checks.vh"

module o2r_window_sum #(
    parameter integer BITS = 48
) (
    input  wire            clk_i,
    input  wire            step_i,
    input  wire            ends_i,     // a step, and the window's last
    input  wire            restart_i,  // with ends_i, and before the first window
    input  wire [BITS-1:0] term_i,
    output reg  [BITS-1:0] sum_o
);
    `O2R_REQUIRE(BITS > 0, BITS_must_be_positive)

    reg  [BITS-1:0] running_q;
    wire [BITS-1:0] total = running_q + term_i;

    always @(posedge clk_i) begin
        if (ends_i) sum_o <= total;
        if (restart_i) running_q <= 0;
        else if (step_i) running_q <= total;
    end
endmodule
