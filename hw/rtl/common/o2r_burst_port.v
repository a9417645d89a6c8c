// One AXI address channel. It checks each burst against its region, issues it a clock later, and
// then tells for each of its data beats which lanes count and where they belong on chip.
`include "o2r_checks.vh"

module o2r_burst_port #(
    parameter integer ACTIVATION_BITS = 16,
    parameter integer BUS_BITS        = 128,
    parameter integer ADDRESS_BITS    = 32,
    parameter integer BURST_BEATS     = 16,
    parameter integer OUTSTANDING     = 16,
    parameter integer OFFSET_BITS     = 31,
    parameter integer PLACE_BITS      = 20,
    parameter integer COUNT_BITS      = 12,
    parameter integer TAG_BITS        = 1
) (
    input wire clk_i,
    input wire clear_i,
    input wire hold_i,   // issue nothing more for now

    input  wire                   valid_i,
    output wire                   ready_o,
    input  wire [OFFSET_BITS-1:0] address_i,
    input  wire [ COUNT_BITS-1:0] count_i,
    input  wire [ PLACE_BITS-1:0] place_i,
    input  wire [   TAG_BITS-1:0] tag_i,

    // The burst that is next to be checked, and the region that its tag selects.
    output reg  [     TAG_BITS-1:0] pending_tag_o,
    input  wire [ADDRESS_BITS-1:12] base_i,
    input  wire [             31:0] limit_bytes_i,

    output wire                issue_o,
    output wire [TAG_BITS-1:0] issue_tag_o,
    output reg                 out_of_range_o,

    output reg                     axi_valid_o,
    input  wire                    axi_ready_i,
    output reg  [ADDRESS_BITS-1:0] axi_address_o,
    output reg  [             7:0] axi_length_o,

    output wire                                beat_valid_o,
    input  wire                                beat_taken_i,
    output wire [BUS_BITS/ACTIVATION_BITS-1:0] beat_mask_o,
    output wire [              PLACE_BITS-1:0] beat_place_o,      // of lane 0
    output wire [              PLACE_BITS-1:0] beat_end_place_o,  // after the last lane that counts
    output wire                                beat_last_o,
    output wire [                TAG_BITS-1:0] beat_tag_o
);
    localparam integer LANES = BUS_BITS / ACTIVATION_BITS;
    localparam integer LANE_BITS = $clog2(LANES);
    localparam integer BEAT_BITS = $clog2(BURST_BEATS);
    localparam integer BURST_BITS = LANE_BITS + BEAT_BITS;
    localparam integer SIZE_BITS = $clog2(ACTIVATION_BITS / 8);
    localparam integer LANDING_BITS = TAG_BITS + PLACE_BITS + 2 * LANE_BITS + BEAT_BITS;

    `O2R_REQUIRE(`O2R_POWER_OF_TWO(ACTIVATION_BITS) && ACTIVATION_BITS >= 8,
                 ACTIVATION_BITS_must_be_a_power_of_two_from_8)
    `O2R_REQUIRE(`O2R_POWER_OF_TWO(BUS_BITS) && LANES >= 2, BUS_BITS_must_be_a_power_of_two_that_holds_two_elements)
    `O2R_REQUIRE(`O2R_POWER_OF_TWO(BURST_BEATS) && `O2R_WITHIN(BURST_BEATS, 2, 128),
                 BURST_BEATS_must_be_a_power_of_two_from_2_to_128)
    `O2R_REQUIRE(BURST_BEATS * BUS_BITS / 8 <= 4096, a_burst_must_fit_in_4_KiB)
    `O2R_REQUIRE(`O2R_WITHIN(ADDRESS_BITS, 13, 64), ADDRESS_BITS_must_be_from_13_to_64)
    `O2R_REQUIRE(`O2R_WITHIN(OFFSET_BITS, BURST_BITS + 1, 31),
                 OFFSET_BITS_must_span_more_than_a_burst_and_be_at_most_31)
    `O2R_REQUIRE(PLACE_BITS > BURST_BITS && COUNT_BITS > BURST_BITS, PLACE_BITS_and_COUNT_BITS_must_hold_a_burst)
    `O2R_REQUIRE(TAG_BITS > 0, TAG_BITS_must_be_positive)

    reg pending_q, checked_q, in_range_q;
    reg [OFFSET_BITS-1:0] address_q;
    reg [BURST_BITS-1:0] final_q;  // the low bits of the last element's address
    reg [PLACE_BITS-1:0] place_q;
    reg [LANDING_BITS-1:0] landing_q;  // what the checked burst's beats need to know

    wire full;
    wire [BEAT_BITS-1:0] length = final_q[LANE_BITS+:BEAT_BITS] - address_q[LANE_BITS+:BEAT_BITS];
    wire [63:0] offset = {{(64 - OFFSET_BITS) {1'b0}}, address_q[OFFSET_BITS-1:LANE_BITS], {LANE_BITS{1'b0}}} << SIZE_BITS;
    wire [PLACE_BITS-1:0] place_of_lane_0 =
        place_q - {{(PLACE_BITS - LANE_BITS) {1'b0}}, address_q[LANE_BITS-1:0]};
    wire [31:0] last_element = {{(32 - OFFSET_BITS) {1'b0}}, address_q[OFFSET_BITS-1:BURST_BITS], final_q};
    wire wraps = final_q < address_q[BURST_BITS-1:0];  // as a damaged descriptor's run of no elements does
    wire may_check = !checked_q && (!axi_valid_o || axi_ready_i);

    assign ready_o     = !pending_q;
    assign issue_o     = checked_q && in_range_q && !hold_i && !full;
    assign issue_tag_o = landing_q[LANDING_BITS-1-:TAG_BITS];

    always @(posedge clk_i) begin
        if (ready_o) begin
            pending_q     <= valid_i;
            address_q     <= address_i;
            final_q       <= address_i[BURST_BITS-1:0] + count_i[BURST_BITS-1:0] - 1'b1;
            place_q       <= place_i;
            pending_tag_o <= tag_i;
        end
        if (pending_q && may_check) begin
            {pending_q, checked_q} <= 2'b01;
            in_range_q    <= last_element < limit_bytes_i >> SIZE_BITS && !wraps;
            axi_address_o <= {base_i + offset[ADDRESS_BITS-1:12], offset[11:0]};
            axi_length_o  <= {{(8 - BEAT_BITS) {1'b0}}, length};
            landing_q     <= {pending_tag_o, place_of_lane_0, address_q[LANE_BITS-1:0], final_q[LANE_BITS-1:0], length};
        end
        out_of_range_o <= checked_q && !in_range_q;
        if (axi_ready_i) axi_valid_o <= 1'b0;
        if (issue_o) {checked_q, axi_valid_o} <= 2'b01;
        if (clear_i) {pending_q, checked_q, out_of_range_o, axi_valid_o, axi_address_o, axi_length_o} <= 0;
    end

    wire [PLACE_BITS-1:0] first_place;
    wire [LANE_BITS-1:0] first_lane, last_lane;
    wire [BEAT_BITS-1:0] last_beat;
    reg  [BEAT_BITS-1:0] beat_q;

    o2r_fifo #(
        .WIDTH(LANDING_BITS),
        .DEPTH(OUTSTANDING)
    ) issued (
        .clk_i  (clk_i),
        .clear_i(clear_i),
        .push_i (issue_o),
        .data_i (landing_q),
        .full_o (full),
        .pop_i  (beat_taken_i && beat_last_o),
        .valid_o(beat_valid_o),
        .data_o ({beat_tag_o, first_place, first_lane, last_lane, last_beat})
    );

    wire [LANE_BITS-1:0] low_lane = beat_q == 0 ? first_lane : {LANE_BITS{1'b0}};
    wire [LANE_BITS-1:0] high_lane = beat_last_o ? last_lane : {LANE_BITS{1'b1}};

    assign beat_last_o      = beat_q == last_beat;
    assign beat_mask_o      = {LANES{1'b1}} << low_lane & {LANES{1'b1}} >> ~high_lane;
    assign beat_place_o     = first_place + {{(PLACE_BITS - BURST_BITS) {1'b0}}, beat_q, {LANE_BITS{1'b0}}};
    assign beat_end_place_o = first_place + {{(PLACE_BITS - BURST_BITS) {1'b0}}, beat_q, high_lane} + 1'b1;

    always @(posedge clk_i)
        if (clear_i || beat_taken_i && beat_last_o) beat_q <= 0;
        else if (beat_taken_i) beat_q <= beat_q + 1'b1;

    `O2R_ASSERTIONS("o2r_burst_port", clear_i)
    `O2R_ASSERT(!beat_taken_i || beat_valid_o, "a beat was taken with no burst outstanding")
    `O2R_ASSERT_HELD(request, valid_i, ready_o, OFFSET_BITS + COUNT_BITS, {address_i, count_i},
                     "a request changed before it was taken")
    `O2R_ASSERT_HELD(axi, axi_valid_o, axi_ready_i, ADDRESS_BITS + 8, {axi_address_o, axi_length_o},
                     "an AXI address changed before it was taken")

    wire unused = &{offset, count_i};
endmodule
