// What lies between two stages: a ring of DEPTH words, written in order and read by nested loops. By
// its parameters it is a FIFO, a line buffer, a change of width, a slice, a repeat or a transpose.
//
// The writer claims room for each beat before it computes it, and BEATS beats make a word. The reader
// takes a part of a word through each of TAPS ports at every step. Addresses count parts from the start
// of a sample. A step is ready once its furthest part has been written, and gives back the parts that
// no later step needs. Its data follows a clock later. Tables are as in o2r_stream_cursor.
`include "o2r_checks.vh"

module o2r_stream_buffer #(
    parameter integer                BEAT_BITS     = 8,
    parameter integer                BEATS         = 1,
    parameter integer                PARTS         = 1,
    parameter integer                DEPTH         = 2,
    parameter integer                MEMORY        = 0,
    parameter integer                COUNT_BITS    = 4,  // holds every distance in parts, signed
    parameter integer                LEVELS        = 0,
    parameter         [32*LEVELS+31:0] COUNTS        = 1,  // of each loop; the last entry is unused
    parameter         [32*LEVELS+31:0] JUMPS         = 1,
    parameter         [32*LEVELS+31:0] RELEASES      = 1,
    parameter integer                FIRST_KEPT    = 0,  // the address before which nothing is needed
    parameter integer                FIRST_NEEDED  = 0,  // the furthest address of the first step
    parameter integer                TAPS          = 1,
    parameter         [   32*TAPS-1:0] TAP_STARTS    = 0,
    // With padding, a sample is SAMPLE_PARTS parts, and a tap outside its rows or columns reads PAD.
    parameter integer                SAMPLE_PARTS  = 0,
    parameter integer                PART_BITS     = BEATS * BEAT_BITS / PARTS,
    parameter         [ PART_BITS-1:0] PAD           = 0,
    parameter integer                POSITION_BITS = 2,
    parameter integer                ROWS          = 1,
    parameter integer                COLUMNS       = 1,
    parameter         [32*LEVELS+31:0] ROW_JUMPS     = 0,
    parameter         [32*LEVELS+31:0] COLUMN_JUMPS  = 0,
    parameter         [   32*TAPS-1:0] TAP_ROWS      = 0,
    parameter         [   32*TAPS-1:0] TAP_COLUMNS   = 0
) (
    input  wire                      clk_i,
    input  wire                      clear_i,
    output wire                      room_o,
    input  wire                      claim_i,
    input  wire                      valid_i,
    input  wire [     BEAT_BITS-1:0] data_i,
    output wire                      ready_o,
    input  wire                      step_i,
    output wire [TAPS*PART_BITS-1:0] data_o
);
    localparam integer SLOT_BITS = DEPTH > 1 ? $clog2(DEPTH) : 1, SIGN = COUNT_BITS - 1;

    `O2R_REQUIRE(`O2R_POWER_OF_TWO(DEPTH), DEPTH_must_be_a_power_of_two)
    `O2R_REQUIRE(BEATS * BEAT_BITS == PARTS * PART_BITS, a_word_must_be_whole_beats_and_whole_parts)

    // The writer's side. Beats before a word's last wait in a register, and need no room.
    wire claims_word, ends_word;
    wire [(BEATS > 1 ? $clog2(BEATS) : 1)-1:0] unused_claim, unused_beat;
    wire [BEATS*BEAT_BITS-1:0] word;
    wire write = valid_i && ends_word;
    reg [SLOT_BITS-1:0] slot_q;
    o2r_stream_counter #(.COUNT(BEATS)) claims (
        .clk_i(clk_i), .clear_i(clear_i), .step_i(claim_i), .last_o(claims_word), .next_o(unused_claim));
    o2r_stream_counter #(.COUNT(BEATS)) beats (
        .clk_i(clk_i), .clear_i(clear_i), .step_i(valid_i), .last_o(ends_word), .next_o(unused_beat));
    always @(posedge clk_i) begin
        if (write) slot_q <= slot_q + 1'b1;
        if (clear_i) slot_q <= 0;
    end
    generate
        if (BEATS == 1) begin : at_once
            assign word = data_i;
        end else begin : gathered
            reg [(BEATS-1)*BEAT_BITS-1:0] earlier_q;
            assign word = {data_i, earlier_q};
            always @(posedge clk_i) if (valid_i) earlier_q <= word[BEATS*BEAT_BITS-1:BEAT_BITS];
        end
    endgenerate

    // The reader's loops. The innermost that has not ended is the one that advances.
    wire [LEVELS:0] level, ended;
    assign ended[LEVELS] = 1'b0;
    genvar g;
    generate
        for (g = 0; g <= LEVELS; g = g + 1) begin : loops
            localparam [LEVELS:0] INNER = (1 << g) - 1;
            wire reached = (ended & INNER) == INNER;
            assign level[g] = reached && !ended[g];
            if (g < LEVELS) begin : loop
                localparam integer COUNT = COUNTS[32*g+:32];
                wire [$clog2(COUNT)-1:0] unused;
                o2r_stream_counter #(.COUNT(COUNT)) counter (
                    .clk_i(clk_i), .clear_i(clear_i), .step_i(step_i && reached), .last_o(ended[g]), .next_o(unused));
            end
        end
    endgenerate

    // `spare` is the room past the next word, and `lack` the furthest address less the parts written.
    wire [SIGN:0] spare, lack;
    wire unused_counts = |{spare, lack};
    o2r_stream_cursor #(
        .BITS(COUNT_BITS), .LEVELS(LEVELS), .JUMPS(RELEASES), .START((DEPTH - 1) * PARTS + FIRST_KEPT), .EXTRA(-PARTS)
    ) room (
        .clk_i(clk_i), .clear_i(clear_i), .step_i(step_i), .level_i(level), .extra_i(claim_i && claims_word),
        .value_o(spare));
    o2r_stream_cursor #(
        .BITS(COUNT_BITS), .LEVELS(LEVELS), .JUMPS(JUMPS), .START(FIRST_NEEDED), .EXTRA(-PARTS)
    ) need (
        .clk_i(clk_i), .clear_i(clear_i), .step_i(step_i), .level_i(level), .extra_i(write), .value_o(lack));
    assign room_o = !spare[SIGN] || !claims_word;

    wire [TAPS*PART_BITS-1:0] parts;
    generate
        for (g = 0; g < TAPS; g = g + 1) begin : taps
            o2r_stream_tap #(
                .PART_BITS(PART_BITS), .PARTS(PARTS), .DEPTH(DEPTH), .MEMORY(MEMORY), .LEVELS(LEVELS),
                .JUMPS(JUMPS), .START(TAP_STARTS[32*g+:32])
            ) tap (
                .clk_i(clk_i), .clear_i(clear_i), .write_i(write), .slot_i(slot_q), .word_i(word),
                .step_i(step_i), .level_i(level), .data_o(parts[g*PART_BITS+:PART_BITS]));
        end

        if (SAMPLE_PARTS == 0) begin : unpadded
            assign ready_o = lack[SIGN];
            assign data_o  = parts;
        end else begin : padded
            // Padding may lie past either end of the sample. It waits for the nearest part that is real.
            /* verilator lint_off WIDTH */
            localparam [32*LEVELS+31:0] TO_NEXT_SAMPLE = SAMPLE_PARTS << 32 * LEVELS;
            /* verilator lint_on WIDTH */
            wire [SIGN:0] unwritten;
            o2r_stream_cursor #(
                .BITS(COUNT_BITS), .LEVELS(LEVELS), .JUMPS(TO_NEXT_SAMPLE), .START(SAMPLE_PARTS - 1), .EXTRA(-PARTS)
            ) sample (
                .clk_i(clk_i), .clear_i(clear_i), .step_i(step_i), .level_i(level), .extra_i(write),
                .value_o(unwritten));
            localparam integer ALL_BUT_ONE = SAMPLE_PARTS - 1;
            wire has_begun = FIRST_NEEDED >= 0 || unwritten < ALL_BUT_ONE[SIGN:0];
            assign ready_o = unwritten[SIGN] || lack[SIGN] && has_begun;

            wire [POSITION_BITS-1:0] row, column;
            o2r_stream_cursor #(.BITS(POSITION_BITS), .LEVELS(LEVELS), .JUMPS(ROW_JUMPS)) rows (
                .clk_i(clk_i), .clear_i(clear_i), .step_i(step_i), .level_i(level), .extra_i(1'b0), .value_o(row));
            o2r_stream_cursor #(.BITS(POSITION_BITS), .LEVELS(LEVELS), .JUMPS(COLUMN_JUMPS)) columns (
                .clk_i(clk_i), .clear_i(clear_i), .step_i(step_i), .level_i(level), .extra_i(1'b0), .value_o(column));
            for (g = 0; g < TAPS; g = g + 1) begin : edges
                // Negative positions wrap round to large ones.
                wire [POSITION_BITS-1:0] y = row + TAP_ROWS[32*g+:POSITION_BITS];
                wire [POSITION_BITS-1:0] x = column + TAP_COLUMNS[32*g+:POSITION_BITS];
                reg inside_q;
                always @(posedge clk_i) inside_q <= y < ROWS[POSITION_BITS-1:0] && x < COLUMNS[POSITION_BITS-1:0];
                assign data_o[g*PART_BITS+:PART_BITS] = inside_q ? parts[g*PART_BITS+:PART_BITS] : PAD;
            end
        end
    endgenerate

    `O2R_ASSERTIONS("o2r_stream_buffer", clear_i)
    `O2R_ASSERT(!claim_i || room_o, "room was claimed that is not there")
    `O2R_ASSERT(!step_i || ready_o, "a step was taken before its data came")
endmodule
