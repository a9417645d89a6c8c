// Runs the COMPUTE queue: one step of a tile's six loops each clock.
//
// Nothing after this module can stall. Instead, a window's last step waits here until the
// requantizer will be free, the output queue has room, and the second operand has arrived.
`include "o2r_widths.vh"

module o2r_window_walker #(
    parameter integer INPUT_LANES     = 16,
    parameter integer OUTPUT_LANES    = 16,
    parameter integer REQUANT_LANES   = 8,
    parameter integer STREAM_ELEMENTS = 1024,
    parameter integer HAS_SIDE        = 1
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
    input  wire [         `O2R_PLACE_BITS-1:0] side_received_i,
    input  wire [         `O2R_PLACE_BITS-1:0] results_sent_i,

    output reg                                setup_taken_o,
    output reg [`O2R_FORMAT_COMPUTE_BITS-1:0] setup_o,
    output reg [                         2:0] activity_o,

    output wire                                   step_o,
    output reg  [       `O2R_COORDINATE_BITS-1:0] x_o,
    output reg  [       `O2R_COORDINATE_BITS-1:0] y_o,
    output wire [            `O2R_LANES_BITS-1:0] input_lanes_o,
    output reg  [ `O2R_TILE_WEIGHT_WORD_BITS-1:0] weight_word_o,
    output reg                                    window_first_o,
    output wire                                   window_last_o,
    output wire                                   tile_last_o,
    output wire [            `O2R_LANES_BITS-1:0] output_lanes_o,
    output reg  [`O2R_TILE_SCALING_WORD_BITS-1:0] scaling_word_o
);
    localparam integer STEP = 0, KERNEL_COLUMN = 1, KERNEL_ROW = 2, BLOCK = 3, COLUMN = 4, ROW = 5;
    localparam integer LOOPS = 6;
    localparam integer TILE_PASS_BITS = `O2R_MAX(`O2R_TILE_LAST_ROW_BITS, `O2R_TILE_LAST_COLUMN_BITS);
    localparam integer KERNEL_PASS_BITS = `O2R_MAX(`O2R_TILE_LAST_KERNEL_ROW_BITS, `O2R_TILE_LAST_KERNEL_COLUMN_BITS);
    localparam integer CHANNEL_PASS_BITS = `O2R_MAX(`O2R_TILE_LAST_BLOCK_BITS, `O2R_TILE_LAST_STEP_BITS);
    localparam integer PASS_BITS = `O2R_MAX(`O2R_MAX(TILE_PASS_BITS, KERNEL_PASS_BITS), CHANNEL_PASS_BITS);
    localparam [PASS_BITS-1:0] SECOND_PASS = 1;
    localparam integer XY_BITS = `O2R_COORDINATE_BITS;
    localparam [XY_BITS-1:0] NO_JUMP = 0;
    localparam integer FILL_BITS = $clog2(STREAM_ELEMENTS) + 1;
    // What lets a window end is decided a clock early, in which one more window may have ended.
    localparam integer TWO_WINDOWS = 2 * OUTPUT_LANES;
    localparam integer FILL_LIMIT = STREAM_ELEMENTS - TWO_WINDOWS;

    `O2R_REQUIRE(INPUT_LANES <= OUTPUT_LANES && OUTPUT_LANES < 1 << `O2R_LANES_BITS,
                 OUTPUT_LANES_must_be_at_least_INPUT_LANES_and_fit_BLOCK_LANES)
    `O2R_REQUIRE(`O2R_POWER_OF_TWO(REQUANT_LANES), REQUANT_LANES_must_be_a_power_of_two)
    `O2R_REQUIRE(`O2R_POWER_OF_TWO(STREAM_ELEMENTS) && STREAM_ELEMENTS >= 2 * TWO_WINDOWS,
                 STREAM_ELEMENTS_must_be_a_power_of_two_that_holds_four_windows)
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
        `O2R_ZERO_EXTEND(descriptor_i[`O2R_TILE_LAST_ROW], `O2R_TILE_LAST_ROW_BITS, PASS_BITS),
        `O2R_ZERO_EXTEND(descriptor_i[`O2R_TILE_LAST_COLUMN], `O2R_TILE_LAST_COLUMN_BITS, PASS_BITS),
        `O2R_ZERO_EXTEND(descriptor_i[`O2R_TILE_LAST_BLOCK], `O2R_TILE_LAST_BLOCK_BITS, PASS_BITS),
        `O2R_ZERO_EXTEND(descriptor_i[`O2R_TILE_LAST_KERNEL_ROW], `O2R_TILE_LAST_KERNEL_ROW_BITS, PASS_BITS),
        `O2R_ZERO_EXTEND(descriptor_i[`O2R_TILE_LAST_KERNEL_COLUMN], `O2R_TILE_LAST_KERNEL_COLUMN_BITS, PASS_BITS),
        `O2R_ZERO_EXTEND(descriptor_i[`O2R_TILE_LAST_STEP], `O2R_TILE_LAST_STEP_BITS, PASS_BITS)
    };

    reg running_q, may_end_q, side_ready_q;
    reg [`O2R_LANES_BITS-1:0] busy_words_q;
    reg [FILL_BITS-1:0] promised_q, side_claimed_q;
    wire [LOOPS-1:0] ends;  // each loop is on its last pass

    wire is_setup = descriptor_i[`O2R_TILE_IS_SETUP];
    wire has_activations = activations_loaded_i >= descriptor_i[`O2R_TILE_AFTER_ACTIVATION];
    wire has_weights = weights_loaded_i >= descriptor_i[`O2R_TILE_AFTER_WEIGHT];
    wire gives_output = !descriptor_i[`O2R_TILE_KEEP_PARTIAL];
    wire needs_side = HAS_SIDE != 0 && gives_output && setup_o[`O2R_SETUP_SIDE_OP] != `O2R_JOIN_NONE;

    wire [`O2R_PLACE_BITS-1:0] lanes = `O2R_ZERO_EXTEND(output_lanes_o, `O2R_LANES_BITS, `O2R_PLACE_BITS);
    wire window_ends = step_o && window_last_o;
    wire [FILL_BITS-1:0] side_unclaimed = side_received_i[FILL_BITS-1:0] - side_claimed_q;
    wire [`O2R_LANES_BITS-1:0] last_word = (output_lanes_o - 1'b1) >> $clog2(REQUANT_LANES);

    wire requantizer_free = window_ends ? last_word == 0 : busy_words_q <= 1;
    wire has_room = promised_q - results_sent_i[FILL_BITS-1:0] <= FILL_LIMIT[FILL_BITS-1:0];
    wire side_ready = !needs_side || side_unclaimed >= TWO_WINDOWS[FILL_BITS-1:0] ||
        !window_ends && side_unclaimed >= lanes[FILL_BITS-1:0];

    assign window_last_o  = &ends[KERNEL_ROW:STEP];
    assign tile_last_o    = &ends;
    assign input_lanes_o  = ends[STEP] ? descriptor_i[`O2R_TILE_FINAL_STEP_LANES] : INPUT_LANES[`O2R_LANES_BITS-1:0];
    assign output_lanes_o = ends[BLOCK] ? descriptor_i[`O2R_TILE_FINAL_BLOCK_LANES] : descriptor_i[`O2R_TILE_BLOCK_LANES];
    assign step_o         = running_q && (!window_last_o || may_end_q);
    assign take_o         = setup_taken_o || step_o && tile_last_o;

    wire [LOOPS:0] inner_ends = {ends, 1'b1};

    genvar n;
    generate
        for (n = 0; n < LOOPS; n = n + 1) begin : loop
            wire [PASS_BITS-1:0] last_pass = last_passes[n*PASS_BITS+:PASS_BITS];
            reg [PASS_BITS-1:0] next_pass_q;
            reg ends_q;
            assign ends[n] = ends_q;
            always @(posedge clk_i)
                if (!running_q || step_o && &inner_ends[n:0]) begin
                    if (!running_q || ends_q) {next_pass_q, ends_q} <= {SECOND_PASS, last_pass == 0};
                    else {next_pass_q, ends_q} <= {next_pass_q + 1'b1, next_pass_q == last_pass};
                end
        end
    endgenerate

    reg [XY_BITS-1:0] x_jump, y_jump;
    always @*
        if (!ends[STEP]) {x_jump, y_jump} = {INPUT_LANES[XY_BITS-1:0], NO_JUMP};
        else if (!ends[KERNEL_COLUMN]) {x_jump, y_jump} = {descriptor_i[`O2R_TILE_X_KERNEL_COLUMN_JUMP], NO_JUMP};
        else if (!ends[KERNEL_ROW])
            {x_jump, y_jump} = {descriptor_i[`O2R_TILE_X_KERNEL_ROW_JUMP], descriptor_i[`O2R_TILE_Y_KERNEL_ROW_JUMP]};
        else if (!ends[BLOCK])
            {x_jump, y_jump} = {descriptor_i[`O2R_TILE_X_BLOCK_JUMP], descriptor_i[`O2R_TILE_Y_BLOCK_JUMP]};
        else if (!ends[COLUMN])
            {x_jump, y_jump} = {descriptor_i[`O2R_TILE_X_COLUMN_JUMP], descriptor_i[`O2R_TILE_Y_COLUMN_JUMP]};
        else {x_jump, y_jump} = {descriptor_i[`O2R_TILE_X_ROW_JUMP], descriptor_i[`O2R_TILE_Y_ROW_JUMP]};

    always @(posedge clk_i) begin
        if (step_o) begin
            x_o            <= x_o + x_jump;
            y_o            <= y_o + y_jump;
            weight_word_o  <= weight_word_o + 1'b1;
            window_first_o <= window_last_o;
        end
        if (window_ends && !setup_o[`O2R_SETUP_SHARED_SCALING])
            scaling_word_o <= scaling_word_o + `O2R_ZERO_EXTEND(last_word, `O2R_LANES_BITS, `O2R_TILE_SCALING_WORD_BITS) + 1'b1;
        if (!running_q || window_ends && ends[BLOCK]) begin
            weight_word_o  <= descriptor_i[`O2R_TILE_WEIGHT_WORD];
            scaling_word_o <= descriptor_i[`O2R_TILE_SCALING_WORD];
        end
        if (!running_q) {x_o, y_o, window_first_o} <= {descriptor_i[`O2R_TILE_X], descriptor_i[`O2R_TILE_Y], 1'b1};
    end

    always @(posedge clk_i) begin
        if (valid_i && !is_setup && has_activations && has_weights) running_q <= 1'b1;
        if (take_o) running_q <= 1'b0;
        setup_taken_o <= valid_i && is_setup && drained_i && !setup_taken_o;
        if (setup_taken_o) setup_o <= descriptor_i;

        if (window_ends) busy_words_q <= last_word;
        else if (busy_words_q != 0) busy_words_q <= busy_words_q - 1'b1;

        may_end_q    <= requantizer_free && has_room && side_ready;
        side_ready_q <= side_ready;
        if (window_ends && gives_output) promised_q <= promised_q + lanes[FILL_BITS-1:0];
        if (window_ends && needs_side) side_claimed_q <= side_claimed_q + lanes[FILL_BITS-1:0];

        if (step_o) activity_o <= `O2R_ACTIVITY_COMPUTE;
        else if (running_q) activity_o <= side_ready_q ? `O2R_ACTIVITY_STORE_WAIT : `O2R_ACTIVITY_ACTIVATION_WAIT;
        else if (valid_i && !is_setup && !has_activations) activity_o <= `O2R_ACTIVITY_ACTIVATION_WAIT;
        else if (valid_i && !is_setup && !has_weights) activity_o <= `O2R_ACTIVITY_WEIGHT_WAIT;
        else activity_o <= exhausted_i ? `O2R_ACTIVITY_STORE_WAIT : `O2R_ACTIVITY_CONTROL;

        if (clear_i) begin
            {running_q, setup_taken_o, busy_words_q, promised_q, side_claimed_q} <= 0;
            activity_o <= `O2R_ACTIVITY_CONTROL;
        end
    end

    `O2R_ASSERTIONS("o2r_window_walker", clear_i)
    `O2R_ASSERT(!running_q || valid_i, "a tile was withdrawn before its last step")
    `O2R_ASSERT(!step_o || input_lanes_o <= INPUT_LANES[`O2R_LANES_BITS-1:0], "a step has more lanes than the array")
    `O2R_ASSERT(!window_ends || `O2R_WITHIN(output_lanes_o, 1, OUTPUT_LANES[`O2R_LANES_BITS-1:0]),
                "a block has no lanes, or more than the array")
    `O2R_ASSERT(!window_ends || !needs_side || side_unclaimed >= lanes[FILL_BITS-1:0],
                "a window ended before its second operand had arrived")
    `O2R_ASSERT(side_unclaimed <= STREAM_ELEMENTS[FILL_BITS-1:0], "the second operand's buffer overflowed")

    wire unused = &{side_received_i, results_sent_i, lanes, inner_ends[LOOPS], ends[ROW]};
endmodule
