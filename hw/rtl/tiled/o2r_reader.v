// The AXI read channels, shared by SOURCES requesters; the lowest number has priority. Requesters
// ask only for what they have room for, so data is never refused. It comes out a clock later.
// A request is taken the clock after it wins, and must keep its fields until then.
`include "o2r_widths.vh"

module o2r_reader #(
    parameter integer ACTIVATION_BITS = 16,
    parameter integer BUS_BITS        = 128,
    parameter integer ADDRESS_BITS    = 32,
    parameter integer BURST_BEATS     = 16,
    parameter integer SOURCES         = 8
) (
    input wire clk_i,
    input wire clear_i,
    input wire halt_i,

    input wire [ADDRESS_BITS-1:12] image_base_i,
    input wire [ADDRESS_BITS-1:12] work_base_i,
    input wire [             31:0] image_bytes_i,
    input wire [             31:0] work_bytes_i,

    input  wire [                  SOURCES-1:0] valid_i,
    output reg  [                  SOURCES-1:0] taken_o,
    input  wire [                  SOURCES-1:0] in_image_i,
    input  wire [                  SOURCES-1:0] last_i,
    input  wire [               SOURCES*32-1:0] address_i,   // 32 bits apart, as are the next two
    input  wire [               SOURCES*32-1:0] count_i,
    input  wire [               SOURCES*32-1:0] place_i,
    input  wire [`O2R_TRANSFER_TARGET_BITS-1:0] target_i,    // passed through to arrival_target_o

    output reg [                  SOURCES-1:0] arrival_o,
    output reg [                 BUS_BITS-1:0] arrival_data_o,
    output reg [ BUS_BITS/ACTIVATION_BITS-1:0] arrival_mask_o,
    output reg [          `O2R_PLACE_BITS-1:0] arrival_place_o,
    output reg [          `O2R_PLACE_BITS-1:0] arrival_end_place_o,
    output reg [`O2R_TRANSFER_TARGET_BITS-1:0] arrival_target_o,
    output reg                                 arrival_last_o,       // of its descriptor

    output wire quiet_o,
    output reg  bus_error_o,
    output wire out_of_range_o,

    output wire                    m_axi_arvalid,
    input  wire                    m_axi_arready,
    output wire [ADDRESS_BITS-1:0] m_axi_araddr,
    output wire [             7:0] m_axi_arlen,
    input  wire                    m_axi_rvalid,
    input  wire [    BUS_BITS-1:0] m_axi_rdata,
    input  wire [             1:0] m_axi_rresp
);
    localparam integer TAG_BITS = SOURCES + `O2R_TRANSFER_TARGET_BITS + 2;

    `O2R_REQUIRE(SOURCES >= 2, SOURCES_must_be_at_least_2)
    `O2R_REQUIRE(`O2R_PLACE_BITS <= 32, a_place_must_fit_in_32_bits)

    reg [SOURCES-1:0] winner;
    reg [`O2R_OFFSET_BITS-1:0] address;
    reg [`O2R_BURST_COUNT_BITS-1:0] count;
    reg [`O2R_PLACE_BITS-1:0] place;
    integer i;

    always @* begin
        {winner, address, count, place} = 0;
        for (i = SOURCES - 1; i >= 0; i = i - 1) begin
            if (valid_i[i]) winner = {{(SOURCES - 1) {1'b0}}, 1'b1} << i;
            address = address | address_i[i*32+:`O2R_OFFSET_BITS] & {`O2R_OFFSET_BITS{taken_o[i]}};
            count   = count | count_i[i*32+:`O2R_BURST_COUNT_BITS] & {`O2R_BURST_COUNT_BITS{taken_o[i]}};
            place   = place | place_i[i*32+:`O2R_PLACE_BITS] & {`O2R_PLACE_BITS{taken_o[i]}};
        end
    end

    wire ready, outstanding, burst_ends, descriptor_ends, unused_issue, unused_in_image;
    wire [TAG_BITS-1:0] pending_tag, unused_tag;
    wire [SOURCES-1:0] source;
    wire [BUS_BITS/ACTIVATION_BITS-1:0] mask;
    wire [`O2R_PLACE_BITS-1:0] beat_place, beat_end_place;
    wire [`O2R_TRANSFER_TARGET_BITS-1:0] target;
    wire in_image = pending_tag[0];
    wire arriving = m_axi_rvalid && outstanding;

    assign quiet_o = !outstanding;

    o2r_burst_port #(
        .ACTIVATION_BITS(ACTIVATION_BITS),
        .BUS_BITS       (BUS_BITS),
        .ADDRESS_BITS   (ADDRESS_BITS),
        .BURST_BEATS    (BURST_BEATS),
        .OUTSTANDING    (`O2R_OUTSTANDING),
        .OFFSET_BITS    (`O2R_OFFSET_BITS),
        .PLACE_BITS     (`O2R_PLACE_BITS),
        .COUNT_BITS     (`O2R_BURST_COUNT_BITS),
        .TAG_BITS       (TAG_BITS)
    ) port (
        .clk_i           (clk_i),
        .clear_i         (clear_i),
        .hold_i          (halt_i),
        .valid_i         (|taken_o),
        .ready_o         (ready),
        .address_i       (address),
        .count_i         (count),
        .place_i         (place),
        .tag_i           ({taken_o, target_i, |(taken_o & last_i), |(taken_o & in_image_i)}),
        .pending_tag_o   (pending_tag),
        .base_i          (in_image ? image_base_i : work_base_i),
        .limit_bytes_i   (in_image ? image_bytes_i : work_bytes_i),
        .issue_o         (unused_issue),
        .issue_tag_o     (unused_tag),
        .out_of_range_o  (out_of_range_o),
        .axi_valid_o     (m_axi_arvalid),
        .axi_ready_i     (m_axi_arready),
        .axi_address_o   (m_axi_araddr),
        .axi_length_o    (m_axi_arlen),
        .beat_valid_o    (outstanding),
        .beat_taken_i    (arriving),
        .beat_mask_o     (mask),
        .beat_place_o    (beat_place),
        .beat_end_place_o(beat_end_place),
        .beat_last_o     (burst_ends),
        .beat_tag_o      ({source, target, descriptor_ends, unused_in_image})
    );

    always @(posedge clk_i) begin
        taken_o     <= ready && taken_o == 0 && !clear_i ? winner : {SOURCES{1'b0}};
        arrival_o   <= arriving && !clear_i ? source : {SOURCES{1'b0}};
        bus_error_o <= arriving && !clear_i && m_axi_rresp[1];
        if (arriving) begin
            arrival_data_o      <= m_axi_rdata;
            arrival_mask_o      <= mask;
            arrival_place_o     <= beat_place;
            arrival_end_place_o <= beat_end_place;
            arrival_target_o    <= target;
            arrival_last_o      <= burst_ends && descriptor_ends;
        end
    end

    `O2R_ASSERTIONS("o2r_reader", clear_i)
    `O2R_ASSERT((taken_o & (taken_o - 1'b1)) == 0, "two requests were taken at once")
    `O2R_ASSERT(taken_o == 0 || ready, "a request was taken while the port was busy")

    wire unused = &{address_i, count_i, place_i, pending_tag, m_axi_rresp};
endmodule
