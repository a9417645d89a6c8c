// The output queue and the AXI write channels. Results take their places in a dense stream of
// elements, and store descriptors say where they go. A burst starts only once all its data is here,
// so a fault or an abort can always let it finish.
`include "o2r_widths.vh"

module o2r_writer #(
    parameter integer ACTIVATION_BITS = 16,
    parameter integer REQUANT_LANES   = 8,
    parameter integer BUS_BITS        = 128,
    parameter integer ADDRESS_BITS    = 32,
    parameter integer BURST_BEATS     = 16,
    parameter integer STREAM_ELEMENTS = 1024
) (
    input wire clk_i,
    input wire clear_i,
    input wire halt_i,

    input wire [ADDRESS_BITS-1:12] work_base_i,
    input wire [             31:0] work_bytes_i,

    input  wire                                 valid_i,
    input  wire [`O2R_FORMAT_TRANSFER_BITS-1:0] descriptor_i,
    output wire                                 take_o,
    output reg                                  retire_o,
    input  wire [       `O2R_PROGRESS_BITS-1:0] stored_i,

    input  wire                                     result_valid_i,
    input  wire [              `O2R_LANES_BITS-1:0] result_count_i,
    input  wire [        $clog2(STREAM_ELEMENTS):0] place_i,
    input  wire                                     settles_i,       // all earlier places have their results
    input  wire [REQUANT_LANES*ACTIVATION_BITS-1:0] result_i,
    output reg  [        $clog2(STREAM_ELEMENTS):0] sent_o,          // elements that have left the queue

    output wire quiet_o,
    output reg  bus_error_o,
    output wire out_of_range_o,

    output wire                    m_axi_awvalid,
    input  wire                    m_axi_awready,
    output wire [ADDRESS_BITS-1:0] m_axi_awaddr,
    output wire [             7:0] m_axi_awlen,
    output reg                     m_axi_wvalid,
    input  wire                    m_axi_wready,
    output reg  [    BUS_BITS-1:0] m_axi_wdata,
    output reg  [  BUS_BITS/8-1:0] m_axi_wstrb,
    output reg                     m_axi_wlast,
    input  wire                    m_axi_bvalid,
    input  wire [             1:0] m_axi_bresp
);
    localparam integer LANES = BUS_BITS / ACTIVATION_BITS;
    localparam integer LANE_BYTES = ACTIVATION_BITS / 8;
    localparam integer PLACE_BITS = $clog2(STREAM_ELEMENTS);
    localparam integer READ_CYCLES = 4;
    localparam integer STAGED_BEATS = 8;

    `O2R_REQUIRE(STREAM_ELEMENTS >= 2 * BURST_BEATS * LANES, STREAM_ELEMENTS_must_hold_two_bursts)

    reg [PLACE_BITS:0] received_q;
    wire [`O2R_PLACE_BITS-1:0] result_count = `O2R_ZERO_EXTEND(result_count_i, `O2R_LANES_BITS, `O2R_PLACE_BITS);
    wire burst_valid, burst_ready, burst_last;
    wire [`O2R_OFFSET_BITS-1:0] burst_address;
    wire [`O2R_BURST_COUNT_BITS-1:0] burst_count;
    wire [`O2R_PLACE_BITS-1:0] burst_place;

    o2r_transfer_walker #(
        .BURST_ELEMENTS (BURST_BEATS * LANES),
        .STREAM_ELEMENTS(STREAM_ELEMENTS)
    ) walker (
        .clk_i          (clk_i),
        .clear_i        (clear_i),
        .valid_i        (valid_i),
        .descriptor_i   (descriptor_i),
        .take_o         (take_o),
        .computed_i     ({`O2R_PROGRESS_BITS{1'b1}}),  // a store's data says when its tile is done
        .stored_i       (stored_i),
        .stream_limit_i (`O2R_ZERO_EXTEND(received_q, PLACE_BITS + 1, `O2R_PLACE_BITS)),
        .burst_valid_o  (burst_valid),
        .burst_taken_i  (burst_valid && burst_ready),
        .burst_address_o(burst_address),
        .burst_count_o  (burst_count),
        .burst_place_o  (burst_place),
        .burst_last_o   (burst_last)
    );

    reg [3:0] room_q;
    wire issue, issued_last, unanswered, unanswered_full, answer_is_last;
    wire beat_valid, beat_last, unused_tag, unused_pending_tag;
    wire [LANES-1:0] beat_mask;
    wire [`O2R_PLACE_BITS-1:0] beat_place, beat_end_place;
    wire read = beat_valid && room_q != 0;
    wire answered = m_axi_bvalid && unanswered;

    o2r_burst_port #(
        .ACTIVATION_BITS(ACTIVATION_BITS),
        .BUS_BITS       (BUS_BITS),
        .ADDRESS_BITS   (ADDRESS_BITS),
        .BURST_BEATS    (BURST_BEATS),
        .OUTSTANDING    (`O2R_OUTSTANDING),
        .OFFSET_BITS    (`O2R_OFFSET_BITS),
        .PLACE_BITS     (`O2R_PLACE_BITS),
        .COUNT_BITS     (`O2R_BURST_COUNT_BITS),
        .TAG_BITS       (1)
    ) port (
        .clk_i           (clk_i),
        .clear_i         (clear_i),
        .hold_i          (halt_i || unanswered_full),
        .valid_i         (burst_valid),
        .ready_o         (burst_ready),
        .address_i       (burst_address),
        .count_i         (burst_count),
        .place_i         (burst_place),
        .tag_i           (burst_last),
        .pending_tag_o   (unused_pending_tag),
        .base_i          (work_base_i),
        .limit_bytes_i   (work_bytes_i),
        .issue_o         (issue),
        .issue_tag_o     (issued_last),
        .out_of_range_o  (out_of_range_o),
        .axi_valid_o     (m_axi_awvalid),
        .axi_ready_i     (m_axi_awready),
        .axi_address_o   (m_axi_awaddr),
        .axi_length_o    (m_axi_awlen),
        .beat_valid_o    (beat_valid),
        .beat_taken_i    (read),
        .beat_mask_o     (beat_mask),
        .beat_place_o    (beat_place),
        .beat_end_place_o(beat_end_place),
        .beat_last_o     (beat_last),
        .beat_tag_o      (unused_tag)
    );

    o2r_fifo #(
        .WIDTH(1),
        .DEPTH(`O2R_OUTSTANDING)
    ) awaiting_response (
        .clk_i  (clk_i),
        .clear_i(clear_i),
        .push_i (issue),
        .data_i (issued_last),
        .full_o (unanswered_full),
        .pop_i  (answered),
        .valid_o(unanswered),
        .data_o (answer_is_last)
    );
    assign quiet_o = !unanswered;

    wire [BUS_BITS-1:0] read_data, staged_data;
    wire [LANES-1:0] read_mask, staged_mask;
    wire [READ_CYCLES:0] reading;
    wire read_last, staged, staged_last, unused_full;
    wire send = staged && (!m_axi_wvalid || m_axi_wready);

    o2r_element_ram #(
        .WIDTH      (ACTIVATION_BITS),
        .LANES      (LANES),
        .WRITE_LANES(REQUANT_LANES),
        .ELEMENTS   (STREAM_ELEMENTS),
        .TAPS       (1)
    ) results (
        .clk_i          (clk_i),
        .clear_i        (clear_i),
        .write_i        (result_valid_i),
        .write_address_i(place_i[PLACE_BITS-1:0]),
        .write_mask_i   (~({REQUANT_LANES{1'b1}} << result_count_i)),
        .write_data_i   (result_i),
        .read_i         (read),
        .read_address_i (beat_place[PLACE_BITS-1:0]),
        .tap_rows_i     ({{($clog2(STREAM_ELEMENTS / LANES) - 1) {1'b0}}, 1'b1}),
        .read_data_o    (read_data)
    );

    o2r_valid_delay #(READ_CYCLES) read_valid (
        .clk_i  (clk_i),
        .clear_i(clear_i),
        .valid_i(read),
        .valid_o(reading)
    );

    o2r_delay #(LANES + 1, READ_CYCLES) read_shape (
        .clk_i (clk_i),
        .data_i({beat_last, beat_mask}),
        .data_o({read_last, read_mask})
    );

    o2r_fifo #(
        .WIDTH(1 + LANES + BUS_BITS),
        .DEPTH(STAGED_BEATS)
    ) staging (
        .clk_i  (clk_i),
        .clear_i(clear_i),
        .push_i (reading[READ_CYCLES]),
        .data_i ({read_last, read_mask, read_data}),
        .full_o (unused_full),
        .pop_i  (send),
        .valid_o(staged),
        .data_o ({staged_last, staged_mask, staged_data})
    );

    integer lane;
    always @(posedge clk_i) begin
        if (result_valid_i && settles_i) received_q <= place_i + result_count[PLACE_BITS:0];
        if (read) sent_o <= beat_end_place[PLACE_BITS:0];
        room_q      <= room_q - {3'b0, read} + {3'b0, send};
        retire_o    <= answered && answer_is_last;
        bus_error_o <= answered && m_axi_bresp[1];

        if (m_axi_wready) m_axi_wvalid <= 1'b0;
        if (send) begin
            m_axi_wvalid <= 1'b1;
            m_axi_wlast  <= staged_last;
            m_axi_wdata  <= staged_data;
            for (lane = 0; lane < LANES; lane = lane + 1)
                m_axi_wstrb[lane*LANE_BYTES+:LANE_BYTES] <= {LANE_BYTES{staged_mask[lane]}};
        end

        if (clear_i) begin
            {received_q, sent_o, retire_o, bus_error_o} <= 0;
            {m_axi_wvalid, m_axi_wlast, m_axi_wdata, m_axi_wstrb} <= 0;
            room_q <= STAGED_BEATS[3:0];
        end
    end

    `O2R_ASSERTIONS("o2r_writer", clear_i)
    `O2R_ASSERT(received_q - sent_o <= STREAM_ELEMENTS[PLACE_BITS:0],
                "the output queue overflowed, or sent what it did not hold")
    `O2R_ASSERT_HELD(beat, m_axi_wvalid, m_axi_wready, BUS_BITS + BUS_BITS / 8 + 1,
                     {m_axi_wdata, m_axi_wstrb, m_axi_wlast},
                     "AXI write data changed before it was taken")

    wire unused = &{result_count, beat_place, beat_end_place, reading, m_axi_bresp};
endmodule
