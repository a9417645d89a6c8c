// The handshake of an input. A sample is BEATS beats, and starts no sooner than INTERVAL clocks after
// the one before: a faster source would gain nothing, and its samples would only wait inside.
`include "o2r_checks.vh"

module o2r_stream_input #(
    parameter integer BEATS    = 1,
    parameter integer INTERVAL = 1
) (
    input  wire clk_i,
    input  wire clear_i,
    input  wire tvalid_i,
    output wire tready_o,
    input  wire room_i,
    output wire valid_o
);
    `O2R_REQUIRE(BEATS >= 1 && INTERVAL >= 1, BEATS_and_INTERVAL_must_be_positive)

    assign valid_o = tvalid_i && tready_o;

    generate
        if (INTERVAL <= BEATS) begin : unpaced
            wire unused = clk_i;
            assign tready_o = room_i && !clear_i;
        end else begin : paced
            wire last_beat, last_clock;
            wire [(BEATS > 1 ? $clog2(BEATS) : 1)-1:0] unused_beat;
            wire [$clog2(INTERVAL)-1:0] unused_clock;
            reg first_q, waiting_q;
            wire ticks = waiting_q || valid_o && first_q;
            o2r_stream_counter #(.COUNT(BEATS)) beats (
                .clk_i(clk_i), .clear_i(clear_i), .step_i(valid_o), .last_o(last_beat), .next_o(unused_beat));
            o2r_stream_counter #(.COUNT(INTERVAL)) clocks (
                .clk_i(clk_i), .clear_i(clear_i), .step_i(ticks), .last_o(last_clock), .next_o(unused_clock));
            assign tready_o = room_i && !clear_i && !(first_q && waiting_q);
            always @(posedge clk_i) begin
                if (valid_o) first_q <= last_beat;
                waiting_q <= ticks && !last_clock && !clear_i;
                if (clear_i) first_q <= 1'b1;
            end
        end
    endgenerate
endmodule
