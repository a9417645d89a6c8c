// Turns sums into activations, REQUANT_LANES a clock: per-channel scaling, the second operand,
// the row unit, clamping and the table. It holds the RAMs that those read.
`include "o2r_widths.vh"

module o2r_output_stage #(
    parameter integer ACTIVATION_BITS = 16,
    parameter integer SUM_BITS        = 48,
    parameter integer REQUANT_LANES   = 8,
    parameter integer BUS_BITS        = 128,
    parameter integer NARROW_DSPS     = 0,
    parameter integer SCALING_WORDS   = 128,
    parameter integer LUT_SCALING     = 0,
    parameter integer STREAM_ELEMENTS = 1024,
    parameter integer HAS_SIDE        = 1,
    parameter integer HAS_TABLE       = 1,
    parameter integer HAS_ROWS        = 1,
    parameter integer PIXEL_LANES     = 1,
    parameter integer WIDE_LANES      = 0,  // of an 8-bit core: the first so many also work at 16 bits
    parameter integer RESULT_LANES    = REQUANT_LANES
) (
    input wire clk_i,
    input wire clear_i,

    input wire                                write_scaling_i,
    input wire                                write_table_i,
    input wire [         `O2R_PLACE_BITS-1:0] write_place_i,
    input wire [                BUS_BITS-1:0] write_data_i,
    input wire                                write_side_i,
    input wire [         `O2R_PLACE_BITS-1:0] side_place_i,
    input wire [BUS_BITS/ACTIVATION_BITS-1:0] side_mask_i,
    input wire [                BUS_BITS-1:0] side_data_i,

    input wire [   `O2R_FORMAT_COMPUTE_BITS-1:0] setup_i,
    input wire                                   setup_taken_i,
    input wire                                   word_valid_i,
    input wire                                   tile_ends_i,
    input wire [            `O2R_LANES_BITS-1:0] word_lanes_i,
    input wire [        `O2R_ROW_FACTS_BITS-1:0] row_facts_i,
    input wire [      $clog2(STREAM_ELEMENTS):0] place_i,
    input wire                                   settles_i,
    input wire [      $clog2(STREAM_ELEMENTS):0] side_lead_i,
    input wire [`O2R_TILE_SCALING_WORD_BITS-1:0] scaling_word_i,
    input wire [     REQUANT_LANES*SUM_BITS-1:0] totals_i,        // two clocks after the others

    output wire [        $clog2(STREAM_ELEMENTS):0] side_used_o,
    output wire                                     tile_done_o,
    output wire                                     result_valid_o,
    output wire [              `O2R_LANES_BITS-1:0] result_count_o,
    output wire [        $clog2(STREAM_ELEMENTS):0] place_o,
    output wire                                     settles_o,
    output wire [ RESULT_LANES*ACTIVATION_BITS-1:0] result_o,

    // The lanes whose results LOW or HIGH has just changed.
    output reg [REQUANT_LANES-1:0] below_o,
    output reg [REQUANT_LANES-1:0] above_o
);
    localparam integer BEAT_LANES = BUS_BITS / ACTIVATION_BITS;
    localparam integer ROW_LANES = WIDE_LANES != 0 ? WIDE_LANES : REQUANT_LANES;
    localparam integer PLACE_BITS = $clog2(STREAM_ELEMENTS);
    localparam integer SUM_STAGE = 2, JOINED_STAGE = `O2R_JOINED_STAGE, CLAMPED_STAGE = SUM_STAGE + 11;
    localparam integer LATENCY = CLAMPED_STAGE + (HAS_TABLE != 0 ? 5 : 0);
    localparam integer TAG_BITS = `O2R_LANES_BITS + PLACE_BITS + 2;
    localparam integer SCALING_BITS = REQUANT_LANES * `O2R_FORMAT_SCALING_BITS;
    localparam integer SLICES = (SCALING_BITS + BUS_BITS - 1) / BUS_BITS;
    localparam integer SLICE_BITS = $clog2(SLICES);
    localparam integer WORD_BITS = $clog2(SCALING_WORDS);
    localparam [`O2R_PLACE_BITS-1:0] SLICE_MASK = (1 << SLICE_BITS) - 1;

    `O2R_REQUIRE(`O2R_WITHIN(REQUANT_LANES, 2, BEAT_LANES), REQUANT_LANES_must_be_from_2_to_the_elements_of_a_beat)
    `O2R_REQUIRE(HAS_ROWS == 0 || ACTIVATION_BITS == 16 || WIDE_LANES != 0, the_row_unit_needs_lanes_of_16_bits)
    `O2R_REQUIRE(RESULT_LANES == (WIDE_LANES != 0 ? 2 * WIDE_LANES : REQUANT_LANES), RESULT_LANES_must_hold_a_word_of_either_width)
    `O2R_REQUIRE(`O2R_SETUP_SHIFT_AT == `O2R_SETUP_OFFSET_AT + `O2R_SETUP_OFFSET_BITS, SHIFT_must_follow_OFFSET)
    `O2R_REQUIRE(BUS_BITS >= 32, BUS_BITS_must_hold_two_knots)
    `O2R_REQUIRE(WORD_BITS <= `O2R_TILE_SCALING_WORD_BITS && SLICE_BITS + WORD_BITS <= `O2R_PLACE_BITS,
                 SCALING_WORDS_must_be_within_reach_of_SCALING_WORD_and_PLACE)

    wire [`O2R_PLACE_BITS-1:0] write_beat = write_place_i >> $clog2(BEAT_LANES);

    wire wide = WIDE_LANES != 0 && setup_i[`O2R_SETUP_WIDE_RESULTS];

    // The row unit may hold a word back at JOINED_STAGE, so each of these has a part before and one after.
    wire [JOINED_STAGE:0] early_valid, early_ending;
    wire [LATENCY:JOINED_STAGE] late_valid, ending;
    wire [LATENCY:0] valid = {late_valid, early_valid[JOINED_STAGE-1:0]};
    wire [TAG_BITS-1:0] early_tag, late_tag;
    wire [`O2R_LANES_BITS-1:0] clamped_lanes;
    wire goes_on, ends_tile;

    o2r_valid_delay #(JOINED_STAGE) word_valid (
        .clk_i  (clk_i),
        .clear_i(clear_i),
        .valid_i(word_valid_i),
        .valid_o(early_valid)
    );
    o2r_valid_delay #(JOINED_STAGE) tile_end (
        .clk_i  (clk_i),
        .clear_i(clear_i),
        .valid_i(tile_ends_i),
        .valid_o(early_ending)
    );
    o2r_delay #(TAG_BITS, JOINED_STAGE) tag_to_join (
        .clk_i (clk_i),
        .data_i({settles_i, place_i, word_lanes_i}),
        .data_o(early_tag)
    );
    o2r_valid_delay #(LATENCY - JOINED_STAGE) joined_valid (
        .clk_i  (clk_i),
        .clear_i(clear_i),
        .valid_i(goes_on),
        .valid_o(late_valid)
    );
    o2r_valid_delay #(LATENCY - JOINED_STAGE) joined_tile_end (
        .clk_i  (clk_i),
        .clear_i(clear_i),
        .valid_i(ends_tile),
        .valid_o(ending)
    );
    o2r_delay #(`O2R_LANES_BITS, CLAMPED_STAGE - JOINED_STAGE) lanes_to_clamp (
        .clk_i (clk_i),
        .data_i(late_tag[0+:`O2R_LANES_BITS]),
        .data_o(clamped_lanes)
    );
    o2r_delay #(`O2R_LANES_BITS, LATENCY - CLAMPED_STAGE) lanes_to_result (
        .clk_i (clk_i),
        .data_i(clamped_lanes << wide),
        .data_o(result_count_o)
    );
    o2r_delay #(PLACE_BITS + 2, LATENCY - JOINED_STAGE) place_to_result (
        .clk_i (clk_i),
        .data_i(late_tag[TAG_BITS-1:`O2R_LANES_BITS]),
        .data_o({settles_o, place_o})
    );
    assign result_valid_o = valid[LATENCY];
    assign tile_done_o    = ending[LATENCY];

    wire [REQUANT_LANES-1:0] below, above;
    wire [REQUANT_LANES-1:0] in_use = valid[CLAMPED_STAGE] ? ~({REQUANT_LANES{1'b1}} << clamped_lanes) : 0;
    always @(posedge clk_i) {below_o, above_o} <= {below & in_use, above & in_use};

    wire [SLICES*BUS_BITS-1:0] scaling;
    reg  [   SCALING_BITS-1:0] scaling_q;
    wire [       BUS_BITS-1:0] side;

    always @(posedge clk_i) if (valid[1]) scaling_q <= scaling[SCALING_BITS-1:0];

    wire [ROW_LANES*`O2R_ROW_VALUE_BITS-1:0] joined;
    wire [ROW_LANES*`O2R_ROW_PRODUCT_BITS-1:0] detoured;
    wire [`O2R_FORMAT_COMPUTE_BITS-1:0] lane_setup;
    wire detour;
    wire [REQUANT_LANES*ACTIVATION_BITS-1:0] results;

    genvar n;
    generate
        for (n = 0; n < SLICES; n = n + 1) begin : slice
            o2r_ram #(
                .WIDTH(BUS_BITS),
                .DEPTH(SCALING_WORDS),
                .LUTS (LUT_SCALING)
            ) ram (
                .clk_i          (clk_i),
                .write_i        (write_scaling_i && (write_beat & SLICE_MASK) == n),
                .write_address_i(write_beat[SLICE_BITS+:WORD_BITS]),
                .write_data_i   (write_data_i),
                .read_i         (valid[0]),
                .read_address_i (scaling_word_i[WORD_BITS-1:0]),
                .read_data_o    (scaling[n*BUS_BITS+:BUS_BITS])
            );
        end

        if (HAS_SIDE != 0) begin : with_side
            wire read = word_valid_i && setup_i[`O2R_SETUP_SIDE_OP] != `O2R_JOIN_NONE;
            wire [PLACE_BITS:0] place = place_i + side_lead_i;
            wire [`O2R_PLACE_BITS-1:0] lanes = `O2R_ZERO_EXTEND(word_lanes_i, `O2R_LANES_BITS, `O2R_PLACE_BITS) << wide;
            reg [PLACE_BITS:0] used_q;

            always @(posedge clk_i)
                if (clear_i) used_q <= 0;
                else if (read && settles_i) used_q <= place + lanes[PLACE_BITS:0];
            assign side_used_o = used_q;

            o2r_element_ram #(
                .WIDTH      (ACTIVATION_BITS),
                .LANES      (BEAT_LANES),
                .WRITE_LANES(BEAT_LANES),
                .ELEMENTS   (STREAM_ELEMENTS),
                .TAPS       (1)
            ) operands (
                .clk_i          (clk_i),
                .clear_i        (clear_i),
                .write_i        (write_side_i),
                .write_address_i(side_place_i[PLACE_BITS-1:0]),
                .write_mask_i   (side_mask_i),
                .write_data_i   (side_data_i),
                .read_i         (read),
                .read_address_i (place[PLACE_BITS-1:0]),
                .tap_rows_i     ({{($clog2(STREAM_ELEMENTS / BEAT_LANES) - 1) {1'b0}}, 1'b1}),
                .read_data_o    (side)
            );
            wire unused_lanes = &lanes;
        end else begin : without_side
            assign {side, side_used_o} = 0;
        end

        if (HAS_ROWS != 0) begin : with_rows
            localparam integer AFTER_SHIFT = `O2R_SETUP_SHIFT_AT + `O2R_SETUP_SHIFT_BITS;

            assign lane_setup[`O2R_SETUP_OFFSET_AT-1:0] = setup_i[`O2R_SETUP_OFFSET_AT-1:0];
            assign lane_setup[`O2R_FORMAT_COMPUTE_BITS-1:AFTER_SHIFT] = setup_i[`O2R_FORMAT_COMPUTE_BITS-1:AFTER_SHIFT];

            o2r_row_unit #(
                .LANES      (ROW_LANES),
                .PIXEL_LANES(PIXEL_LANES),
                .NARROW_DSPS(NARROW_DSPS),
                .TAG_BITS   (TAG_BITS)
            ) rows (
                .clk_i        (clk_i),
                .clear_i      (clear_i),
                .setup_taken_i(setup_taken_i),
                .setup_i      (setup_i),
                .valid_i      (early_valid),
                .ending_i     (early_ending),
                .lanes_i      (word_lanes_i),
                .facts_i      (row_facts_i),
                .masks_i      (side[ROW_LANES*16-1:0]),
                .values_i     (joined),
                .tag_i        (early_tag),
                .detour_o     (detour),
                .valid_o      (goes_on),
                .ending_o     (ends_tile),
                .tag_o        (late_tag),
                .products_o   (detoured),
                .offset_o     (lane_setup[`O2R_SETUP_OFFSET]),
                .shift_o      (lane_setup[`O2R_SETUP_SHIFT])
            );
        end else begin : without_rows
            assign {goes_on, ends_tile, late_tag} = {early_valid[JOINED_STAGE], early_ending[JOINED_STAGE], early_tag};
            assign {lane_setup, detour} = {setup_i, 1'b0};
            assign detoured = 0;
            wire unused_rows = &{setup_taken_i, row_facts_i, joined, early_ending};
        end

        for (n = 0; n < REQUANT_LANES; n = n + 1) begin : lane
            localparam integer BITS = n < WIDE_LANES ? 16 : ACTIVATION_BITS;
            wire [ACTIVATION_BITS-1:0] own_side = side[n*ACTIVATION_BITS+:ACTIVATION_BITS];
            wire [BITS-1:0] operand, result;
            wire [`O2R_ROW_VALUE_BITS-1:0] value;

            assign results[n*ACTIVATION_BITS+:ACTIVATION_BITS] = result[ACTIVATION_BITS-1:0];
            if (n < WIDE_LANES) begin : either_width
                assign operand = wide ? side[n*BITS+:BITS] : `O2R_SIGN_EXTEND(own_side, ACTIVATION_BITS, BITS);
            end else begin : one_width
                assign operand = own_side;
            end
            if (n < ROW_LANES) begin : with_detour
                assign joined[n*`O2R_ROW_VALUE_BITS+:`O2R_ROW_VALUE_BITS] = value;
            end else begin : without_detour
                wire unused_value = &value;
            end

            o2r_output_lane #(
                .ACTIVATION_BITS(BITS),
                .HAS_NARROW     (n < WIDE_LANES ? 1 : 0),
                .SUM_BITS       (SUM_BITS),
                .NARROW_DSPS    (NARROW_DSPS),
                .HAS_SIDE       (HAS_SIDE),
                .HAS_ROWS       (HAS_ROWS),
                .HAS_TABLE      (HAS_TABLE)
            ) arithmetic (
                .clk_i        (clk_i),
                .write_table_i(write_table_i),
                .write_pair_i (write_beat[9:0]),
                .write_knots_i(write_data_i[31:0]),
                .setup_i      (lane_setup),
                .valid_i      (valid[LATENCY-1:SUM_STAGE]),
                .sum_i        (totals_i[n*SUM_BITS+:SUM_BITS]),
                .scaling_i    (scaling_q[n*`O2R_FORMAT_SCALING_BITS+:`O2R_FORMAT_SCALING_BITS]),
                .side_i       (operand),
                .joined_o     (value),
                .detour_i     (n < ROW_LANES && detour),
                .detoured_i   (detoured[n%ROW_LANES*`O2R_ROW_PRODUCT_BITS+:`O2R_ROW_PRODUCT_BITS]),
                .result_o     (result),
                .below_o      (below[n]),
                .above_o      (above[n])
            );
        end

        if (WIDE_LANES != 0) begin : with_wide
            wire [WIDE_LANES*16-1:0] wide_results;
            for (n = 0; n < WIDE_LANES; n = n + 1) begin : of_lane
                assign wide_results[n*16+:16] = lane[n].result;
            end
            for (n = 0; n < RESULT_LANES; n = n + 1) begin : of_byte
                assign result_o[n*8+:8] = wide || n >= REQUANT_LANES ? wide_results[n*8+:8] : results[n%REQUANT_LANES*8+:8];
            end
        end else begin : without_wide
            assign result_o = results;
        end
    endgenerate

    `O2R_ASSERTIONS("o2r_output_stage", clear_i)
    `O2R_ASSERT(!word_valid_i || `O2R_WITHIN(word_lanes_i, 1, REQUANT_LANES[`O2R_LANES_BITS-1:0]),
                "a word has no lanes, or more than the requantizer")

    wire unused = &{side_lead_i, write_side_i, side_place_i, side_mask_i, side_data_i, scaling_word_i, scaling, side, ending};
endmodule
