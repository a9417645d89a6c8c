// Holds input tiles, and gives each step its activations six clocks later: padding where the
// window leaves the tile, and zero in the lanes past the end of a run. A further tap is wholly inside
// or outside, so it comes as it was stored, and the array puts the padding in its place.
//
// The first WIDE_LANES lanes of the first tap have an upper byte too. Under WIDE_INPUT each of them takes
// two of the buffer's bytes, and otherwise that byte is its sign.
`include "o2r_widths.vh"

module o2r_activation_buffer #(
    parameter integer ACTIVATION_BITS = 16,
    parameter integer LANES           = 16,
    parameter integer TAPS            = 3,
    parameter integer BUS_BITS        = 128,
    parameter integer ELEMENTS        = 65536,
    parameter integer ULTRA           = 0,
    parameter integer WIDE_LANES      = 0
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

    output reg  [TAPS*LANES*ACTIVATION_BITS-1:0] taps_o,
    output wire [                      TAPS-1:0] padded_taps_o,  // never the first
    output wire [ `O2R_MAX(WIDE_LANES, 1)*8-1:0] upper_bytes_o
);
    localparam integer WIDTH = ACTIVATION_BITS;
    localparam integer BEAT_LANES = BUS_BITS / WIDTH;
    localparam integer RAM_LANES = BEAT_LANES > LANES ? BEAT_LANES : LANES;
    localparam integer ADDRESS_BITS = $clog2(ELEMENTS);
    localparam integer LANE_BITS = $clog2(LANES);
    localparam integer RAM_LANE_BITS = $clog2(RAM_LANES);
    localparam integer ROW_BITS = ADDRESS_BITS - RAM_LANE_BITS;
    localparam integer SIGN = `O2R_COORDINATE_BITS - 1;
    localparam [LANES-1:0] ALL = {LANES{1'b1}};

    `O2R_REQUIRE(ACTIVATION_BITS == 8 || ACTIVATION_BITS == 16, ACTIVATION_BITS_must_be_8_or_16)
    `O2R_REQUIRE(`O2R_POWER_OF_TWO(LANES) && LANES >= 2, LANES_must_be_a_power_of_two_from_2)
    `O2R_REQUIRE(WIDE_LANES == 0 || WIDTH == 8 && 2 * WIDE_LANES <= LANES, WIDE_LANES_need_two_lanes_of_8_bits_each)
    `O2R_REQUIRE(TAPS == 1 || BEAT_LANES <= LANES, several_taps_need_LANES_to_hold_a_beat)
    `O2R_REQUIRE(ADDRESS_BITS <= `O2R_TILE_BASE_BITS && ADDRESS_BITS <= `O2R_PLACE_BITS && ADDRESS_BITS < SIGN,
                 ELEMENTS_must_be_within_reach_of_BASE_PLACE_and_X)
    `O2R_REQUIRE(`O2R_TILE_X_LIMIT_BITS == `O2R_COORDINATE_BITS && `O2R_TILE_Y_LIMIT_BITS == `O2R_COORDINATE_BITS &&
                 `O2R_SETUP_TAP_STRIDE_BITS == `O2R_COORDINATE_BITS,
                 the_LIMIT_fields_and_TAP_STRIDE_must_be_as_wide_as_X)
    `O2R_REQUIRE(WIDTH <= `O2R_SETUP_PAD_VALUE_BITS, PAD_VALUE_must_hold_an_activation)

    wire [SIGN:0] tap_stride = setup_i[`O2R_SETUP_TAP_STRIDE];
    wire [WIDTH-1:0] pad = setup_i[`O2R_SETUP_PAD_VALUE_AT+:WIDTH];
    wire [ROW_BITS-1:0] tap_rows = TAPS > 1 ? tap_stride[RAM_LANE_BITS+:ROW_BITS] : 1;

    reg step_q, row_inside_q;
    reg [ADDRESS_BITS-1:0] address_q;
    reg [SIGN:0] x_q;
    reg [SIGN+1:0] to_limit_q;
    reg [`O2R_LANES_BITS-1:0] lanes_q;

    // A negative coordinate, read as unsigned, is past any limit.
    always @(posedge clk_i) begin
        step_q       <= step_i;
        address_q    <= tile_i[`O2R_TILE_BASE_AT+:ADDRESS_BITS] + y_i[ADDRESS_BITS-1:0] + x_i[ADDRESS_BITS-1:0];
        row_inside_q <= y_i < tile_i[`O2R_TILE_Y_LIMIT];
        to_limit_q   <= {1'b0, tile_i[`O2R_TILE_X_LIMIT]} - {x_i[SIGN], x_i};
        x_q          <= x_i;
        lanes_q      <= lanes_i;
    end

    wire [TAPS*RAM_LANES*WIDTH-1:0] data;

    o2r_element_ram #(
        .WIDTH      (WIDTH),
        .LANES      (RAM_LANES),
        .WRITE_LANES(BEAT_LANES),
        .ELEMENTS   (ELEMENTS),
        .TAPS       (TAPS),
        .ULTRA      (ULTRA)
    ) elements (
        .clk_i          (clk_i),
        .clear_i        (clear_i),
        .write_i        (write_i),
        .write_address_i(write_place_i[ADDRESS_BITS-1:0]),
        .write_mask_i   (write_mask_i),
        .write_data_i   (write_data_i),
        .read_i         (step_q),
        .read_address_i (address_q),
        .tap_rows_i     (tap_rows),
        .read_data_o    (data)
    );

    wire [LANES-1:0] from_start =
        !x_q[SIGN] ? ALL : &x_q[SIGN:LANE_BITS] ? ~(ALL >> x_q[LANE_BITS-1:0]) : 0;
    wire [LANES-1:0] before_limit =
        to_limit_q[SIGN+1] ? 0 : |to_limit_q[SIGN:LANE_BITS] ? ALL : ~(ALL << to_limit_q[LANE_BITS-1:0]);
    wire [LANES-1:0] early_in_tile, early_past_run;
    wire wide = setup_i[`O2R_SETUP_WIDE_INPUT];

    o2r_delay #(2 * LANES, 3) masks (
        .clk_i (clk_i),
        .data_i({row_inside_q ? from_start & before_limit : {LANES{1'b0}}, ALL << lanes_q}),
        .data_o({early_in_tile, early_past_run})
    );

    assign padded_taps_o[0] = 0;

    genvar n, tap;
    generate
        for (n = 0; n < LANES; n = n + 1) begin : lane
            localparam integer WIDE_AT = n < WIDE_LANES ? 2 * n : n;
            wire takes_two = n < WIDE_LANES && wide;
            wire [WIDTH-1:0] element = takes_two ? data[WIDE_AT*WIDTH+:WIDTH] : data[n*WIDTH+:WIDTH];
            reg in_tile_q, past_run_q;

            always @(posedge clk_i) begin
                in_tile_q              <= takes_two ? early_in_tile[WIDE_AT] : early_in_tile[n];
                past_run_q             <= takes_two ? early_past_run[WIDE_AT] : early_past_run[n];
                taps_o[n*WIDTH+:WIDTH] <= past_run_q ? 0 : in_tile_q ? element : pad;
            end

            if (n < WIDE_LANES) begin : upper
                wire [7:0] stored = wide ? data[(WIDE_AT+1)*8+:8] : {8{data[n*8+7]}};
                reg  [7:0] byte_q;
                always @(posedge clk_i) byte_q <= past_run_q ? 0 : in_tile_q ? stored : setup_i[`O2R_SETUP_PAD_VALUE_AT+8+:8];
                assign upper_bytes_o[n*8+:8] = byte_q;
            end
        end
        if (WIDE_LANES == 0) begin : without_wide
            assign upper_bytes_o = 0;
        end

        for (tap = 1; tap < TAPS; tap = tap + 1) begin : further
            localparam integer AT = tap * LANES * WIDTH;
            wire [SIGN+1:0] distance = {1'b0, tap_stride} << (tap - 1);
            wire [SIGN+1:0] x = {x_q[SIGN], x_q} + distance;

            o2r_delay #(1, 5) mask (
                .clk_i (clk_i),
                .data_i(!row_inside_q || x[SIGN+1] || $signed(to_limit_q) <= $signed(distance)),
                .data_o(padded_taps_o[tap])
            );
            always @(posedge clk_i) taps_o[AT+:LANES*WIDTH] <= data[AT+:LANES*WIDTH];
            wire unused_x = &x;
        end
    endgenerate

    wire unused = &{write_place_i, setup_i, tile_i, tap_stride, data};
endmodule
