// All that one pixel of a group has to itself: a copy of the activation buffer, a vector unit and
// an array. A step's activations come six clocks after step_i, and the signals named taps_* with them.
`include "o2r_widths.vh"

module o2r_pixel_lane #(
    parameter integer ACTIVATION_BITS     = 16,
    parameter integer INPUT_LANES         = 16,
    parameter integer OUTPUT_LANES        = 16,
    parameter integer PAIRED              = 0,
    parameter integer DSP_PRODUCTS        = 1,
    parameter integer DEPTHWISE_TAPS      = 3,
    parameter integer BUS_BITS            = 128,
    parameter integer ACTIVATION_ELEMENTS = 65536,
    parameter integer ULTRA               = 0,
    parameter integer UNITS               = 127
) (
    input wire clk_i,
    input wire clear_i,

    input wire                                write_i,
    input wire [         `O2R_PLACE_BITS-1:0] write_place_i,
    input wire [BUS_BITS/ACTIVATION_BITS-1:0] write_mask_i,
    input wire [                BUS_BITS-1:0] write_data_i,

    input wire [`O2R_FORMAT_COMPUTE_BITS-1:0] setup_i,
    input wire [`O2R_FORMAT_COMPUTE_BITS-1:0] tile_i,
    input wire                                step_i,
    input wire [    `O2R_COORDINATE_BITS-1:0] x_i,
    input wire [    `O2R_COORDINATE_BITS-1:0] y_i,
    input wire [         `O2R_LANES_BITS-1:0] lanes_i,

    input wire                            taps_step_i,
    input wire                            taps_first_i,
    input wire                            taps_last_i,
    input wire [`O2R_TAP_WEIGHT_BITS-1:0] taps_weight_i,

    input wire [INPUT_LANES*OUTPUT_LANES*ACTIVATION_BITS-1:0] weights_i,

    output wire [OUTPUT_LANES*64-1:0] sums_o,
    output wire [               63:0] excess_o  // what every sum has too much
);
    function integer has(input integer unit);
        has = (UNITS & unit) != 0 ? 1 : 0;
    endfunction

    localparam integer TAPS = has(`O2R_UNIT_DEPTHWISE) != 0 ? DEPTHWISE_TAPS : 1;
    // A row of the buffer holds at least a beat, and the fast array has a column for each of its elements.
    localparam integer TAP_LANES =
        has(`O2R_UNIT_DEPTHWISE | `O2R_UNIT_WIDE) != 0 && DSP_PRODUCTS == 2 ? `O2R_MAX(INPUT_LANES, BUS_BITS / ACTIVATION_BITS) : INPUT_LANES;
    localparam integer WIDE_LANES = has(`O2R_UNIT_WIDE) * INPUT_LANES;
    localparam integer VALUE_BITS = WIDE_LANES != 0 ? 16 : ACTIVATION_BITS;

    `O2R_REQUIRE(DSP_PRODUCTS == 1 || DSP_PRODUCTS == 2 && PAIRED == 0, DSP_PRODUCTS_must_be_1_or_without_PAIRED_2)
    `O2R_REQUIRE(has(`O2R_UNIT_INDEX) <= has(`O2R_UNIT_EXTREMUM) && has(`O2R_UNIT_EXTREMUM) <= has(`O2R_UNIT_VECTOR),
                 UNITS_must_have_extremum_for_index_and_vector_for_extremum)

    `O2R_REQUIRE(WIDE_LANES == 0 || DSP_PRODUCTS == 2 && has(`O2R_UNIT_VECTOR) != 0, wide_needs_vector_and_DSP_PRODUCTS_of_2)

    wire [TAPS*TAP_LANES*ACTIVATION_BITS-1:0] taps;
    wire [TAPS-1:0] padded_taps;
    wire [ACTIVATION_BITS-1:0] pad = setup_i[`O2R_SETUP_PAD_VALUE_AT+:ACTIVATION_BITS];
    wire [`O2R_MAX(WIDE_LANES, 1)*8-1:0] upper_bytes;
    wire [INPUT_LANES*VALUE_BITS-1:0] inputs;  // the first tap's first lanes, whole
    wire [INPUT_LANES*(VALUE_BITS+1)-1:0] values;
    wire [`O2R_TAP_WEIGHT_BITS-1:0] weight;

    // A setup settles several clocks before its first step arrives, so it is decoded into registers.
    reg by_lane_q, depthwise_q;
    always @(posedge clk_i) begin
        by_lane_q   <= setup_i[`O2R_SETUP_MODE] != `O2R_MODE_DENSE;
        depthwise_q <= setup_i[`O2R_SETUP_MODE] == `O2R_MODE_DEPTHWISE;
    end

    o2r_activation_buffer #(
        .ACTIVATION_BITS(ACTIVATION_BITS),
        .LANES          (TAP_LANES),
        .TAPS           (TAPS),
        .BUS_BITS       (BUS_BITS),
        .ELEMENTS       (ACTIVATION_ELEMENTS),
        .ULTRA          (ULTRA),
        .WIDE_LANES     (WIDE_LANES)
    ) activations (
        .clk_i        (clk_i),
        .clear_i      (clear_i),
        .write_i      (write_i),
        .write_place_i(write_place_i),
        .write_mask_i (write_mask_i),
        .write_data_i (write_data_i),
        .setup_i      (setup_i),
        .tile_i       (tile_i),
        .step_i       (step_i),
        .x_i          (x_i),
        .y_i          (y_i),
        .lanes_i      (lanes_i),
        .taps_o       (taps),
        .padded_taps_o(padded_taps),
        .upper_bytes_o(upper_bytes)
    );

    // A depthwise layer's first tap reaches the fast array through the vector unit, which saves a multiplexer.
    wire passes_tap = DSP_PRODUCTS == 2 && depthwise_q;

    genvar n;
    generate
        if (WIDE_LANES != 0) begin : with_wide
            for (n = 0; n < INPUT_LANES; n = n + 1) begin : lane
                assign inputs[n*16+:16] = {upper_bytes[n*8+:8], taps[n*8+:8]};
            end
        end else begin : without_wide
            assign inputs = taps[0+:INPUT_LANES*ACTIVATION_BITS];
            wire unused = &upper_bytes;
        end

        if (has(`O2R_UNIT_VECTOR) != 0) begin : with_vector
            o2r_vector_unit #(
                .WIDTH       (VALUE_BITS),
                .LANES       (INPUT_LANES),
                .HAS_EXTREMUM(has(`O2R_UNIT_EXTREMUM)),
                .HAS_INDEX   (has(`O2R_UNIT_INDEX)),
                .INDEX_BITS  (ACTIVATION_BITS == 8 ? 8 : 15)
            ) vector_unit (
                .clk_i         (clk_i),
                .setup_i       (setup_i),
                .active_i      (by_lane_q && !depthwise_q || passes_tap),
                .step_i        (taps_step_i),
                .window_first_i(taps_first_i),
                .window_last_i (taps_last_i),
                .weight_i      (passes_tap ? {`O2R_TAP_WEIGHT_BITS{1'b0}} : taps_weight_i),
                .elements_i    (inputs),
                .values_o      (values),
                .weight_o      (weight)
            );
        end else begin : without_vector
            assign {values, weight} = 0;
            wire unused = &{taps_step_i, taps_first_i, taps_last_i, taps_weight_i, passes_tap, inputs};
        end

        if (DSP_PRODUCTS == 2) begin : fast
            o2r_fast_array #(
                .WIDTH        (ACTIVATION_BITS),
                .INPUT_BITS   (VALUE_BITS),
                .INPUT_LANES  (INPUT_LANES),
                .OUTPUT_LANES (OUTPUT_LANES),
                .TAPS         (TAPS),
                .TAP_LANES    (TAP_LANES),
                .HAS_DEPTHWISE(has(`O2R_UNIT_DEPTHWISE)),
                .HAS_VECTOR   (has(`O2R_UNIT_VECTOR))
            ) array (
                .clk_i      (clk_i),
                .by_lane_i  (by_lane_q),
                .depthwise_i(depthwise_q),
                .inputs_i   (inputs),
                .taps_i     (taps),
                .padded_i   (padded_taps),
                .pad_i      (pad),
                .weights_i  (weights_i),
                .values_i   (values),
                .weight_i   (weight),
                .sums_o     (sums_o),
                .excess_o   (excess_o)
            );
        end else begin : plain
            assign excess_o = 0;
            o2r_mac_array #(
                .WIDTH        (ACTIVATION_BITS),
                .INPUT_LANES  (INPUT_LANES),
                .OUTPUT_LANES (OUTPUT_LANES),
                .PAIRED       (PAIRED),
                .TAPS         (TAPS),
                .HAS_DEPTHWISE(has(`O2R_UNIT_DEPTHWISE)),
                .HAS_VECTOR   (has(`O2R_UNIT_VECTOR))
            ) array (
                .clk_i      (clk_i),
                .by_lane_i  (by_lane_q),
                .depthwise_i(depthwise_q),
                .taps_i     (taps),
                .padded_i   (padded_taps),
                .pad_i      (pad),
                .weights_i  (weights_i),
                .values_i   (values),
                .weight_i   (weight),
                .sums_o     (sums_o)
            );
        end
    endgenerate
endmodule
