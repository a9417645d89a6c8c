// An output: a queue of DEPTH beats, whose room is claimed before they are computed. A beat is offered
// a clock after it arrives, with tlast_o on every BEATS-th. tready_i reaches nothing but registers here.
`include "o2r_checks.vh"

module o2r_stream_output #(
    parameter integer WIDTH = 8,
    parameter integer DEPTH = 2,
    parameter integer BEATS = 1
) (
    input  wire             clk_i,
    input  wire             clear_i,
    output wire             room_o,
    input  wire             claim_i,
    input  wire             valid_i,
    input  wire [WIDTH-1:0] data_i,
    output wire             tvalid_o,
    input  wire             tready_i,
    output wire [WIDTH-1:0] tdata_o,
    output wire             tlast_o
);
    `O2R_REQUIRE(WIDTH >= 1 && BEATS >= 1, WIDTH_and_BEATS_must_be_positive)

    localparam integer BITS = $clog2(DEPTH);

    wire taken = tvalid_o && tready_i;
    wire holds, unused_full;
    wire [(BEATS > 1 ? $clog2(BEATS) : 1)-1:0] unused_beat;
    o2r_fifo #(.WIDTH(WIDTH), .DEPTH(DEPTH)) queue (
        .clk_i(clk_i), .clear_i(clear_i), .push_i(valid_i), .data_i(data_i), .full_o(unused_full),
        .pop_i(taken), .valid_o(holds), .data_o(tdata_o));
    o2r_stream_counter #(.COUNT(BEATS)) beats (
        .clk_i(clk_i), .clear_i(clear_i), .step_i(taken), .last_o(tlast_o), .next_o(unused_beat));
    assign tvalid_o = holds && !clear_i;

    reg [BITS:0] claimed_q;
    assign room_o = !claimed_q[BITS];
    always @(posedge clk_i) begin
        if (claim_i != taken) claimed_q <= claimed_q + {{BITS{taken}}, 1'b1};
        if (clear_i) claimed_q <= 0;
    end
endmodule
