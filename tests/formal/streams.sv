// The rules of a streaming core's ports and buffers, which follow those modules into any design.
module stream_input_rules (
    input logic clear_i, tvalid_i, tready_o, room_i, valid_o
);
    always_comb begin
        takes_each_beat_once: assert (valid_o == (tvalid_i && tready_o));
        takes_only_with_room: assert (!tready_o || room_i && !clear_i);
    end
endmodule

module stream_output_rules #(
    parameter int WIDTH = 1,
    parameter int BEATS = 1
) (
    input logic clk_i, clear_i, tvalid_o, tready_i, tlast_o,
    input logic [WIDTH-1:0] tdata_o
);
    handshake_rules #(WIDTH + 1) handshake (clk_i, clear_i, tvalid_o, tready_i, {tdata_o, tlast_o});

    logic [$clog2(BEATS+1)-1:0] beat;
    always_ff @(posedge clk_i) begin
        if (tvalid_o && tready_i) beat <= beat == BEATS - 1 ? 0 : beat + 1'b1;
        if (clear_i) beat <= 0;
    end

    always_comb begin
        idle_in_reset: assert (!clear_i || !tvalid_o);
        if (!clear_i) begin
            tlast_ends_each_sample: assert (!tvalid_o || tlast_o == (beat == BEATS - 1));
            lemma_beat: assert (beat == (BEATS == 1 ? 0 : o2r_stream_output.beats.lemmas.count));
            `COVER(a_sample_ends_after_a_stall, handshake.waiting_q && tready_i && tlast_o)
        end
    end
endmodule

// A buffer is a ring. It overflows if a part is overwritten before a step reads it.
module stream_buffer_rules #(
    parameter int PARTS = 1, DEPTH = 1, COUNT_BITS = 1, LEVELS = 0, TAPS = 1, SAMPLE_PARTS = 0, FIRST_NEEDED = 0,
    parameter logic [LEVELS:0][31:0] JUMPS = 0,
    parameter logic [TAPS-1:0][31:0] TAP_STARTS = 0
) (
    input logic clk_i, clear_i, write, step_i, claim_i, room_o,
    input logic [LEVELS:0] level,
    input logic [COUNT_BITS-1:0] lack
);
    typedef logic signed [COUNT_BITS+1:0] distance;

    distance jump;
    always_comb begin
        jump = 0;
        for (int l = 0; l <= LEVELS; l++) if (step_i && level[l]) jump = distance'(JUMPS[l]);
        if (!clear_i) claims_only_with_room: assert (!claim_i || room_o);
    end

    for (genvar t = 0; t < TAPS; t++) begin : tap
        distance lead;  // the parts written so far, less the tap's address
        wire distance written_lead = lead + distance'(write ? PARTS : 0);
        always_ff @(posedge clk_i) lead <= clear_i ? -distance'(TAP_STARTS[t]) : written_lead - jump;

        logic reads;
        if (SAMPLE_PARTS == 0) assign reads = step_i;
        else
            assign reads = step_i && o2r_stream_buffer.padded.edges[t].y < o2r_stream_buffer.ROWS &&
                           o2r_stream_buffer.padded.edges[t].x < o2r_stream_buffer.COLUMNS;

        always_comb
            if (!clear_i) begin
                reads_what_was_written: assert (!reads || lead > 0);
                nothing_is_overwritten: assert (!reads || written_lead <= DEPTH * PARTS);
                lemma_lead: assert (lead == distance'(FIRST_NEEDED - TAP_STARTS[t]) - $signed(lack));
            end
    end
endmodule

module stream_counter_lemmas #(
    parameter int COUNT = 1
) (
    input logic clear_i, last_o
);
    logic [$clog2(COUNT+1)-1:0] count;
    if (COUNT == 1) assign count = 0;
    else assign count = o2r_stream_counter.counting.count_q;
    always_comb if (!clear_i) lemma_count: assert (count < COUNT && last_o == (count == COUNT - 1));
endmodule

bind o2r_stream_input stream_input_rules rules (.*);
bind o2r_stream_output stream_output_rules #(WIDTH, BEATS) rules (.*);
bind o2r_stream_counter stream_counter_lemmas #(COUNT) lemmas (.*);
bind o2r_stream_buffer stream_buffer_rules #(
    PARTS, DEPTH, COUNT_BITS, LEVELS, TAPS, SAMPLE_PARTS, FIRST_NEEDED, JUMPS, TAP_STARTS
) rules (.*);
