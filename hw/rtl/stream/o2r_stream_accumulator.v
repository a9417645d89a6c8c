// For each lane, START plus the sum of FOLD consecutive numbers, which may wrap; or their maximum. The
// result is in a register, a clock after the last of them. CUT puts a register before it too.
`include "o2r_checks.vh"

module o2r_stream_accumulator #(
    parameter integer      LANES   = 1,
    parameter integer      BITS    = 8,
    parameter integer      FOLD    = 2,
    parameter integer      MAXIMUM = 0,
    parameter [BITS-1:0]   START   = 0,
    parameter integer      CUT     = 0
) (
    input  wire                  clk_i,
    input  wire                  clear_i,
    input  wire                  valid_i,
    input  wire [LANES*BITS-1:0] data_i,
    output reg                   valid_o,
    output reg  [LANES*BITS-1:0] data_o
);
    `O2R_REQUIRE(LANES >= 1 && BITS >= 1 && FOLD >= 1, LANES_BITS_and_FOLD_must_be_positive)

    wire valid, last;
    wire [LANES*BITS-1:0] terms;
    wire [(FOLD > 1 ? $clog2(FOLD) : 1)-1:0] unused;
    o2r_stream_pipe #(.WIDTH(LANES * BITS), .CYCLES(CUT)) cut (
        .clk_i(clk_i), .clear_i(clear_i), .valid_i(valid_i), .data_i(data_i), .valid_o(valid), .data_o(terms));
    o2r_stream_counter #(.COUNT(FOLD)) steps (
        .clk_i(clk_i), .clear_i(clear_i), .step_i(valid), .last_o(last), .next_o(unused));

    // The running totals restart through their registers' reset, which takes no logic.
    reg [LANES*BITS-1:0] totals_q, totals;
    reg [BITS-1:0] so_far, term;
    integer lane;
    always @*
        for (lane = 0; lane < LANES; lane = lane + 1) begin
            so_far = FOLD > 1 ? totals_q[lane*BITS+:BITS] : START;
            term = terms[lane*BITS+:BITS];
            totals[lane*BITS+:BITS] = MAXIMUM == 0 ? so_far + term : so_far > term ? so_far : term;
        end
    always @(posedge clk_i) begin
        if (valid) totals_q <= totals;
        if (clear_i || valid && last) totals_q <= {LANES{START}};
        data_o  <= totals;
        valid_o <= valid && last && !clear_i;
    end
endmodule
