// The arithmetic pipeline, from a COMPUTE descriptor to a stream of results:
// window walker -> activation buffer -> array and vector unit -> accumulators -> output stage.
`include "o2r_widths.vh"

module o2r_engine #(
    parameter integer ACTIVATION_BITS     = 16,
    parameter integer INPUT_LANES         = 16,
    parameter integer OUTPUT_LANES        = 16,
    parameter integer PAIRED              = 0,
    parameter integer REQUANT_LANES       = 8,
    parameter integer DEPTHWISE_TAPS      = 3,
    parameter integer BUS_BITS            = 128,
    parameter integer ACTIVATION_ELEMENTS = 65536,
    parameter integer WEIGHT_WORDS        = 512,
    parameter integer PARTIAL_WORDS       = 1024,
    parameter integer SCALING_WORDS       = 128,
    parameter integer STREAM_ELEMENTS     = 1024,
    parameter integer UNITS               = 127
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
    input  wire                                 activation_arrival_i,
    input  wire                                 weight_arrival_i,
    input  wire [`O2R_TRANSFER_TARGET_BITS-1:0] arrival_target_i,
    input  wire [          `O2R_PLACE_BITS-1:0] arrival_place_i,
    input  wire [          `O2R_PLACE_BITS-1:0] arrival_end_place_i,
    input  wire [ BUS_BITS/ACTIVATION_BITS-1:0] arrival_mask_i,
    input  wire [                 BUS_BITS-1:0] arrival_data_i,
    output wire [          `O2R_PLACE_BITS-1:0] side_used_o,

    output wire                                     result_valid_o,
    output wire [              `O2R_LANES_BITS-1:0] result_count_o,
    output wire [REQUANT_LANES*ACTIVATION_BITS-1:0] result_o,
    input  wire [              `O2R_PLACE_BITS-1:0] results_sent_i,

    output wire                     layer_starts_o,
    output wire [REQUANT_LANES-1:0] below_o,
    output wire [REQUANT_LANES-1:0] above_o
);
    function integer has(input integer unit);
        has = (UNITS & unit) != 0 ? 1 : 0;
    endfunction

    localparam integer TAPS = has(`O2R_UNIT_DEPTHWISE) != 0 ? DEPTHWISE_TAPS : 1;
    localparam integer SUM_BITS = ACTIVATION_BITS == 8 ? 32 : 48;
    localparam integer WORD_BITS = $clog2(WEIGHT_WORDS);
    // Clocks from a step to its activations, and to its sums.
    localparam integer TAPS_STAGE = 6;
    localparam integer SUMS_STAGE = TAPS_STAGE + (PAIRED != 0 ? INPUT_LANES / 2 + 5 : INPUT_LANES + 3);

    `O2R_REQUIRE(DEPTHWISE_TAPS == 1 || DEPTHWISE_TAPS == 3, DEPTHWISE_TAPS_must_be_1_or_3)
    `O2R_REQUIRE(REQUANT_LANES <= INPUT_LANES, REQUANT_LANES_must_be_at_most_INPUT_LANES)
    `O2R_REQUIRE(has(`O2R_UNIT_INDEX) <= has(`O2R_UNIT_EXTREMUM) && has(`O2R_UNIT_EXTREMUM) <= has(`O2R_UNIT_VECTOR),
                 UNITS_must_have_extremum_for_index_and_vector_for_extremum)
    `O2R_REQUIRE(WORD_BITS <= `O2R_TILE_WEIGHT_WORD_BITS, WEIGHT_WORDS_must_be_within_reach_of_WEIGHT_WORD)
    `O2R_REQUIRE(`O2R_TILE_OTHER_WEIGHT_BITS == `O2R_TAP_WEIGHT_BITS, FIRST_WEIGHT_and_OTHER_WEIGHT_must_be_equally_wide)

    reg [`O2R_PLACE_BITS-1:0] side_received_q;
    always @(posedge clk_i)
        if (clear_i) side_received_q <= 0;
        else if (side_arrival_i) side_received_q <= arrival_end_place_i;

    wire [`O2R_FORMAT_COMPUTE_BITS-1:0] setup;
    wire setup_taken, tile_done, step, window_first, window_last, tile_last;
    wire [`O2R_COORDINATE_BITS-1:0] x, y;
    wire [`O2R_LANES_BITS-1:0] input_lanes, output_lanes;
    wire [`O2R_TILE_WEIGHT_WORD_BITS-1:0] weight_word;
    wire [`O2R_TILE_SCALING_WORD_BITS-1:0] scaling_word;

    assign retire_o       = setup_taken || tile_done;
    assign layer_starts_o = setup_taken;

    o2r_window_walker #(
        .INPUT_LANES    (INPUT_LANES),
        .OUTPUT_LANES   (OUTPUT_LANES),
        .REQUANT_LANES  (REQUANT_LANES),
        .STREAM_ELEMENTS(STREAM_ELEMENTS),
        .HAS_SIDE       (has(`O2R_UNIT_SIDE))
    ) walker (
        .clk_i               (clk_i),
        .clear_i             (clear_i),
        .valid_i             (valid_i),
        .descriptor_i        (descriptor_i),
        .take_o              (take_o),
        .drained_i           (drained_i),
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
        .tile_last_o         (tile_last),
        .output_lanes_o      (output_lanes),
        .scaling_word_o      (scaling_word)
    );

    wire [SUMS_STAGE:0] stepping;
    wire [WORD_BITS-1:0] taps_weight_word;
    wire [`O2R_TAP_WEIGHT_BITS-1:0] taps_weight;
    wire taps_first, taps_last, sums_last, sums_tile_last, sums_add_partial, sums_keep_partial;
    wire [`O2R_LANES_BITS-1:0] sums_lanes;
    wire [`O2R_TILE_SCALING_WORD_BITS-1:0] sums_scaling_word;

    o2r_valid_delay #(SUMS_STAGE) step_valid (
        .clk_i  (clk_i),
        .clear_i(clear_i),
        .valid_i(step),
        .valid_o(stepping)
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
    o2r_delay #(4 + `O2R_LANES_BITS + `O2R_TILE_SCALING_WORD_BITS, SUMS_STAGE) to_sums (
        .clk_i(clk_i),
        .data_i({
            window_last,
            tile_last,
            descriptor_i[`O2R_TILE_ADD_PARTIAL],
            descriptor_i[`O2R_TILE_KEEP_PARTIAL],
            output_lanes,
            scaling_word
        }),
        .data_o({sums_last, sums_tile_last, sums_add_partial, sums_keep_partial, sums_lanes, sums_scaling_word})
    );

    wire [TAPS*INPUT_LANES*ACTIVATION_BITS-1:0] taps;

    o2r_activation_buffer #(
        .ACTIVATION_BITS(ACTIVATION_BITS),
        .INPUT_LANES    (INPUT_LANES),
        .TAPS           (TAPS),
        .BUS_BITS       (BUS_BITS),
        .ELEMENTS       (ACTIVATION_ELEMENTS)
    ) activations (
        .clk_i        (clk_i),
        .clear_i      (clear_i),
        .write_i      (activation_arrival_i),
        .write_place_i(arrival_place_i),
        .write_mask_i (arrival_mask_i),
        .write_data_i (arrival_data_i),
        .setup_i      (setup),
        .tile_i       (descriptor_i),
        .step_i       (step),
        .x_i          (x),
        .y_i          (y),
        .lanes_i      (input_lanes),
        .taps_o       (taps)
    );

    wire [INPUT_LANES*OUTPUT_LANES*ACTIVATION_BITS-1:0] weights;
    wire narrow_weights = arrival_target_i == `O2R_TARGET_NARROW_WEIGHTS;

    o2r_weight_buffer #(
        .WIDTH       (ACTIVATION_BITS),
        .INPUT_LANES (INPUT_LANES),
        .OUTPUT_LANES(OUTPUT_LANES),
        .PAIRED      (PAIRED),
        .BUS_BITS    (BUS_BITS),
        .WORDS       (WEIGHT_WORDS),
        .HAS_NARROW  (has(`O2R_UNIT_NARROW_WEIGHTS))
    ) weight_buffer (
        .clk_i         (clk_i),
        .write_i       (weight_arrival_i && (arrival_target_i == `O2R_TARGET_WEIGHTS || narrow_weights)),
        .write_narrow_i(narrow_weights),
        .write_place_i (arrival_place_i),
        .write_data_i  (arrival_data_i),
        .word_i        (taps_weight_word),
        .weights_o     (weights)
    );

    wire [INPUT_LANES*64-1:0] terms;

    generate
        if (has(`O2R_UNIT_VECTOR) != 0) begin : with_vector
            o2r_vector_unit #(
                .WIDTH       (ACTIVATION_BITS),
                .LANES       (INPUT_LANES),
                .HAS_EXTREMUM(has(`O2R_UNIT_EXTREMUM)),
                .HAS_INDEX   (has(`O2R_UNIT_INDEX))
            ) vector_unit (
                .clk_i         (clk_i),
                .setup_i       (setup),
                .step_i        (stepping[TAPS_STAGE]),
                .window_first_i(taps_first),
                .window_last_i (taps_last),
                .weight_i      (taps_weight),
                .elements_i    (taps[0+:INPUT_LANES*ACTIVATION_BITS]),
                .terms_o       (terms)
            );
        end else begin : without_vector
            assign terms = 0;
        end
    endgenerate

    wire [OUTPUT_LANES*64-1:0] sums;

    o2r_mac_array #(
        .WIDTH        (ACTIVATION_BITS),
        .INPUT_LANES  (INPUT_LANES),
        .OUTPUT_LANES (OUTPUT_LANES),
        .PAIRED       (PAIRED),
        .TAPS         (TAPS),
        .HAS_DEPTHWISE(has(`O2R_UNIT_DEPTHWISE))
    ) array (
        .clk_i      (clk_i),
        .dense_i    (setup[`O2R_SETUP_MODE] == `O2R_MODE_DENSE),
        .depthwise_i(setup[`O2R_SETUP_MODE] == `O2R_MODE_DEPTHWISE),
        .taps_i     (taps),
        .weights_i  (weights),
        .terms_i    (terms),
        .sums_o     (sums)
    );

    wire word_valid, tile_ends;
    wire [`O2R_LANES_BITS-1:0] word_lanes;
    wire [`O2R_TILE_SCALING_WORD_BITS-1:0] word_scaling;
    wire [REQUANT_LANES*SUM_BITS-1:0] totals;

    o2r_accumulators #(
        .SUM_BITS     (SUM_BITS),
        .OUTPUT_LANES (OUTPUT_LANES),
        .REQUANT_LANES(REQUANT_LANES),
        .PARTIAL_WORDS(PARTIAL_WORDS),
        .HAS_EXTREMUM (has(`O2R_UNIT_EXTREMUM))
    ) accumulators (
        .clk_i         (clk_i),
        .clear_i       (clear_i),
        .setup_i       (setup),
        .step_i        (stepping[SUMS_STAGE]),
        .sums_i        (sums),
        .window_last_i (sums_last),
        .tile_last_i   (sums_tile_last),
        .add_partial_i (sums_add_partial),
        .keep_partial_i(sums_keep_partial),
        .lanes_i       (sums_lanes),
        .scaling_word_i(sums_scaling_word),
        .word_valid_o  (word_valid),
        .tile_ends_o   (tile_ends),
        .word_lanes_o  (word_lanes),
        .scaling_word_o(word_scaling),
        .totals_o      (totals)
    );

    o2r_output_stage #(
        .ACTIVATION_BITS(ACTIVATION_BITS),
        .SUM_BITS       (SUM_BITS),
        .REQUANT_LANES  (REQUANT_LANES),
        .BUS_BITS       (BUS_BITS),
        .SCALING_WORDS  (SCALING_WORDS),
        .STREAM_ELEMENTS(STREAM_ELEMENTS),
        .HAS_SIDE       (has(`O2R_UNIT_SIDE)),
        .HAS_TABLE      (has(`O2R_UNIT_TABLE))
    ) output_stage (
        .clk_i          (clk_i),
        .clear_i        (clear_i),
        .write_scaling_i(weight_arrival_i && arrival_target_i == `O2R_TARGET_SCALING),
        .write_table_i  (weight_arrival_i && arrival_target_i == `O2R_TARGET_TABLE),
        .write_side_i   (side_arrival_i),
        .write_place_i  (arrival_place_i),
        .write_mask_i   (arrival_mask_i),
        .write_data_i   (arrival_data_i),
        .setup_i        (setup),
        .word_valid_i   (word_valid),
        .tile_ends_i    (tile_ends),
        .word_lanes_i   (word_lanes),
        .scaling_word_i (word_scaling),
        .totals_i       (totals),
        .side_used_o    (side_used_o),
        .tile_done_o    (tile_done),
        .result_valid_o (result_valid_o),
        .result_count_o (result_count_o),
        .result_o       (result_o),
        .below_o        (below_o),
        .above_o        (above_o)
    );

    `O2R_ASSERTIONS("o2r_engine", clear_i)
    `O2R_ASSERT(!setup_taken || !tile_done, "two descriptors finished on one clock")
    `O2R_ASSERT(!setup_taken || stepping == 0, "a setup changed under steps in flight")

    wire unused = &{stepping, weight_word, taps_weight, taps_first, taps_last};
endmodule
