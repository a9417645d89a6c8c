// Reads the scratchpad for the loads that name it, beside the reader of external memory. Each load
// gets its beats on wires of its own, a clock after either reader gives them.
`include "o2r_widths.vh"

module o2r_scratch_loads #(
    parameter integer ACTIVATION_BITS = 16,
    parameter integer BUS_BITS        = 128,
    parameter integer BURST_BEATS     = 16,
    parameter integer BYTES           = 16384,
    parameter integer LOADS           = 3,
    parameter integer BEAT_BITS       = 188    // of all that a reader says of a beat
) (
    input wire clk_i,
    input wire clear_i,
    input wire halt_i,

    // As o2r_reader's. An address holds from a clock before valid_i, and is one of the work area.
    input  wire [                         LOADS-1:0] valid_i,
    output wire [                         LOADS-1:0] taken_o,
    input  wire [                         LOADS-1:0] last_i,
    input  wire [                      LOADS*32-1:0] address_i,
    input  wire [                      LOADS*32-1:0] count_i,
    input  wire [                      LOADS*32-1:0] place_i,
    input  wire [LOADS*`O2R_TRANSFER_SHIFT_BITS-1:0] shift_i,
    input  wire [     `O2R_TRANSFER_TARGET_BITS-1:0] target_i,

    input  wire [          LOADS-1:0] on_chip_i,
    input  wire [          LOADS-1:0] outside_arrival_i,
    input  wire [      BEAT_BITS-1:0] outside_beat_i,
    output reg  [          LOADS-1:0] arrival_o,
    output reg  [LOADS*BEAT_BITS-1:0] beats_o,
    output wire                       out_of_range_o,     // only a damaged descriptor's burst can be

    output wire                arvalid_o,
    input  wire                arready_i,
    output wire [        31:0] araddr_o,
    output wire [         7:0] arlen_o,
    input  wire                rvalid_i,
    input  wire [BUS_BITS-1:0] rdata_i
);
    localparam integer ELEMENT_BITS = $clog2(ACTIVATION_BITS / 8), INDEX_BITS = $clog2(BYTES) - ELEMENT_BITS;
    localparam integer LANES = BUS_BITS / ACTIVATION_BITS, BURST_BITS = $clog2(BURST_BEATS * LANES);

    `O2R_REQUIRE(BEAT_BITS == `O2R_ARRIVAL_BITS(BUS_BITS, LANES), BEAT_BITS_must_be_those_of_an_arrival)

    wire [LOADS*32-1:0] address;
    wire [LOADS-1:0] arrival;
    wire [BUS_BITS-1:0] data;
    wire [LANES-1:0] mask;
    wire [`O2R_PLACE_BITS-1:0] place, end_place;
    wire [`O2R_TRANSFER_TARGET_BITS-1:0] target;
    wire last, unused_quiet, unused_error;

    genvar n;
    generate
        for (n = 0; n < LOADS; n = n + 1) begin : load
            reg [INDEX_BITS-1:BURST_BITS] burst_q;
            assign address[n*32+:32] = {{(32 - INDEX_BITS) {1'b0}}, burst_q, address_i[n*32+:BURST_BITS]};

            always @(posedge clk_i) begin
                burst_q <= address_i[n*32+BURST_BITS+:INDEX_BITS-BURST_BITS] +
                    shift_i[n*`O2R_TRANSFER_SHIFT_BITS+ELEMENT_BITS+BURST_BITS+:INDEX_BITS-BURST_BITS];
                arrival_o[n] <= (arrival[n] || outside_arrival_i[n]) && !clear_i;
                beats_o[n*BEAT_BITS+:BEAT_BITS] <=
                    on_chip_i[n] ? {last, target, end_place, place, mask, data} : outside_beat_i;
            end
        end
    endgenerate

    o2r_reader #(
        .ACTIVATION_BITS(ACTIVATION_BITS),
        .BUS_BITS       (BUS_BITS),
        .ADDRESS_BITS   (32),
        .BURST_BEATS    (BURST_BEATS),
        .SOURCES        (LOADS)
    ) reader (
        .clk_i              (clk_i),
        .clear_i            (clear_i),
        .halt_i             (halt_i),
        .image_base_i       (20'b0),
        .work_base_i        (20'b0),
        .image_bytes_i      (BYTES),
        .work_bytes_i       (BYTES),
        .valid_i            (valid_i),
        .taken_o            (taken_o),
        .in_image_i         ({LOADS{1'b0}}),
        .last_i             (last_i),
        .address_i          (address),
        .count_i            (count_i),
        .place_i            (place_i),
        .target_i           (target_i),
        .arrival_o          (arrival),
        .arrival_data_o     (data),
        .arrival_mask_o     (mask),
        .arrival_place_o    (place),
        .arrival_end_place_o(end_place),
        .arrival_target_o   (target),
        .arrival_last_o     (last),
        .quiet_o            (unused_quiet),
        .bus_error_o        (unused_error),
        .out_of_range_o     (out_of_range_o),
        .m_axi_arvalid      (arvalid_o),
        .m_axi_arready      (arready_i),
        .m_axi_araddr       (araddr_o),
        .m_axi_arlen        (arlen_o),
        .m_axi_rvalid       (rvalid_i),
        .m_axi_rdata        (rdata_i),
        .m_axi_rresp        (2'b0)
    );

    `O2R_ASSERTIONS("o2r_scratch_loads", clear_i)
    `O2R_ASSERT((arrival & ~on_chip_i | outside_arrival_i & on_chip_i) == 0, "a load changed its route with beats to come")

    wire unused = &{address_i, shift_i};
endmodule
