// The arithmetic pipeline, from a COMPUTE descriptor to a stream of results:
// window walker -> pixel lanes, which share the weights -> accumulators -> output stage.
`include "o2r_widths.vh"

module o2r_engine #(
    parameter integer ACTIVATION_BITS     = 16,
    parameter integer INPUT_LANES         = 16,
    parameter integer OUTPUT_LANES        = 16,
    parameter integer PIXEL_LANES         = 1,
    parameter integer PAIRED              = 0,
    parameter integer DSP_PRODUCTS        = 1,
    parameter integer REQUANT_LANES       = 8,
    parameter integer DEPTHWISE_TAPS      = 3,
    parameter integer BUS_BITS            = 128,
    parameter integer ACTIVATION_ELEMENTS = 65536,
    parameter integer WEIGHT_WORDS        = 512,
    parameter integer PARTIAL_WORDS       = 1024,
    parameter integer SCALING_WORDS       = 128,
    parameter integer STREAM_ELEMENTS     = 1024,
    parameter integer NARROW_DSPS         = 0,
    parameter integer RELAYS_SETUP        = 0,
    parameter integer LUT_SCALING         = 0,
    parameter integer ULTRA_RAM           = 0,
    parameter integer UNITS               = 127,
    parameter integer RESULT_LANES        = REQUANT_LANES
) (
    input wire clk_i,
    input wire clear_i,

    input  wire                                valid_i,
    input  wire [`O2R_FORMAT_COMPUTE_BITS-1:0] descriptor_i,
    output wire                                take_o,
    output wire                                retire_o,
    input  wire                                drained_i,
    input  wire                                exhausted_i,
    input  wire [      `O2R_PROGRESS_BITS-1:0] activations_loaded_i,
    input  wire [      `O2R_PROGRESS_BITS-1:0] weights_loaded_i,
    output wire [                         2:0] activity_o,

    input  wire                                 side_arrival_i,
    input  wire [          `O2R_PLACE_BITS-1:0] side_place_i,
    input  wire [          `O2R_PLACE_BITS-1:0] side_end_place_i,
    input  wire [ BUS_BITS/ACTIVATION_BITS-1:0] side_mask_i,
    input  wire [                 BUS_BITS-1:0] side_data_i,
    input  wire                                 activation_arrival_i,
    input  wire [          `O2R_PLACE_BITS-1:0] activation_place_i,
    input  wire [ BUS_BITS/ACTIVATION_BITS-1:0] activation_mask_i,
    input  wire [                 BUS_BITS-1:0] activation_data_i,
    input  wire                                 weight_arrival_i,
    input  wire [`O2R_TRANSFER_TARGET_BITS-1:0] weight_target_i,
    input  wire [          `O2R_PLACE_BITS-1:0] weight_place_i,
    input  wire [ BUS_BITS/ACTIVATION_BITS-1:0] weight_mask_i,
    input  wire [                 BUS_BITS-1:0] weight_data_i,
    output wire [    $clog2(STREAM_ELEMENTS):0] side_used_o,

    output wire                                     result_valid_o,
    output wire [              `O2R_LANES_BITS-1:0] result_count_o,
    output wire [        $clog2(STREAM_ELEMENTS):0] result_place_o,
    output wire                                     result_settles_o,  // all earlier places have their results
    output wire [ RESULT_LANES*ACTIVATION_BITS-1:0] result_o,
    input  wire [        $clog2(STREAM_ELEMENTS):0] results_sent_i,

    // When the output stage takes up a setup, and what that says of its layer.
    output wire                            setup_taken_o,
    output wire                            resumes_o,
    output wire [`O2R_SETUP_SLOT_BITS-1:0] slot_o,

    output wire [REQUANT_LANES-1:0] below_o,
    output wire [REQUANT_LANES-1:0] above_o
);
    function integer has(input integer unit);
        has = (UNITS & unit) != 0 ? 1 : 0;
    endfunction

    localparam integer XY_BITS = `O2R_COORDINATE_BITS, FILL_BITS = $clog2(STREAM_ELEMENTS) + 1;
    localparam integer SUM_BITS = ACTIVATION_BITS == 16 ? 48 : has(`O2R_UNIT_WIDE) != 0 ? 36 : 32;
    localparam integer WIDE_LANES = has(`O2R_UNIT_WIDE) * RESULT_LANES / 2;
    localparam integer HAS_HALVES = 2 * WIDE_LANES == REQUANT_LANES ? 1 : 0;
    localparam integer WORD_BITS = $clog2(WEIGHT_WORDS);
    // Clocks from a step to its activations, and to its sums.
    localparam integer TAPS_STAGE = 7;
    localparam integer SUMS_STAGE =
        TAPS_STAGE + (DSP_PRODUCTS == 2 ? INPUT_LANES / 2 + 4 : PAIRED != 0 ? INPUT_LANES / 2 + 5 : INPUT_LANES + 3);
    localparam integer ULTRA_DEPTH = 4096;

    `O2R_REQUIRE(`O2R_WITHIN(DEPTHWISE_TAPS, 1, 3), DEPTHWISE_TAPS_must_be_from_1_to_3)
    `O2R_REQUIRE(RESULT_LANES == `O2R_RESULT_LANES(UNITS, REQUANT_LANES, BUS_BITS), RESULT_LANES_must_follow_from_the_other_lanes)
    `O2R_REQUIRE(WORD_BITS <= `O2R_TILE_WEIGHT_WORD_BITS, WEIGHT_WORDS_must_be_within_reach_of_WEIGHT_WORD)
    `O2R_REQUIRE(`O2R_TILE_OTHER_WEIGHT_BITS == `O2R_TAP_WEIGHT_BITS, FIRST_WEIGHT_and_OTHER_WEIGHT_must_be_equally_wide)

    reg [FILL_BITS-1:0] side_received_q;
    always @(posedge clk_i)
        if (clear_i) side_received_q <= 0;
        else if (side_arrival_i) side_received_q <= side_end_place_i[FILL_BITS-1:0];

    wire [`O2R_FORMAT_COMPUTE_BITS-1:0] setup, output_setup;
    wire may_set_up, setup_taken, tile_done, step, window_first, window_last, last_block, tile_last;
    wire [PIXEL_LANES*XY_BITS-1:0] x, y;
    wire [`O2R_PIXEL_BITS-1:0] last_pixel;
    wire [FILL_BITS-1:0] place, side_lead;
    wire [`O2R_LANES_BITS-1:0] input_lanes, output_lanes;
    wire [`O2R_TILE_WEIGHT_WORD_BITS-1:0] weight_word;
    wire [`O2R_TILE_SCALING_WORD_BITS-1:0] scaling_word;

    assign retire_o = setup_taken_o || tile_done;

    o2r_window_walker #(
        .INPUT_LANES    (INPUT_LANES),
        .OUTPUT_LANES   (OUTPUT_LANES),
        .PIXEL_LANES    (PIXEL_LANES),
        .DSP_PRODUCTS   (DSP_PRODUCTS),
        .REQUANT_LANES  (REQUANT_LANES),
        .STREAM_ELEMENTS(STREAM_ELEMENTS),
        .HAS_SIDE       (has(`O2R_UNIT_SIDE)),
        .HAS_ROWS       (has(`O2R_UNIT_ROWS)),
        .HAS_WIDE       (has(`O2R_UNIT_WIDE)),
        .HAS_HALVES     (HAS_HALVES)
    ) walker (
        .clk_i               (clk_i),
        .clear_i             (clear_i),
        .valid_i             (valid_i),
        .descriptor_i        (descriptor_i),
        .take_o              (take_o),
        .drained_i           (may_set_up),
        .exhausted_i         (exhausted_i),
        .activations_loaded_i(activations_loaded_i),
        .weights_loaded_i    (weights_loaded_i),
        .side_received_i     (side_received_q),
        .results_sent_i      (results_sent_i),
        .setup_taken_o       (setup_taken),
        .setup_o             (setup),
        .activity_o          (activity_o),
        .step_o              (step),
        .x_o                 (x),
        .y_o                 (y),
        .input_lanes_o       (input_lanes),
        .weight_word_o       (weight_word),
        .window_first_o      (window_first),
        .window_last_o       (window_last),
        .last_block_o        (last_block),
        .tile_last_o         (tile_last),
        .last_pixel_o        (last_pixel),
        .output_lanes_o      (output_lanes),
        .scaling_word_o      (scaling_word),
        .place_o             (place),
        .side_lead_o         (side_lead)
    );

    wire [SUMS_STAGE:0] stepping;
    wire [WORD_BITS-1:0] taps_weight_word;
    wire [`O2R_TAP_WEIGHT_BITS-1:0] taps_weight;
    wire taps_first, taps_last, last_before_sums, sums_tile_last, sums_add_partial, sums_keep_partial;
    wire sums_last_block;
    wire [`O2R_PIXEL_BITS-1:0] sums_last_pixel;
    wire [FILL_BITS-1:0] sums_place, sums_channels;
    wire [`O2R_LANES_BITS-1:0] read_lanes, sums_lanes;
    wire [`O2R_TILE_SCALING_WORD_BITS-1:0] sums_scaling_word;

    o2r_valid_delay #(SUMS_STAGE) step_valid (
        .clk_i  (clk_i),
        .clear_i(clear_i),
        .valid_i(step),
        .valid_o(stepping)
    );
    o2r_delay #(`O2R_LANES_BITS, 1) to_read (
        .clk_i (clk_i),
        .data_i(input_lanes),
        .data_o(read_lanes)
    );
    o2r_delay #(WORD_BITS + `O2R_TAP_WEIGHT_BITS + 2, TAPS_STAGE) to_taps (
        .clk_i(clk_i),
        .data_i({
            weight_word[WORD_BITS-1:0],
            window_first ? descriptor_i[`O2R_TILE_FIRST_WEIGHT] : descriptor_i[`O2R_TILE_OTHER_WEIGHT],
            window_first,
            window_last
        }),
        .data_o({taps_weight_word, taps_weight, taps_first, taps_last})
    );
    o2r_delay #(1, SUMS_STAGE - 1 - TAPS_STAGE) end_to_sums (
        .clk_i (clk_i),
        .data_i(taps_last),
        .data_o(last_before_sums)
    );
    o2r_delay #(3 + `O2R_LANES_BITS + `O2R_TILE_SCALING_WORD_BITS, SUMS_STAGE) to_sums (
        .clk_i(clk_i),
        .data_i({
            tile_last,
            descriptor_i[`O2R_TILE_ADD_PARTIAL],
            descriptor_i[`O2R_TILE_KEEP_PARTIAL],
            output_lanes,
            scaling_word
        }),
        .data_o({sums_tile_last, sums_add_partial, sums_keep_partial, sums_lanes, sums_scaling_word})
    );
    o2r_delay #(1 + `O2R_PIXEL_BITS + 2 * FILL_BITS, SUMS_STAGE) places_to_sums (
        .clk_i (clk_i),
        .data_i({last_block, last_pixel, place, descriptor_i[`O2R_TILE_CHANNELS_AT+:FILL_BITS]}),
        .data_o({sums_last_block, sums_last_pixel, sums_place, sums_channels})
    );

    // This and the like clear registers. Yosys spends a LUT on each register whose clear is active low.
    reg halved_q, resting_q;
    always @(posedge clk_i) begin
        halved_q  <= setup[`O2R_SETUP_MODE] != `O2R_MODE_DENSE || setup[`O2R_SETUP_HALF_STEPS];
        resting_q <= has(`O2R_UNIT_VECTOR) != 0 && setup[`O2R_SETUP_MODE] != `O2R_MODE_DENSE &&
            setup[`O2R_SETUP_MODE] != `O2R_MODE_DEPTHWISE;
    end

    wire [INPUT_LANES*OUTPUT_LANES*ACTIVATION_BITS-1:0] weights;
    wire narrow_weights = weight_target_i == `O2R_TARGET_NARROW_WEIGHTS;
    wire weight_column = weight_target_i == `O2R_TARGET_WEIGHT_COLUMNS;

    o2r_weight_buffer #(
        .WIDTH       (ACTIVATION_BITS),
        .INPUT_LANES (INPUT_LANES),
        .OUTPUT_LANES(OUTPUT_LANES),
        .PAIRED      (PAIRED),
        .DSP_PRODUCTS(DSP_PRODUCTS),
        .BUS_BITS    (BUS_BITS),
        .WORDS       (WEIGHT_WORDS),
        .HAS_NARROW  (has(`O2R_UNIT_NARROW_WEIGHTS)),
        .TRANSPOSES  (has(`O2R_UNIT_TRANSPOSE))
    ) weight_buffer (
        .clk_i         (clk_i),
        .write_i       (weight_arrival_i && (weight_target_i == `O2R_TARGET_WEIGHTS || narrow_weights || weight_column)),
        .write_column_i(weight_column),
        .write_mask_i  (weight_mask_i),
        .write_narrow_i(narrow_weights),
        .write_place_i (weight_place_i),
        .write_data_i  (weight_data_i),
        .halved_i      (halved_q),
        .resting_i     (resting_q),
        .word_i        (taps_weight_word),
        .weights_o     (weights)
    );

    wire [PIXEL_LANES*OUTPUT_LANES*64-1:0] sums;
    wire [PIXEL_LANES*64-1:0] excesses;

    genvar p;
    generate
        for (p = 0; p < PIXEL_LANES; p = p + 1) begin : pixel
            o2r_pixel_lane #(
                .ACTIVATION_BITS    (ACTIVATION_BITS),
                .INPUT_LANES        (INPUT_LANES),
                .OUTPUT_LANES       (OUTPUT_LANES),
                .PAIRED             (PAIRED),
                .DSP_PRODUCTS       (DSP_PRODUCTS),
                .DEPTHWISE_TAPS     (DEPTHWISE_TAPS),
                .BUS_BITS           (BUS_BITS),
                .ACTIVATION_ELEMENTS(ACTIVATION_ELEMENTS),
                .ULTRA              (ULTRA_RAM),
                .UNITS              (UNITS)
            ) lane (
                .clk_i        (clk_i),
                .clear_i      (clear_i),
                .write_i      (activation_arrival_i),
                .write_place_i(activation_place_i),
                .write_mask_i (activation_mask_i),
                .write_data_i (activation_data_i),
                .setup_i      (setup),
                .tile_i       (descriptor_i),
                .step_i       (stepping[1]),
                .x_i          (x[p*XY_BITS+:XY_BITS]),
                .y_i          (y[p*XY_BITS+:XY_BITS]),
                .lanes_i      (read_lanes),
                .taps_step_i  (stepping[TAPS_STAGE]),
                .taps_first_i (taps_first),
                .taps_last_i  (taps_last),
                .taps_weight_i(taps_weight),
                .weights_i    (weights),
                .sums_o       (sums[p*OUTPUT_LANES*64+:OUTPUT_LANES*64]),
                .excess_o     (excesses[p*64+:64])
            );
        end
    endgenerate

    wire word_valid, word_settles, tile_ends;
    wire [FILL_BITS-1:0] word_place;
    wire [`O2R_LANES_BITS-1:0] word_lanes;
    wire [`O2R_ROW_FACTS_BITS-1:0] row_facts;
    wire [`O2R_TILE_SCALING_WORD_BITS-1:0] word_scaling;
    wire [REQUANT_LANES*SUM_BITS-1:0] totals;

    o2r_accumulators #(
        .SUM_BITS     (SUM_BITS),
        .OUTPUT_LANES (OUTPUT_LANES),
        .REQUANT_LANES(REQUANT_LANES),
        .PIXEL_LANES  (PIXEL_LANES),
        .PARTIAL_WORDS(PARTIAL_WORDS),
        .FILL_BITS    (FILL_BITS),
        .ULTRA        (PARTIAL_WORDS >= ULTRA_DEPTH ? ULTRA_RAM : 0),
        .HAS_EXCESS   (DSP_PRODUCTS - 1),
        .HAS_EXTREMUM (has(`O2R_UNIT_EXTREMUM)),
        .HAS_WIDE     (has(`O2R_UNIT_WIDE)),
        .HAS_HALVES   (HAS_HALVES)
    ) accumulators (
        .clk_i         (clk_i),
        .clear_i       (clear_i),
        .setup_i       (setup),
        .step_i        (stepping[SUMS_STAGE]),
        .sums_i        (sums),
        .excesses_i    (excesses),
        .window_ends_i (stepping[SUMS_STAGE-1] && last_before_sums),
        .last_block_i  (sums_last_block),
        .tile_last_i   (sums_tile_last),
        .add_partial_i (sums_add_partial),
        .keep_partial_i(sums_keep_partial),
        .last_pixel_i  (sums_last_pixel),
        .lanes_i       (sums_lanes),
        .place_i       (sums_place),
        .channels_i    (sums_channels),
        .scaling_word_i(sums_scaling_word),
        .word_valid_o  (word_valid),
        .tile_ends_o   (tile_ends),
        .word_lanes_o  (word_lanes),
        .row_facts_o   (row_facts),
        .place_o       (word_place),
        .settles_o     (word_settles),
        .scaling_word_o(word_scaling),
        .totals_o      (totals)
    );

    generate
        if (RELAYS_SETUP != 0) begin : relayed
            assign {resumes_o, slot_o} = {setup[`O2R_SETUP_RESUMES], setup[`O2R_SETUP_SLOT]};

            o2r_setup_relay relay (
                .clk_i        (clk_i),
                .clear_i      (clear_i),
                .next_sweeps_i(descriptor_i[`O2R_SETUP_SWEEP] != `O2R_SWEEP_NONE),
                .drained_i    (drained_i),
                .tile_taken_i (take_o && !setup_taken),
                .word_valid_i (word_valid),
                .tile_ends_i  (tile_ends),
                .tile_done_i  (tile_done),
                .may_set_up_o (may_set_up),
                .setup_taken_i(setup_taken),
                .setup_i      (setup),
                .setup_taken_o(setup_taken_o),
                .setup_o      (output_setup)
            );
        end else begin : direct
            assign {resumes_o, slot_o} = {descriptor_i[`O2R_SETUP_RESUMES], descriptor_i[`O2R_SETUP_SLOT]};
            assign {may_set_up, setup_taken_o, output_setup} = {drained_i, setup_taken, setup};
        end
    endgenerate

    o2r_output_stage #(
        .ACTIVATION_BITS(ACTIVATION_BITS),
        .SUM_BITS       (SUM_BITS),
        .REQUANT_LANES  (REQUANT_LANES),
        .BUS_BITS       (BUS_BITS),
        .NARROW_DSPS    (NARROW_DSPS),
        .SCALING_WORDS  (SCALING_WORDS),
        .LUT_SCALING    (LUT_SCALING),
        .STREAM_ELEMENTS(STREAM_ELEMENTS),
        .HAS_SIDE       (has(`O2R_UNIT_SIDE)),
        .HAS_TABLE      (has(`O2R_UNIT_TABLE)),
        .HAS_ROWS       (has(`O2R_UNIT_ROWS)),
        .PIXEL_LANES    (PIXEL_LANES),
        .WIDE_LANES     (WIDE_LANES),
        .RESULT_LANES   (RESULT_LANES)
    ) output_stage (
        .clk_i          (clk_i),
        .clear_i        (clear_i),
        .write_scaling_i(weight_arrival_i && weight_target_i == `O2R_TARGET_SCALING),
        .write_table_i  (weight_arrival_i && weight_target_i == `O2R_TARGET_TABLE),
        .write_place_i  (weight_place_i),
        .write_data_i   (weight_data_i),
        .write_side_i   (side_arrival_i),
        .side_place_i   (side_place_i),
        .side_mask_i    (side_mask_i),
        .side_data_i    (side_data_i),
        .setup_i        (output_setup),
        .setup_taken_i  (setup_taken_o),
        .word_valid_i   (word_valid),
        .row_facts_i    (row_facts),
        .tile_ends_i    (tile_ends),
        .word_lanes_i   (word_lanes),
        .place_i        (word_place),
        .settles_i      (word_settles),
        .side_lead_i    (side_lead),
        .scaling_word_i (word_scaling),
        .totals_i       (totals),
        .side_used_o    (side_used_o),
        .tile_done_o    (tile_done),
        .result_valid_o (result_valid_o),
        .result_count_o (result_count_o),
        .place_o        (result_place_o),
        .settles_o      (result_settles_o),
        .result_o       (result_o),
        .below_o        (below_o),
        .above_o        (above_o)
    );

    `O2R_ASSERTIONS("o2r_engine", clear_i)
    `O2R_ASSERT(!setup_taken_o || !tile_done, "two descriptors finished on one clock")
    `O2R_ASSERT(!setup_taken || stepping == 0, "a setup changed under steps in flight")

    wire unused = &{stepping, weight_word, side_end_place_i};
endmodule
