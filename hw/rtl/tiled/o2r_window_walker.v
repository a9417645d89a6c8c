// Runs the COMPUTE queue: one step of a tile's loops each clock, for a group of pixels at once.
//
// Nothing after this module can stall. Instead, a window's last step waits here until the
// requantizer will be free, the output queue has room, and the second operand has arrived.
//
// Results and second operands have places in their streams, pixel after pixel. A window makes one
// block of each pixel in its group, so it touches places as far apart as the group's spread.
`include "o2r_widths.vh"

module o2r_window_walker #(
    parameter integer INPUT_LANES     = 16,
    parameter integer OUTPUT_LANES    = 16,
    parameter integer PIXEL_LANES     = 1,
    parameter integer DSP_PRODUCTS    = 1,
    parameter integer REQUANT_LANES   = 8,
    parameter integer STREAM_ELEMENTS = 1024,
    parameter integer HAS_SIDE        = 1,
    parameter integer HAS_ROWS        = 1,
    parameter integer HAS_WIDE        = 0,
    parameter integer HAS_HALVES      = 0
) (
    input wire clk_i,
    input wire clear_i,

    input  wire                                valid_i,
    input  wire [`O2R_FORMAT_COMPUTE_BITS-1:0] descriptor_i,
    output wire                                take_o,
    input  wire                                drained_i,
    input  wire                                exhausted_i,
    input  wire [      `O2R_PROGRESS_BITS-1:0] activations_loaded_i,
    input  wire [      `O2R_PROGRESS_BITS-1:0] weights_loaded_i,
    input  wire [   $clog2(STREAM_ELEMENTS):0] side_received_i,
    input  wire [   $clog2(STREAM_ELEMENTS):0] results_sent_i,

    output reg                                setup_taken_o,
    output reg [`O2R_FORMAT_COMPUTE_BITS-1:0] setup_o,
    output reg [                         2:0] activity_o,

    // Where each pixel lane reads, a clock after the step.
    output reg [PIXEL_LANES*`O2R_COORDINATE_BITS-1:0] x_o,
    output reg [PIXEL_LANES*`O2R_COORDINATE_BITS-1:0] y_o,

    output wire                                   step_o,
    output wire [            `O2R_LANES_BITS-1:0] input_lanes_o,
    output reg  [ `O2R_TILE_WEIGHT_WORD_BITS-1:0] weight_word_o,
    output reg                                    window_first_o,
    output wire                                   window_last_o,
    output wire                                   last_block_o,
    output wire                                   tile_last_o,
    output wire [            `O2R_PIXEL_BITS-1:0] last_pixel_o,
    output wire [            `O2R_LANES_BITS-1:0] output_lanes_o,
    output reg  [`O2R_TILE_SCALING_WORD_BITS-1:0] scaling_word_o,
    output reg  [      $clog2(STREAM_ELEMENTS):0] place_o,        // of the window's first result
    output reg  [      $clog2(STREAM_ELEMENTS):0] side_lead_o     // from a result's place to its second operand's
);
    localparam integer STEP = 0, KERNEL_COLUMN = 1, KERNEL_ROW = 2, BLOCK = 3, LOOPS = 4;
    localparam integer KERNEL_PASS_BITS = `O2R_MAX(`O2R_TILE_LAST_KERNEL_ROW_BITS, `O2R_TILE_LAST_KERNEL_COLUMN_BITS);
    localparam integer CHANNEL_PASS_BITS = `O2R_MAX(`O2R_TILE_LAST_BLOCK_BITS, `O2R_TILE_LAST_STEP_BITS);
    localparam integer PASS_BITS = `O2R_MAX(KERNEL_PASS_BITS, CHANNEL_PASS_BITS);
    localparam integer HALF_LANES = INPUT_LANES / 2;
    localparam integer XY_BITS = `O2R_COORDINATE_BITS;
    localparam [XY_BITS-1:0] NO_JUMP = 0;
    localparam integer FILL_BITS = $clog2(STREAM_ELEMENTS) + 1;
    // What lets a window end is decided a clock early, in which one more window may have ended.
    localparam integer TWO_WINDOWS = 2 * OUTPUT_LANES;
    localparam integer FILL_LIMIT = STREAM_ELEMENTS - TWO_WINDOWS, WIDE_FILL_LIMIT = FILL_LIMIT - TWO_WINDOWS;

    `O2R_REQUIRE(INPUT_LANES <= OUTPUT_LANES && OUTPUT_LANES < 1 << `O2R_LANES_BITS,
                 OUTPUT_LANES_must_be_at_least_INPUT_LANES_and_fit_BLOCK_LANES)
    `O2R_REQUIRE(`O2R_POWER_OF_TWO(REQUANT_LANES), REQUANT_LANES_must_be_a_power_of_two)
    `O2R_REQUIRE(`O2R_POWER_OF_TWO(STREAM_ELEMENTS) && STREAM_ELEMENTS >= (PIXEL_LANES > 1 ? 8 : 4) * OUTPUT_LANES,
                 STREAM_ELEMENTS_must_be_a_power_of_two_that_holds_four_blocks_or_eight_with_pixel_lanes)
    `O2R_REQUIRE(HAS_WIDE == 0 || STREAM_ELEMENTS >= 16 * OUTPUT_LANES, STREAM_ELEMENTS_must_hold_eight_wide_blocks)
    `O2R_REQUIRE(FILL_BITS <= `O2R_PLACE_BITS, STREAM_ELEMENTS_must_be_within_reach_of_PLACE)
    `O2R_REQUIRE(`O2R_LANES_BITS <= `O2R_TILE_SCALING_WORD_BITS, SCALING_WORD_must_be_as_wide_as_BLOCK_LANES)
    `O2R_REQUIRE(`O2R_TILE_AFTER_ACTIVATION_BITS == `O2R_PROGRESS_BITS && `O2R_TILE_AFTER_WEIGHT_BITS == `O2R_PROGRESS_BITS,
                 the_AFTER_fields_must_be_equally_wide)
    `O2R_REQUIRE(`O2R_TILE_FINAL_STEP_LANES_BITS == `O2R_LANES_BITS && `O2R_TILE_FINAL_BLOCK_LANES_BITS == `O2R_LANES_BITS,
                 the_LANES_fields_must_be_equally_wide)
    `O2R_REQUIRE(`O2R_TILE_Y_BITS == XY_BITS && `O2R_TILE_X_KERNEL_COLUMN_JUMP_BITS == XY_BITS &&
                 `O2R_TILE_X_KERNEL_ROW_JUMP_BITS == XY_BITS && `O2R_TILE_Y_KERNEL_ROW_JUMP_BITS == XY_BITS &&
                 `O2R_TILE_X_BLOCK_JUMP_BITS == XY_BITS && `O2R_TILE_Y_BLOCK_JUMP_BITS == XY_BITS &&
                 `O2R_TILE_X_COLUMN_JUMP_BITS == XY_BITS && `O2R_TILE_Y_COLUMN_JUMP_BITS == XY_BITS &&
                 `O2R_TILE_X_ROW_JUMP_BITS == XY_BITS && `O2R_TILE_Y_ROW_JUMP_BITS == XY_BITS,
                 X_Y_and_their_JUMP_fields_must_be_equally_wide)

    wire [LOOPS*PASS_BITS-1:0] last_passes = {
        `O2R_ZERO_EXTEND(descriptor_i[`O2R_TILE_LAST_BLOCK], `O2R_TILE_LAST_BLOCK_BITS, PASS_BITS),
        `O2R_ZERO_EXTEND(descriptor_i[`O2R_TILE_LAST_KERNEL_ROW], `O2R_TILE_LAST_KERNEL_ROW_BITS, PASS_BITS),
        `O2R_ZERO_EXTEND(descriptor_i[`O2R_TILE_LAST_KERNEL_COLUMN], `O2R_TILE_LAST_KERNEL_COLUMN_BITS, PASS_BITS),
        `O2R_ZERO_EXTEND(descriptor_i[`O2R_TILE_LAST_STEP], `O2R_TILE_LAST_STEP_BITS, PASS_BITS)
    };

    reg running_q, may_end_q, side_ready_q;
    reg [XY_BITS-1:0] x_q, y_q;  // from the group's origins
    reg [`O2R_LANES_BITS-1:0] busy_words_q, pixel_words_q;
    reg [`O2R_PIXEL_BITS-1:0] busy_pixels_q;
    reg [FILL_BITS-1:0] side_claimed_q;
    // A sweep that gathers has no results. It counts places for its second operand, and then gives them back.
    reg gathering_q;
    reg [FILL_BITS-1:0] place_at_setup_q;
    wire [LOOPS-1:0] ends;  // each loop is on its last pass
    wire [PIXEL_LANES*XY_BITS-1:0] origin_x, origin_y;
    wire [FILL_BITS-1:0] spread;
    wire has_group, last_group;

    wire is_setup = descriptor_i[`O2R_TILE_IS_SETUP];
    wire has_activations = activations_loaded_i >= descriptor_i[`O2R_TILE_AFTER_ACTIVATION];
    wire has_weights = weights_loaded_i >= descriptor_i[`O2R_TILE_AFTER_WEIGHT];
    wire gives_output = !descriptor_i[`O2R_TILE_KEEP_PARTIAL];
    wire needs_side = HAS_SIDE != 0 && gives_output && setup_o[`O2R_SETUP_SIDE_OP] != `O2R_JOIN_NONE;
    wire half_steps = DSP_PRODUCTS == 2 && setup_o[`O2R_SETUP_HALF_STEPS];
    wire wide_input = HAS_WIDE != 0 && setup_o[`O2R_SETUP_WIDE_INPUT];
    wire wide_results = HAS_WIDE != 0 && setup_o[`O2R_SETUP_WIDE_RESULTS];
    wire half_words = HAS_HALVES != 0 && setup_o[`O2R_SETUP_HALF_WORDS];
    wire [XY_BITS-1:0] step_lanes = (half_steps ? HALF_LANES[XY_BITS-1:0] : INPUT_LANES[XY_BITS-1:0]) << wide_input;

    wire [`O2R_PLACE_BITS-1:0] block_lanes = `O2R_ZERO_EXTEND(output_lanes_o, `O2R_LANES_BITS, `O2R_PLACE_BITS);
    wire [FILL_BITS-1:0] lanes = block_lanes[FILL_BITS-1:0] << wide_results;  // the places that they take
    wire [FILL_BITS-1:0] two_windows = TWO_WINDOWS[FILL_BITS-1:0] << wide_results;
    wire [FILL_BITS-1:0] fill_limit = wide_results ? WIDE_FILL_LIMIT[FILL_BITS-1:0] : FILL_LIMIT[FILL_BITS-1:0];
    wire [FILL_BITS-1:0] travel = ends[BLOCK] ? lanes + spread : lanes;
    wire window_ends = step_o && window_last_o;
    wire group_ends = window_ends && ends[BLOCK];
    wire [FILL_BITS-1:0] side_unclaimed = side_received_i - side_claimed_q;
    wire [`O2R_LANES_BITS-1:0] last_lane = output_lanes_o - 1'b1;
    wire [`O2R_LANES_BITS-1:0] last_word = half_words ? last_lane >> $clog2(REQUANT_LANES / 2) : last_lane >> $clog2(REQUANT_LANES);

    wire nearly_drained = PIXEL_LANES == 1 || busy_pixels_q == 0 ? busy_words_q <= 1 :
                                                                   busy_pixels_q == 1 && pixel_words_q == 0;
    wire requantizer_free = window_ends ? last_word == 0 && last_pixel_o == 0 : nearly_drained;
    wire has_room = gathering_q || place_o + spread - results_sent_i <= fill_limit;
    wire side_ready = !needs_side || side_unclaimed >= two_windows + spread ||
        !window_ends && side_unclaimed >= lanes + spread;

    assign window_last_o  = &ends[KERNEL_ROW:STEP];
    assign last_block_o   = ends[BLOCK];
    assign tile_last_o    = &ends && last_group;
    assign input_lanes_o  = ends[STEP] ? descriptor_i[`O2R_TILE_FINAL_STEP_LANES] : step_lanes[`O2R_LANES_BITS-1:0];
    assign output_lanes_o = ends[BLOCK] ? descriptor_i[`O2R_TILE_FINAL_BLOCK_LANES] : descriptor_i[`O2R_TILE_BLOCK_LANES];
    assign step_o         = running_q && (!window_last_o || may_end_q);
    assign take_o         = setup_taken_o || step_o && tile_last_o;

    o2r_pixel_walker #(
        .PIXEL_LANES(PIXEL_LANES),
        .FILL_BITS  (FILL_BITS)
    ) pixels (
        .clk_i       (clk_i),
        .active_i    (valid_i),
        .descriptor_i(descriptor_i),
        .group_ends_i(group_ends),
        .has_group_o (has_group),
        .x_o         (origin_x),
        .y_o         (origin_y),
        .last_lane_o (last_pixel_o),
        .spread_o    (spread),
        .last_group_o(last_group)
    );

    wire [LOOPS:0] inner_ends = {ends, 1'b1};

    genvar n;
    generate
        for (n = 0; n < LOOPS; n = n + 1) begin : loop
            o2r_loop #(PASS_BITS) passes (
                .clk_i      (clk_i),
                .restart_i  (!running_q),
                .advance_i  (step_o && &inner_ends[n:0]),
                .last_pass_i(last_passes[n*PASS_BITS+:PASS_BITS]),
                .ends_o     (ends[n])
            );
        end
    endgenerate

    reg [XY_BITS-1:0] x_jump, y_jump;
    always @*
        if (!ends[STEP]) {x_jump, y_jump} = {step_lanes, NO_JUMP};
        else if (!ends[KERNEL_COLUMN]) {x_jump, y_jump} = {descriptor_i[`O2R_TILE_X_KERNEL_COLUMN_JUMP], NO_JUMP};
        else if (!ends[KERNEL_ROW])
            {x_jump, y_jump} = {descriptor_i[`O2R_TILE_X_KERNEL_ROW_JUMP], descriptor_i[`O2R_TILE_Y_KERNEL_ROW_JUMP]};
        else {x_jump, y_jump} = {descriptor_i[`O2R_TILE_X_BLOCK_JUMP], descriptor_i[`O2R_TILE_Y_BLOCK_JUMP]};

    integer lane;
    always @(posedge clk_i) begin
        for (lane = 0; lane < PIXEL_LANES; lane = lane + 1) begin
            x_o[lane*XY_BITS+:XY_BITS] <= origin_x[lane*XY_BITS+:XY_BITS] + x_q;
            y_o[lane*XY_BITS+:XY_BITS] <= origin_y[lane*XY_BITS+:XY_BITS] + y_q;
        end
        if (step_o) begin
            x_q            <= x_q + x_jump;
            y_q            <= y_q + y_jump;
            weight_word_o  <= weight_word_o + 1'b1;
            window_first_o <= window_last_o;
        end
        if (window_ends && !setup_o[`O2R_SETUP_SHARED_SCALING])
            scaling_word_o <= scaling_word_o + `O2R_ZERO_EXTEND(last_word, `O2R_LANES_BITS, `O2R_TILE_SCALING_WORD_BITS) + 1'b1;
        if (!running_q || group_ends) begin
            {x_q, y_q}     <= 0;
            weight_word_o  <= descriptor_i[`O2R_TILE_WEIGHT_WORD];
            scaling_word_o <= descriptor_i[`O2R_TILE_SCALING_WORD];
        end
        if (!running_q) window_first_o <= 1'b1;
    end

    always @(posedge clk_i) begin
        running_q     <= has_group && !is_setup && has_activations && has_weights && !take_o;
        setup_taken_o <= valid_i && is_setup && drained_i && !setup_taken_o;
        if (setup_taken_o) setup_o <= descriptor_i;

        if (window_ends) {busy_pixels_q, busy_words_q, pixel_words_q} <= {last_pixel_o, last_word, last_word};
        else if (busy_words_q != 0) busy_words_q <= busy_words_q - 1'b1;
        else if (PIXEL_LANES > 1 && busy_pixels_q != 0) {busy_pixels_q, busy_words_q} <= {busy_pixels_q - 1'b1, pixel_words_q};

        // Until a group has come, its spread is not known.
        may_end_q    <= requantizer_free && has_room && side_ready && (PIXEL_LANES == 1 || running_q);
        side_ready_q <= side_ready;
        if (window_ends && gives_output) place_o <= place_o + travel;
        if (window_ends && needs_side) side_claimed_q <= side_claimed_q + travel;
        if (setup_taken_o) begin
            gathering_q <= HAS_ROWS != 0 && descriptor_i[`O2R_SETUP_SWEEP] > `O2R_SWEEP_APPLY;
            if (gathering_q) place_o <= place_at_setup_q;
            else place_at_setup_q <= place_o;
        end
        side_lead_o <= side_claimed_q - place_o;

        if (step_o) activity_o <= `O2R_ACTIVITY_COMPUTE;
        else if (running_q) activity_o <= side_ready_q ? `O2R_ACTIVITY_STORE_WAIT : `O2R_ACTIVITY_ACTIVATION_WAIT;
        else if (valid_i && !is_setup && !has_activations) activity_o <= `O2R_ACTIVITY_ACTIVATION_WAIT;
        else if (valid_i && !is_setup && !has_weights) activity_o <= `O2R_ACTIVITY_WEIGHT_WAIT;
        else activity_o <= exhausted_i ? `O2R_ACTIVITY_STORE_WAIT : `O2R_ACTIVITY_CONTROL;

        if (clear_i) begin
            {running_q, setup_taken_o, busy_pixels_q, busy_words_q, place_o, side_claimed_q, gathering_q} <= 0;
            activity_o <= `O2R_ACTIVITY_CONTROL;
        end
    end

    `O2R_ASSERTIONS("o2r_window_walker", clear_i)
    `O2R_ASSERT(!running_q || valid_i, "a tile was withdrawn before its last step")
    `O2R_ASSERT(!step_o || input_lanes_o <= OUTPUT_LANES[`O2R_LANES_BITS-1:0], "a step has more lanes than the array")
    `O2R_ASSERT(!window_ends || `O2R_WITHIN(output_lanes_o, 1, OUTPUT_LANES[`O2R_LANES_BITS-1:0]),
                "a block has no lanes, or more than the array")
    `O2R_ASSERT(!window_ends || !needs_side || side_unclaimed >= lanes + spread,
                "a window ended before its second operand had arrived")
    `O2R_ASSERT(side_unclaimed <= STREAM_ELEMENTS[FILL_BITS-1:0], "the second operand's buffer overflowed")

    wire unused = &{block_lanes, inner_ends[LOOPS]};
endmodule
