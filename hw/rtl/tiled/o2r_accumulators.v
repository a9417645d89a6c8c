// Adds up each window, then hands its sums on REQUANT_LANES at a time, pixel after pixel. A reduction
// too long for the buffers is cut into tiles, whose sums wait in the partial-sum RAM. A window's first
// word comes out five clocks after its last step goes in. Under HALF_WORDS, each word goes as two, both
// in the lower half of the lanes.
`include "o2r_widths.vh"

module o2r_accumulators #(
    parameter integer SUM_BITS      = 48,
    parameter integer OUTPUT_LANES  = 16,
    parameter integer REQUANT_LANES = 8,
    parameter integer PIXEL_LANES   = 1,
    parameter integer PARTIAL_WORDS = 1024,
    parameter integer FILL_BITS     = 11,
    parameter integer ULTRA         = 0,
    parameter integer HAS_EXCESS    = 0,
    parameter integer HAS_EXTREMUM  = 1,
    parameter integer HAS_WIDE      = 0,
    parameter integer HAS_HALVES    = 0
) (
    input wire clk_i,
    input wire clear_i,

    input wire [   `O2R_FORMAT_COMPUTE_BITS-1:0] setup_i,
    input wire                                   step_i,
    input wire [PIXEL_LANES*OUTPUT_LANES*64-1:0] sums_i,
    input wire [             PIXEL_LANES*64-1:0] excesses_i,      // to take off each pixel's sums
    input wire                                   window_ends_i,   // a clock before its last step
    input wire                                   last_block_i,
    input wire                                   tile_last_i,
    input wire                                   add_partial_i,
    input wire                                   keep_partial_i,
    input wire [            `O2R_PIXEL_BITS-1:0] last_pixel_i,
    input wire [            `O2R_LANES_BITS-1:0] lanes_i,
    input wire [                  FILL_BITS-1:0] place_i,
    input wire [                  FILL_BITS-1:0] channels_i,
    input wire [`O2R_TILE_SCALING_WORD_BITS-1:0] scaling_word_i,

    // These describe the word whose sums follow two clocks later.
    output wire                                   word_valid_o,
    output wire                                   tile_ends_o,
    output wire [            `O2R_LANES_BITS-1:0] word_lanes_o,
    output wire [        `O2R_ROW_FACTS_BITS-1:0] row_facts_o,
    output wire [                  FILL_BITS-1:0] place_o,
    output wire                                   settles_o,       // no later word has an earlier place
    output wire [`O2R_TILE_SCALING_WORD_BITS-1:0] scaling_word_o,

    output wire [REQUANT_LANES*SUM_BITS-1:0] totals_o
);
    localparam integer WORDS = OUTPUT_LANES / REQUANT_LANES;
    localparam integer WORD_BITS = WORDS > 1 ? $clog2(WORDS) : 1;
    localparam integer PIXEL_BITS = PIXEL_LANES > 1 ? $clog2(PIXEL_LANES) : 1;
    localparam integer PARTIAL_BITS = $clog2(PARTIAL_WORDS);
    localparam integer HALF_LANES = REQUANT_LANES / 2;

    `O2R_REQUIRE(`O2R_WITHIN(SUM_BITS, 16, 64), SUM_BITS_must_be_from_16_to_64)
    `O2R_REQUIRE(REQUANT_LANES > 0 && `O2R_POWER_OF_TWO(WORDS) && WORDS * REQUANT_LANES == OUTPUT_LANES,
                 OUTPUT_LANES_must_be_REQUANT_LANES_times_a_power_of_two)
    `O2R_REQUIRE(`O2R_POWER_OF_TWO(PIXEL_LANES), PIXEL_LANES_must_be_a_power_of_two)
    `O2R_REQUIRE(PARTIAL_WORDS >= WORDS, PARTIAL_WORDS_must_hold_a_window)

    // These two reach every accumulator, which leaves no time for logic.
    reg window_ends_q, restart_q;
    always @(posedge clk_i) {window_ends_q, restart_q} <= {window_ends_i && !clear_i, window_ends_i || clear_i};

    wire wide_results = HAS_WIDE != 0 && setup_i[`O2R_SETUP_WIDE_RESULTS];
    wire half_words = HAS_HALVES != 0 && setup_i[`O2R_SETUP_HALF_WORDS];
    wire [`O2R_LANES_BITS-1:0] word_lanes = REQUANT_LANES[`O2R_LANES_BITS-1:0] >> half_words;
    wire [FILL_BITS-1:0] word_places = REQUANT_LANES[FILL_BITS-1:0] >> half_words << wide_results;

    reg valid_q, last_block_q, tile_last_q, add_q, keep_q, upper_q, upper_q1;
    reg [`O2R_PIXEL_BITS-1:0] pixel_q, last_pixel_q;
    reg [`O2R_LANES_BITS-1:0] left_q, lanes_q;
    reg [`O2R_TILE_SCALING_WORD_BITS-1:0] scaling_word_q, first_scaling_word_q;
    reg [FILL_BITS-1:0] place_q, next_pixel_place_q, channels_q;
    reg [WORD_BITS-1:0] word_q;
    reg [PARTIAL_BITS-1:0] partial_word_q;
    wire [PIXEL_BITS-1:0] pixel = pixel_q[PIXEL_BITS-1:0];
    wire pixel_ends = left_q <= word_lanes;
    wire last_word = pixel_ends && (PIXEL_LANES == 1 || pixel_q == last_pixel_q);
    wire tile_ends = valid_q && last_word && tile_last_q;
    wire settles = PIXEL_LANES == 1 || pixel_q == 0 || last_block_q;

    always @(posedge clk_i) begin
        if (valid_q) begin
            valid_q        <= !last_word;
            left_q         <= left_q - word_lanes;
            place_q        <= place_q + word_places;
            partial_word_q <= tile_ends ? 0 : partial_word_q + 1'b1;
            if (!half_words || upper_q) word_q <= word_q + 1'b1;
            if (!setup_i[`O2R_SETUP_SHARED_SCALING]) scaling_word_q <= scaling_word_q + 1'b1;
        end
        if (PIXEL_LANES > 1 && valid_q && pixel_ends) begin
            {left_q, scaling_word_q, word_q} <= {lanes_q, first_scaling_word_q, {WORD_BITS{1'b0}}};
            {pixel_q, place_q, next_pixel_place_q} <= {pixel_q + 1'b1, next_pixel_place_q, next_pixel_place_q + channels_q};
        end
        if (window_ends_q) begin
            {valid_q, tile_last_q, add_q, keep_q} <= {1'b1, tile_last_i, add_partial_i, keep_partial_i};
            {left_q, scaling_word_q, word_q} <= {lanes_i, scaling_word_i, {WORD_BITS{1'b0}}};
            {pixel_q, place_q, next_pixel_place_q} <= {{`O2R_PIXEL_BITS{1'b0}}, place_i, place_i + channels_i};
            {last_block_q, last_pixel_q, lanes_q} <= {last_block_i, last_pixel_i, lanes_i};
            {first_scaling_word_q, channels_q} <= {scaling_word_i, channels_i};
        end
        if (clear_i) {valid_q, partial_word_q} <= 0;
        upper_q  <= half_words && valid_q && !pixel_ends && !upper_q;
        upper_q1 <= upper_q;
    end

    wire [4:0] valid;
    wire [2:0] ending;
    wire add_2, keep_2, keep_4;
    wire [PARTIAL_BITS-1:0] partial_word_4;

    o2r_valid_delay #(4) word_valid (
        .clk_i  (clk_i),
        .clear_i(clear_i),
        .valid_i(valid_q),
        .valid_o(valid)
    );
    o2r_valid_delay #(2) tile_end (
        .clk_i  (clk_i),
        .clear_i(clear_i),
        .valid_i(tile_ends),
        .valid_o(ending)
    );
    o2r_delay #(3 + `O2R_LANES_BITS + FILL_BITS + `O2R_TILE_SCALING_WORD_BITS, 2) word_facts (
        .clk_i (clk_i),
        .data_i({add_q, keep_q, settles, pixel_ends ? left_q : word_lanes, place_q, scaling_word_q}),
        .data_o({add_2, keep_2, settles_o, word_lanes_o, place_o, scaling_word_o})
    );
    o2r_delay #(`O2R_ROW_FACTS_BITS, 2) row_facts (
        .clk_i (clk_i),
        .data_i({pixel_q, pixel_ends && last_block_q, last_word && last_block_q}),
        .data_o(row_facts_o)
    );
    o2r_delay #(PARTIAL_BITS + 1, 4) write_back (
        .clk_i (clk_i),
        .data_i({keep_q, partial_word_q}),
        .data_o({keep_4, partial_word_4})
    );

    assign word_valid_o = valid[2] && !keep_2;
    assign tile_ends_o  = ending[2];

    // The next tile reads a word at least five clocks after this one did, so it sees the write.
    wire [REQUANT_LANES*SUM_BITS-1:0] partials;
    o2r_ram #(
        .WIDTH(REQUANT_LANES * SUM_BITS),
        .DEPTH(PARTIAL_WORDS),
        .ULTRA(ULTRA)
    ) partial_sums (
        .clk_i          (clk_i),
        .write_i        (valid[4] && keep_4),
        .write_address_i(partial_word_4),
        .write_data_i   (totals_o),
        .read_i         (valid[0]),
        .read_address_i (partial_word_q),
        .read_data_o    (partials)
    );

    wire compare = HAS_EXTREMUM != 0 && setup_i[`O2R_SETUP_MODE] == `O2R_MODE_EXTREMUM;
    wire seek_minimum = setup_i[`O2R_SETUP_SEEK_MINIMUM];

    wire [SUM_BITS-1:0] excess_q1;

    genvar n, p, w;
    generate
        if (HAS_EXCESS != 0) begin : with_excess
            wire [SUM_BITS-1:0] finished[0:PIXEL_LANES-1];
            reg [SUM_BITS-1:0] chosen_q;

            for (p = 0; p < PIXEL_LANES; p = p + 1) begin : of_pixel
                o2r_window_sum #(SUM_BITS) accumulator (
                    .clk_i    (clk_i),
                    .step_i   (step_i),
                    .ends_i   (window_ends_q),
                    .restart_i(restart_q),
                    .term_i   (excesses_i[p*64+:SUM_BITS]),
                    .sum_o    (finished[p])
                );
            end
            always @(posedge clk_i) if (valid[0]) chosen_q <= finished[PIXEL_LANES > 1 ? pixel : 0];
            assign excess_q1 = chosen_q;
        end else begin : without_excess
            assign excess_q1 = 0;
        end

        for (n = 0; n < REQUANT_LANES; n = n + 1) begin : lane
            wire [SUM_BITS-1:0] finished[0:PIXEL_LANES-1];

            for (p = 0; p < PIXEL_LANES; p = p + 1) begin : of_pixel
                wire [SUM_BITS-1:0] words[0:WORDS-1];
                for (w = 0; w < WORDS; w = w + 1) begin : of_word
                    o2r_window_sum #(SUM_BITS) accumulator (
                        .clk_i    (clk_i),
                        .step_i   (step_i),
                        .ends_i   (window_ends_q),
                        .restart_i(restart_q),
                        .term_i   (sums_i[(p*OUTPUT_LANES+w*REQUANT_LANES+n)*64+:SUM_BITS]),
                        .sum_o    (words[w])
                    );
                end
                assign finished[p] = words[WORDS > 1 ? word_q : 0];
            end

            // Of two extrema, the loser is zeroed, so one adder serves both kinds of reduction. Under an
            // enable, Yosys would spend a LUT on each bit of those zeros.
            reg [SUM_BITS-1:0] sum_q1, sum_q2, sum_q3, partial_q2, partial_q3, total_q;
            wire [SUM_BITS-1:0] chosen_q1;
            if (HAS_HALVES != 0 && n < HALF_LANES) begin : either_half
                assign chosen_q1 = upper_q1 ? lane[n+HALF_LANES].sum_q1 : sum_q1;
            end else begin : own_sum
                assign chosen_q1 = sum_q1;
            end
            wire partial_wins = ($signed(partial_q2[15:0]) > $signed(sum_q2[15:0])) != seek_minimum;
            always @(posedge clk_i) begin
                if (valid[0]) sum_q1 <= finished[PIXEL_LANES > 1 ? pixel : 0];
                if (valid[1]) {sum_q2, partial_q2} <= {chosen_q1 - excess_q1, partials[n*SUM_BITS+:SUM_BITS]};
                if (valid[2]) {sum_q3, partial_q3} <= {sum_q2, partial_q2};
                if (add_2 && compare && partial_wins) sum_q3 <= 0;
                if (!add_2 || compare && !partial_wins) partial_q3 <= 0;
                if (valid[3]) total_q <= sum_q3 + partial_q3;
            end
            assign totals_o[n*SUM_BITS+:SUM_BITS] = total_q;
        end
    endgenerate

    `O2R_ASSERTIONS("o2r_accumulators", clear_i)
    `O2R_ASSERT(!window_ends_q || !valid_q || last_word, "a window ended before the last one was handed on")
    `O2R_ASSERT(!valid_q || !(add_q || keep_q) || tile_ends || !(&partial_word_q),
                "a tile's partial sums do not fit their RAM")

    wire unused = &{setup_i, sums_i, excesses_i, ending, upper_q1};
endmodule
