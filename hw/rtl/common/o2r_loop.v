// Counts a loop's passes, and starts over after the last. ends_o is high during the last pass.
`include "o2r_checks.vh"

module o2r_loop #(
    parameter integer BITS = 12
) (
    input  wire            clk_i,
    input  wire            restart_i,
    input  wire            advance_i,
    input  wire [BITS-1:0] last_pass_i,
    output reg             ends_o
);
    localparam [BITS-1:0] SECOND_PASS = 1;

    `O2R_REQUIRE(BITS > 0, BITS_must_be_positive)

    reg [BITS-1:0] next_pass_q;

    // advance_i comes late in the clock, so it enables registers and selects nothing.
    always @(posedge clk_i)
        if (restart_i || advance_i) begin
            if (restart_i || ends_o) {next_pass_q, ends_o} <= {SECOND_PASS, last_pass_i == 0};
            else {next_pass_q, ends_o} <= {next_pass_q + 1'b1, next_pass_q == last_pass_i};
        end
endmodule
