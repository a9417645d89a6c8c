// A stage between two ports, wired as the compiler wires one: a window slides along each sample, and
// gives a result at each position. The source and the sink may do anything.
module stream_chain #(
    parameter int BEATS = 1,  // to a word of the buffer
    parameter int PARTS = 1,  // likewise
    parameter int PAD   = 0   // at each end of a sample
) (
    input logic aclk, aresetn, s_tvalid, m_tready,
    input logic [PARTS-1:0] s_tdata
);
    localparam int SAMPLE = 6, WINDOW = 3, DEPTH = 4, LATENCY = 2, QUEUED = 4;
    localparam int POSITIONS = SAMPLE + 2 * PAD - WINDOW + 1, SAMPLE_BEATS = SAMPLE / PARTS * BEATS;

    wire clk_i = aclk, clear_i = !aresetn;
    power_up power (aclk, clear_i, );

    logic room, claim, valid, ready, step, result_room, result_claim, result_valid, tvalid;
    logic [PARTS-1:0] beat;
    logic [BEATS-1:0] part, result;

    o2r_stream_input #(.BEATS(SAMPLE_BEATS), .INTERVAL(SAMPLE_BEATS + 2)) port (
        .tvalid_i(s_tvalid), .tready_o(), .room_i(room), .valid_o(claim), .*);
    o2r_stream_pipe #(PARTS, LATENCY) before_buffer (
        .valid_i(claim), .data_i(s_tdata), .valid_o(valid), .data_o(beat), .*);
    o2r_stream_buffer #(
        .BEAT_BITS(PARTS), .BEATS(BEATS), .PARTS(PARTS), .DEPTH(DEPTH), .COUNT_BITS(6), .LEVELS(2),
        .COUNTS({32'd1, POSITIONS, WINDOW}), .JUMPS({1 - 2 * PAD, 2 - WINDOW, 32'd1}),
        .RELEASES({WINDOW - 2 * PAD, 32'd1, 32'd0}), .FIRST_KEPT(-PAD), .FIRST_NEEDED(-PAD), .TAP_STARTS(-PAD),
        .SAMPLE_PARTS(PAD ? SAMPLE : 0), .POSITION_BITS(4), .COLUMNS(SAMPLE), .TAP_COLUMNS(-PAD),
        .COLUMN_JUMPS({2 - POSITIONS - WINDOW, 2 - WINDOW, 32'd1})
    ) buffer (
        .room_o(room), .claim_i(claim), .valid_i(valid), .data_i(beat), .ready_o(ready), .step_i(step), .data_o(part), .*);
    o2r_stream_issue #(WINDOW) issue (
        .ready_i(ready), .room_i(result_room), .step_o(step), .claim_o(result_claim), .valid_o(), .*);
    o2r_stream_pipe #(BEATS, LATENCY) after_buffer (
        .valid_i(result_claim), .data_i(part), .valid_o(result_valid), .data_o(result), .*);
    o2r_stream_output #(.WIDTH(BEATS), .DEPTH(QUEUED), .BEATS(POSITIONS)) results (
        .room_o(result_room), .claim_i(result_claim), .valid_i(result_valid), .data_i(result), .tvalid_o(tvalid),
        .tready_i(m_tready), .tdata_o(), .tlast_o(), .*);

    typedef logic signed [7:0] count;
    wire count spare = $signed(buffer.spare), lack = $signed(buffer.lack);
    wire count in_window = count'(buffer.loops[0].loop.counter.lemmas.count);
    wire count beats = count'(buffer.beats.lemmas.count + $countones(before_buffer.delayed.flag.valid_q));
    wire count results_coming = count'($countones(after_buffer.delayed.flag.valid_q));

    if (PAD) begin : padded
        wire count column = count'(buffer.loops[1].loop.counter.lemmas.count) + in_window;
        always_comb
            if (!clear_i)
                lemma_padding: assert (buffer.padded.row == 0 && buffer.padded.column == column &&
                                       $signed(buffer.padded.unwritten) == lack + SAMPLE - 1 + PAD - column);
    end

    always_comb
        if (!clear_i) begin
            lemma_in_step: assert (issue.steps.lemmas.count == in_window && buffer.claims.lemmas.count == beats % BEATS);
            lemma_buffer_credits: assert (lack - spare == in_window + (beats / BEATS - DEPTH + 1) * PARTS);
            lemma_bounds: assert (spare >= -PARTS && lack <= 0);
            lemma_output_credits: assert (results.claimed_q <= QUEUED &&
                                          results.claimed_q == results.queue.rules.level + results_coming);
            `COVER(everything_is_full, results.queue.full_o && !room && !valid)
        end
endmodule
