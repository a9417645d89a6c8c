// Starts a stage's steps. Every FOLD-th step gives a result, and goes only when there is room for that
// result in every buffer that it will reach; it then claims the room. So nothing stalls once started.
// The operands come out of their buffers a clock after the step, with valid_o.
`include "o2r_checks.vh"

module o2r_stream_issue #(
    parameter integer FOLD = 1
) (
    input  wire clk_i,
    input  wire clear_i,
    input  wire ready_i,
    input  wire room_i,
    output wire step_o,
    output wire claim_o,
    output reg  valid_o
);
    `O2R_REQUIRE(FOLD >= 1, FOLD_must_be_positive)

    wire last;
    wire [(FOLD > 1 ? $clog2(FOLD) : 1)-1:0] unused;
    o2r_stream_counter #(.COUNT(FOLD)) steps (
        .clk_i(clk_i), .clear_i(clear_i), .step_i(step_o), .last_o(last), .next_o(unused));

    assign step_o  = ready_i && (room_i || !last);
    assign claim_o = step_o && last;
    always @(posedge clk_i) valid_o <= step_o && !clear_i;
endmodule
