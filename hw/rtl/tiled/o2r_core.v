// The accelerator. Five descriptor queues run side by side, each waiting on the others' progress:
// three load through the AXI read channels, one drives the engine, and one stores its results.
// hw/core.def gives each parameter's range. Hold aresetn low for at least two clocks.
`include "o2r_widths.vh"

module o2r_core #(
    parameter integer ACTIVATION_BITS     = 16,
    parameter integer INPUT_LANES         = 16,
    parameter integer OUTPUT_LANES        = 16,
    parameter integer PAIRED              = 0,
    parameter integer REQUANT_LANES       = 8,
    parameter integer DEPTHWISE_TAPS      = 3,
    parameter integer BUS_BITS            = 128,
    parameter integer ADDRESS_BITS        = 32,
    parameter integer BURST_BEATS         = 16,
    parameter integer ACTIVATION_ELEMENTS = 65536,
    parameter integer WEIGHT_WORDS        = 512,
    parameter integer PARTIAL_WORDS       = 1024,
    parameter integer SCALING_WORDS       = 128,
    parameter integer STREAM_ELEMENTS     = 1024,
    parameter integer AXI_PROTECTION      = 0,
    parameter integer PIXEL_LANES         = 1,
    parameter integer DSP_PRODUCTS        = 1,
    parameter integer PORTS               = 1,
    parameter integer NARROW_DSPS         = 0,
    parameter integer ULTRA_RAM           = 0,
    parameter integer SCRATCH_BYTES       = 0,
    parameter integer LUT_SCALING         = 0,
    parameter integer UNITS               = 127,
    parameter [31:0]  SIGNATURE           = 0
) (
    input  wire       aclk,
    input  wire       aresetn,
    output wire       irq,
    output wire [2:0] activity,

    // Each beat that goes to the scratchpad alone, with its offset in the work area.
    output wire                        scratch_valid,
    output wire [                31:0] scratch_offset,
    output wire [  PORTS*BUS_BITS-1:0] scratch_data,
    output wire [PORTS*BUS_BITS/8-1:0] scratch_strobes,

    input  wire [ 7:0] s_axi_awaddr,
    input  wire [ 2:0] s_axi_awprot,
    input  wire        s_axi_awvalid,
    output wire        s_axi_awready,
    input  wire [31:0] s_axi_wdata,
    input  wire [ 3:0] s_axi_wstrb,
    input  wire        s_axi_wvalid,
    output wire        s_axi_wready,
    output wire [ 1:0] s_axi_bresp,
    output wire        s_axi_bvalid,
    input  wire        s_axi_bready,
    input  wire [ 7:0] s_axi_araddr,
    input  wire [ 2:0] s_axi_arprot,
    input  wire        s_axi_arvalid,
    output wire        s_axi_arready,
    output wire [31:0] s_axi_rdata,
    output wire [ 1:0] s_axi_rresp,
    output wire        s_axi_rvalid,
    input  wire        s_axi_rready,

    // Each of these holds one signal for each port.
    output wire [             PORTS-1:0] m_axi_awid,
    output wire [PORTS*ADDRESS_BITS-1:0] m_axi_awaddr,
    output wire [           PORTS*8-1:0] m_axi_awlen,
    output wire [           PORTS*3-1:0] m_axi_awsize,
    output wire [           PORTS*2-1:0] m_axi_awburst,
    output wire [             PORTS-1:0] m_axi_awlock,
    output wire [           PORTS*4-1:0] m_axi_awcache,
    output wire [           PORTS*3-1:0] m_axi_awprot,
    output wire [           PORTS*4-1:0] m_axi_awqos,
    output wire [             PORTS-1:0] m_axi_awvalid,
    input  wire [             PORTS-1:0] m_axi_awready,
    output wire [    PORTS*BUS_BITS-1:0] m_axi_wdata,
    output wire [  PORTS*BUS_BITS/8-1:0] m_axi_wstrb,
    output wire [             PORTS-1:0] m_axi_wlast,
    output wire [             PORTS-1:0] m_axi_wvalid,
    input  wire [             PORTS-1:0] m_axi_wready,
    input  wire [             PORTS-1:0] m_axi_bid,
    input  wire [           PORTS*2-1:0] m_axi_bresp,
    input  wire [             PORTS-1:0] m_axi_bvalid,
    output wire [             PORTS-1:0] m_axi_bready,
    output wire [             PORTS-1:0] m_axi_arid,
    output wire [PORTS*ADDRESS_BITS-1:0] m_axi_araddr,
    output wire [           PORTS*8-1:0] m_axi_arlen,
    output wire [           PORTS*3-1:0] m_axi_arsize,
    output wire [           PORTS*2-1:0] m_axi_arburst,
    output wire [             PORTS-1:0] m_axi_arlock,
    output wire [           PORTS*4-1:0] m_axi_arcache,
    output wire [           PORTS*3-1:0] m_axi_arprot,
    output wire [           PORTS*4-1:0] m_axi_arqos,
    output wire [             PORTS-1:0] m_axi_arvalid,
    input  wire [             PORTS-1:0] m_axi_arready,
    input  wire [             PORTS-1:0] m_axi_rid,
    input  wire [    PORTS*BUS_BITS-1:0] m_axi_rdata,
    input  wire [           PORTS*2-1:0] m_axi_rresp,
    input  wire [             PORTS-1:0] m_axi_rlast,
    input  wire [             PORTS-1:0] m_axi_rvalid,
    output wire [             PORTS-1:0] m_axi_rready
);
    localparam integer QUEUES = `O2R_QUEUE_COUNT;
    localparam integer SIDE = `O2R_QUEUE_SIDE, ACTIVATION = `O2R_QUEUE_ACTIVATION, WEIGHT = `O2R_QUEUE_WEIGHT;
    localparam integer COMPUTE = `O2R_QUEUE_COMPUTE, STORE = `O2R_QUEUE_STORE;
    // Read requesters, most urgent first: each queue's descriptor fetches, then the three loads.
    localparam integer LOADS = 3, SOURCES = QUEUES + LOADS;
    // Inside the core, the ports act as one bus of their joint width.
    localparam integer BEAT_BITS = PORTS * BUS_BITS, INNER_BEATS = BURST_BEATS / PORTS;
    localparam integer BEAT_LANES = BEAT_BITS / ACTIVATION_BITS;
    localparam integer RESULT_LANES = `O2R_RESULT_LANES(UNITS, REQUANT_LANES, BEAT_BITS);
    localparam integer FILL_BITS = $clog2(STREAM_ELEMENTS) + 1;
    localparam integer PROGRESS_BITS = `O2R_PROGRESS_BITS;
    localparam integer ARRIVAL_BITS = `O2R_ARRIVAL_BITS(BEAT_BITS, BEAT_LANES), SHIFT_BITS = `O2R_TRANSFER_SHIFT_BITS;
    localparam integer BEAT_SIZE = $clog2(BUS_BITS / 8);

    `O2R_REQUIRE(ACTIVATION_BITS == 8 || ACTIVATION_BITS == 16, ACTIVATION_BITS_must_be_8_or_16)
    `O2R_REQUIRE(`O2R_POWER_OF_TWO(BUS_BITS) && `O2R_WITHIN(BUS_BITS, 32, 256),
                 BUS_BITS_must_be_a_power_of_two_from_32_to_256)
    `O2R_REQUIRE(`O2R_WITHIN(PORTS, 1, 2) && BEAT_BITS <= 256, PORTS_must_be_1_or_2_with_at_most_256_bits_in_all)
    `O2R_REQUIRE(`O2R_WITHIN(ADDRESS_BITS, 32, 64), ADDRESS_BITS_must_be_from_32_to_64)
    `O2R_REQUIRE(`O2R_WITHIN(AXI_PROTECTION, 0, 7), AXI_PROTECTION_must_be_from_0_to_7)
    `O2R_REQUIRE(STREAM_ELEMENTS >= 4 * INNER_BEATS * BEAT_LANES, STREAM_ELEMENTS_must_hold_four_bursts)

    // Incrementing bursts; normal, bufferable memory.
    localparam [17:0] BURST_KIND = {1'b0, BEAT_SIZE[2:0], 2'b01, 1'b0, 4'b0011, AXI_PROTECTION[2:0], 4'b0};
    genvar q;
    generate
        for (q = 0; q < PORTS; q = q + 1) begin : port
            assign {m_axi_awid[q], m_axi_awsize[3*q+:3], m_axi_awburst[2*q+:2], m_axi_awlock[q], m_axi_awcache[4*q+:4],
                    m_axi_awprot[3*q+:3], m_axi_awqos[4*q+:4]} = BURST_KIND;
            assign {m_axi_arid[q], m_axi_arsize[3*q+:3], m_axi_arburst[2*q+:2], m_axi_arlock[q], m_axi_arcache[4*q+:4],
                    m_axi_arprot[3*q+:3], m_axi_arqos[4*q+:4]} = BURST_KIND;
        end
    endgenerate
    assign {m_axi_rready, m_axi_bready} = {(2 * PORTS) {1'b1}};
    assign {s_axi_bresp, s_axi_rresp} = 0;

    wire clear, halt, mirror, reads_quiet, writes_quiet, read_error, write_error, read_range, write_range, scratch_range;
    wire [ADDRESS_BITS-1:12] image_base, work_base;
    wire [31:0] image_bytes, work_bytes, setting;
    wire [QUEUES-1:0] set_offset, set_progress, set_end, valid, take, retire, drained, exhausted, corrupt;
    wire [QUEUES*PROGRESS_BITS-1:0] progress;
    wire [2:0] engine_activity;
    wire set_limits;
    wire [`O2R_LANES_BITS-1:0] clipped;

    wire [2:0] fault = read_error ? `O2R_FAULT_READ :
                       write_error ? `O2R_FAULT_WRITE :
                       |corrupt ? `O2R_FAULT_DESCRIPTOR :
                       read_range || write_range || scratch_range ? `O2R_FAULT_RANGE : `O2R_FAULT_NONE;

    reg finished_q;
    always @(posedge aclk) finished_q <= &exhausted && &drained;

    o2r_registers #(
        .ADDRESS_BITS(ADDRESS_BITS),
        .UNITS       (UNITS),
        .SIGNATURE   (SIGNATURE)
    ) registers (
        .clk_i         (aclk),
        .reset_i       (!aresetn),
        .s_axi_awaddr  (s_axi_awaddr),
        .s_axi_awvalid (s_axi_awvalid),
        .s_axi_awready (s_axi_awready),
        .s_axi_wdata   (s_axi_wdata),
        .s_axi_wvalid  (s_axi_wvalid),
        .s_axi_wready  (s_axi_wready),
        .s_axi_bvalid  (s_axi_bvalid),
        .s_axi_bready  (s_axi_bready),
        .s_axi_araddr  (s_axi_araddr),
        .s_axi_arvalid (s_axi_arvalid),
        .s_axi_arready (s_axi_arready),
        .s_axi_rdata   (s_axi_rdata),
        .s_axi_rvalid  (s_axi_rvalid),
        .s_axi_rready  (s_axi_rready),
        .image_base_o  (image_base),
        .work_base_o   (work_base),
        .image_bytes_o (image_bytes),
        .work_bytes_o  (work_bytes),
        .set_offset_o  (set_offset),
        .set_progress_o(set_progress),
        .set_end_o     (set_end),
        .setting_o     (setting),
        .progress_i    (progress),
        .clear_o       (clear),
        .halt_o        (halt),
        .mirror_o      (mirror),
        .finished_i    (finished_q),
        .quiet_i       (reads_quiet && writes_quiet),
        .fault_i       (fault),
        .activity_i    (engine_activity),
        .activity_o    (activity),
        .irq_o         (irq),
        .set_limits_o  (set_limits),
        .clipped_i     (clipped)
    );

    wire arvalid, arready, rvalid, awvalid, awready, wvalid, wready, wlast, bvalid;
    wire [ADDRESS_BITS-1:0] araddr, awaddr;
    wire [7:0] arlen, awlen;
    wire [BEAT_BITS-1:0] rdata, wdata;
    wire [BEAT_BITS/8-1:0] wstrb;
    wire [1:0] rresp, bresp;

    assign {m_axi_araddr, m_axi_awaddr} = {{PORTS{araddr}}, {PORTS{awaddr}}};

    generate
        if (PORTS == 1) begin : one_port
            assign {m_axi_arvalid, m_axi_arlen, m_axi_awvalid, m_axi_awlen} = {arvalid, arlen, awvalid, awlen};
            assign {m_axi_wvalid, m_axi_wdata, m_axi_wstrb, m_axi_wlast} = {wvalid, wdata, wstrb, wlast};
            assign {arready, awready, wready} = {m_axi_arready, m_axi_awready, m_axi_wready};
            assign {rvalid, rdata, rresp, bvalid, bresp} = {m_axi_rvalid, m_axi_rdata, m_axi_rresp, m_axi_bvalid, m_axi_bresp};
            wire unused_last = m_axi_rlast;
        end else begin : two_ports
            assign {m_axi_arlen, m_axi_awlen} = {{2{arlen[6:0], 1'b1}}, {2{awlen[6:0], 1'b1}}};
            assign {rresp[0], bresp[0]} = 0;
            wire unused_lengths = arlen[7] && awlen[7];

            o2r_read_ports #(BUS_BITS, BURST_BEATS, `O2R_OUTSTANDING) reads (
                .clk_i        (aclk),
                .clear_i      (clear),
                .arvalid_i    (arvalid),
                .arready_o    (arready),
                .rvalid_o     (rvalid),
                .rdata_o      (rdata),
                .error_o      (rresp[1]),
                .m_axi_arvalid(m_axi_arvalid),
                .m_axi_arready(m_axi_arready),
                .m_axi_rvalid (m_axi_rvalid),
                .m_axi_rdata  (m_axi_rdata),
                .m_axi_rresp  (m_axi_rresp),
                .m_axi_rlast  (m_axi_rlast)
            );
            o2r_write_ports #(BUS_BITS, BURST_BEATS, `O2R_OUTSTANDING) writes (
                .clk_i        (aclk),
                .clear_i      (clear),
                .awvalid_i    (awvalid),
                .awready_o    (awready),
                .wvalid_i     (wvalid),
                .wready_o     (wready),
                .wdata_i      (wdata),
                .wstrb_i      (wstrb),
                .wlast_i      (wlast),
                .bvalid_o     (bvalid),
                .error_o      (bresp[1]),
                .m_axi_awvalid(m_axi_awvalid),
                .m_axi_awready(m_axi_awready),
                .m_axi_wvalid (m_axi_wvalid),
                .m_axi_wready (m_axi_wready),
                .m_axi_wdata  (m_axi_wdata),
                .m_axi_wstrb  (m_axi_wstrb),
                .m_axi_wlast  (m_axi_wlast),
                .m_axi_bvalid (m_axi_bvalid),
                .m_axi_bresp  (m_axi_bresp)
            );
        end
    endgenerate

    wire [SOURCES-1:0] read_valid, read_taken, read_in_image, read_last, arrival;
    wire [SOURCES*32-1:0] read_address, read_count, read_place;
    wire [BEAT_BITS-1:0] arrival_data;
    wire [BEAT_LANES-1:0] arrival_mask;
    wire [`O2R_PLACE_BITS-1:0] arrival_place, arrival_end_place;
    wire [FILL_BITS-1:0] side_used;
    wire [FILL_BITS-1:0] side_limit = side_used + STREAM_ELEMENTS[FILL_BITS-1:0];
    wire [`O2R_TRANSFER_TARGET_BITS-1:0] arrival_target;
    wire arrival_last;

    generate
        for (q = 0; q < QUEUES; q = q + 1) begin : queue
            localparam integer BITS = q == COMPUTE ? `O2R_FORMAT_COMPUTE_BITS : `O2R_FORMAT_TRANSFER_BITS;
            wire [BITS-1:0] descriptor;
            wire [`O2R_OFFSET_BITS-1:0] address;
            wire [`O2R_BURST_COUNT_BITS-1:0] count;

            assign {read_in_image[q], read_last[q]} = 2'b10;
            assign read_address[q*32+:32] = `O2R_ZERO_EXTEND(address, `O2R_OFFSET_BITS, 32);
            assign read_count[q*32+:32] = `O2R_ZERO_EXTEND(count, `O2R_BURST_COUNT_BITS, 32);
            assign read_place[q*32+:32] = 0;

            o2r_queue #(
                .BITS           (BITS),
                .ACTIVATION_BITS(ACTIVATION_BITS),
                .BUS_BITS       (BEAT_BITS),
                .BURST_BEATS    (INNER_BEATS)
            ) descriptors (
                .clk_i          (aclk),
                .clear_i        (clear),
                .set_offset_i   (set_offset[q]),
                .set_progress_i (set_progress[q]),
                .set_end_i      (set_end[q]),
                .setting_i      (setting),
                .fetch_valid_o  (read_valid[q]),
                .fetch_taken_i  (read_taken[q]),
                .fetch_address_o(address),
                .fetch_count_o  (count),
                .arrival_i      (arrival[q]),
                .arrival_data_i (arrival_data),
                .valid_o        (valid[q]),
                .descriptor_o   (descriptor),
                .take_i         (take[q]),
                .retire_i       (retire[q]),
                .progress_o     (progress[q*PROGRESS_BITS+:PROGRESS_BITS]),
                .drained_o      (drained[q]),
                .exhausted_o    (exhausted[q]),
                .corrupt_o      (corrupt[q])
            );
        end
    endgenerate

    // Of activations and weights, whichever the engine needs sooner has the memory.
    wire [LOADS-1:0] load_valid, may_load, on_chip, scratch_taken, load_arrival;
    wire [LOADS*ARRIVAL_BITS-1:0] load_beats;
    wire [LOADS*SHIFT_BITS-1:0] load_shift;
    wire [`O2R_TRANSFER_NEEDED_BY_BITS-1:0] weight_slack =
        queue[WEIGHT].descriptor[`O2R_TRANSFER_NEEDED_BY] - queue[ACTIVATION].descriptor[`O2R_TRANSFER_NEEDED_BY];
    reg weights_first_q;
    always @(posedge aclk) weights_first_q <= valid[WEIGHT] && valid[ACTIVATION] && $signed(weight_slack) < 0;

    function [LOADS-1:0] in_turn(input [LOADS-1:0] asking, input weights_first);
        begin
            in_turn = asking;
            if (weights_first && asking[WEIGHT]) in_turn[ACTIVATION] = 1'b0;
        end
    endfunction

    assign read_valid[QUEUES+:LOADS] = in_turn(load_valid & ~on_chip, weights_first_q);

    generate
        for (q = 0; q < LOADS; q = q + 1) begin : load
            localparam integer SOURCE = QUEUES + q;
            wire [`O2R_OFFSET_BITS-1:0] address;
            wire [`O2R_BURST_COUNT_BITS-1:0] count;
            wire [`O2R_PLACE_BITS-1:0] place;

            assign read_in_image[SOURCE] = queue[q].descriptor[`O2R_TRANSFER_IN_IMAGE];
            assign read_address[SOURCE*32+:32] = `O2R_ZERO_EXTEND(address, `O2R_OFFSET_BITS, 32);
            assign read_count[SOURCE*32+:32] = `O2R_ZERO_EXTEND(count, `O2R_BURST_COUNT_BITS, 32);
            assign read_place[SOURCE*32+:32] = `O2R_ZERO_EXTEND(place, `O2R_PLACE_BITS, 32);
            assign load_shift[q*SHIFT_BITS+:SHIFT_BITS] = queue[q].descriptor[`O2R_TRANSFER_SHIFT];

            wire [BEAT_BITS-1:0] beat_data;
            wire [BEAT_LANES-1:0] beat_mask;
            wire [`O2R_PLACE_BITS-1:0] beat_place, beat_end_place;
            wire [`O2R_TRANSFER_TARGET_BITS-1:0] beat_target;
            wire beat_last;
            assign {beat_last, beat_target, beat_end_place, beat_place, beat_mask, beat_data} =
                load_beats[q*ARRIVAL_BITS+:ARRIVAL_BITS];
            assign retire[q] = load_arrival[q] && beat_last;
            wire unused_by_some = &{beat_target, beat_end_place};

            o2r_transfer_walker #(
                .BURST_ELEMENTS (INNER_BEATS * BEAT_LANES),
                .STREAM_ELEMENTS(q == SIDE ? STREAM_ELEMENTS : 0)
            ) walker (
                .clk_i          (aclk),
                .clear_i        (clear || q == SIDE && (UNITS & `O2R_UNIT_SIDE) == 0),
                .valid_i        (may_load[q]),
                .descriptor_i   (queue[q].descriptor),
                .take_o         (take[q]),
                .computed_i     (progress[COMPUTE*PROGRESS_BITS+:PROGRESS_BITS]),
                .stored_i       (progress[STORE*PROGRESS_BITS+:PROGRESS_BITS]),
                .stream_limit_i (`O2R_ZERO_EXTEND(side_limit, FILL_BITS, `O2R_PLACE_BITS)),
                .burst_valid_o  (load_valid[q]),
                .burst_taken_i  (read_taken[SOURCE] || scratch_taken[q]),
                .burst_address_o(address),
                .burst_count_o  (count),
                .burst_place_o  (place),
                .burst_last_o   (read_last[SOURCE])
            );
        end
    endgenerate

    o2r_reader #(
        .ACTIVATION_BITS(ACTIVATION_BITS),
        .BUS_BITS       (BEAT_BITS),
        .ADDRESS_BITS   (ADDRESS_BITS),
        .BURST_BEATS    (INNER_BEATS),
        .SOURCES        (SOURCES)
    ) reader (
        .clk_i              (aclk),
        .clear_i            (clear),
        .halt_i             (halt),
        .image_base_i       (image_base),
        .work_base_i        (work_base),
        .image_bytes_i      (image_bytes),
        .work_bytes_i       (work_bytes),
        .valid_i            (read_valid),
        .taken_o            (read_taken),
        .in_image_i         (read_in_image),
        .last_i             (read_last),
        .address_i          (read_address),
        .count_i            (read_count),
        .place_i            (read_place),
        .target_i           (queue[WEIGHT].descriptor[`O2R_TRANSFER_TARGET]),
        .arrival_o          (arrival),
        .arrival_data_o     (arrival_data),
        .arrival_mask_o     (arrival_mask),
        .arrival_place_o    (arrival_place),
        .arrival_end_place_o(arrival_end_place),
        .arrival_target_o   (arrival_target),
        .arrival_last_o     (arrival_last),
        .quiet_o            (reads_quiet),
        .bus_error_o        (read_error),
        .out_of_range_o     (read_range),
        .m_axi_arvalid      (arvalid),
        .m_axi_arready      (arready),
        .m_axi_araddr       (araddr),
        .m_axi_arlen        (arlen),
        .m_axi_rvalid       (rvalid),
        .m_axi_rdata        (rdata),
        .m_axi_rresp        (rresp)
    );

    wire result_valid, result_settles;
    wire [`O2R_LANES_BITS-1:0] result_count;
    wire [RESULT_LANES*ACTIVATION_BITS-1:0] result;
    wire [FILL_BITS-1:0] result_place, results_sent;
    wire setup_taken, resumes;
    wire [`O2R_SETUP_SLOT_BITS-1:0] slot;
    wire [REQUANT_LANES-1:0] below, above;

    o2r_engine #(
        .ACTIVATION_BITS    (ACTIVATION_BITS),
        .INPUT_LANES        (INPUT_LANES),
        .OUTPUT_LANES       (OUTPUT_LANES),
        .PIXEL_LANES        (PIXEL_LANES),
        .PAIRED             (PAIRED),
        .DSP_PRODUCTS       (DSP_PRODUCTS),
        .REQUANT_LANES      (REQUANT_LANES),
        .DEPTHWISE_TAPS     (DEPTHWISE_TAPS),
        .BUS_BITS           (BEAT_BITS),
        .ACTIVATION_ELEMENTS(ACTIVATION_ELEMENTS),
        .WEIGHT_WORDS       (WEIGHT_WORDS),
        .PARTIAL_WORDS      (PARTIAL_WORDS),
        .SCALING_WORDS      (SCALING_WORDS),
        .STREAM_ELEMENTS    (STREAM_ELEMENTS),
        .NARROW_DSPS        (NARROW_DSPS),
        .ULTRA_RAM          (ULTRA_RAM),
        .RELAYS_SETUP       (SCRATCH_BYTES != 0 ? 1 : 0),
        .LUT_SCALING        (LUT_SCALING),
        .UNITS              (UNITS),
        .RESULT_LANES       (RESULT_LANES)
    ) engine (
        .clk_i               (aclk),
        .clear_i             (clear),
        .valid_i             (valid[COMPUTE]),
        .descriptor_i        (queue[COMPUTE].descriptor),
        .take_o              (take[COMPUTE]),
        .retire_o            (retire[COMPUTE]),
        .drained_i           (drained[COMPUTE]),
        .exhausted_i         (exhausted[COMPUTE]),
        .activations_loaded_i(progress[ACTIVATION*PROGRESS_BITS+:PROGRESS_BITS]),
        .weights_loaded_i    (progress[WEIGHT*PROGRESS_BITS+:PROGRESS_BITS]),
        .activity_o          (engine_activity),
        .side_arrival_i      (load_arrival[SIDE]),
        .side_place_i        (load[SIDE].beat_place),
        .side_end_place_i    (load[SIDE].beat_end_place),
        .side_mask_i         (load[SIDE].beat_mask),
        .side_data_i         (load[SIDE].beat_data),
        .activation_arrival_i(load_arrival[ACTIVATION]),
        .activation_place_i  (load[ACTIVATION].beat_place),
        .activation_mask_i   (load[ACTIVATION].beat_mask),
        .activation_data_i   (load[ACTIVATION].beat_data),
        .weight_arrival_i    (load_arrival[WEIGHT]),
        .weight_target_i     (load[WEIGHT].beat_target),
        .weight_place_i      (load[WEIGHT].beat_place),
        .weight_mask_i       (load[WEIGHT].beat_mask),
        .weight_data_i       (load[WEIGHT].beat_data),
        .side_used_o         (side_used),
        .result_valid_o      (result_valid),
        .result_count_o      (result_count),
        .result_place_o      (result_place),
        .result_settles_o    (result_settles),
        .result_o            (result),
        .results_sent_i      (results_sent),
        .setup_taken_o       (setup_taken),
        .resumes_o           (resumes),
        .slot_o              (slot),
        .below_o             (below),
        .above_o             (above)
    );

    o2r_clip_counter #(
        .LANES(REQUANT_LANES)
    ) clip_counter (
        .clk_i         (aclk),
        .clear_i       (clear),
        .forget_i      (set_progress[COMPUTE]),
        .describe_i    (set_limits),
        .limits_i      (setting),
        .setup_i       (setup_taken),
        .resumes_i     (resumes),
        .slot_i        (slot),
        .below_i       (below),
        .above_i       (above),
        .clipped_o     (clipped)
    );

    wire may_store, store_awvalid, store_awready, store_wvalid, store_wready, store_bvalid, store_failed;

    o2r_writer #(
        .ACTIVATION_BITS(ACTIVATION_BITS),
        .REQUANT_LANES  (RESULT_LANES),
        .BUS_BITS       (BEAT_BITS),
        .ADDRESS_BITS   (ADDRESS_BITS),
        .BURST_BEATS    (INNER_BEATS),
        .STREAM_ELEMENTS(STREAM_ELEMENTS)
    ) writer (
        .clk_i         (aclk),
        .clear_i       (clear),
        .halt_i        (halt),
        .work_base_i   (work_base),
        .work_bytes_i  (work_bytes),
        .valid_i       (may_store),
        .descriptor_i  (queue[STORE].descriptor),
        .take_o        (take[STORE]),
        .retire_o      (retire[STORE]),
        .stored_i      (PORTS > 1 ? progress[STORE*PROGRESS_BITS+:PROGRESS_BITS] : {PROGRESS_BITS{1'b1}}),
        .result_valid_i(result_valid),
        .result_count_i(result_count),
        .place_i       (result_place),
        .settles_i     (result_settles),
        .result_i      (result),
        .sent_o        (results_sent),
        .quiet_o       (writes_quiet),
        .bus_error_o   (write_error),
        .out_of_range_o(write_range),
        .m_axi_awvalid (store_awvalid),
        .m_axi_awready (store_awready),
        .m_axi_awaddr  (awaddr),
        .m_axi_awlen   (awlen),
        .m_axi_wvalid  (store_wvalid),
        .m_axi_wready  (store_wready),
        .m_axi_wdata   (wdata),
        .m_axi_wstrb   (wstrb),
        .m_axi_wlast   (wlast),
        .m_axi_bvalid  (store_bvalid),
        .m_axi_bresp   ({store_failed, bresp[0]})
    );

    wire [ARRIVAL_BITS-1:0] outside_beat =
        {arrival_last, arrival_target, arrival_end_place, arrival_place, arrival_mask, arrival_data};

    generate
        if (SCRATCH_BYTES == 0) begin : no_scratchpad
            assign {may_load, may_store} = {valid[LOADS-1:0], valid[STORE]};
            assign {load_arrival, load_beats} = {arrival[QUEUES+:LOADS], {LOADS{outside_beat}}};
            assign {awvalid, wvalid} = {store_awvalid, store_wvalid};
            assign {store_awready, store_wready, store_bvalid, store_failed} = {awready, wready, bvalid, bresp[1]};
            assign {on_chip, scratch_taken, scratch_range} = 0;
            assign {scratch_valid, scratch_offset, scratch_data, scratch_strobes} = 0;
            wire unused_routes = &{mirror, load_shift};
        end else begin : with_scratchpad
            wire asked, accepted, answered, address_comes, beat_comes, written, stored, stores_on_chip;
            wire [31:0] address;
            wire [7:0] length;
            wire [BEAT_BITS-1:0] data;
            wire [SHIFT_BITS-1:0] store_shift;
            reg to_outside_q;

            always @(posedge aclk) to_outside_q <= !stores_on_chip || mirror;
            assign scratch_valid = stored && !mirror;

            for (q = 0; q < LOADS; q = q + 1) begin : routed
                o2r_route #(1) route (
                    .clk_i    (aclk),
                    .clear_i  (clear),
                    .valid_i  (valid[q]),
                    .route_i  (queue[q].descriptor[`O2R_TRANSFER_ON_CHIP]),
                    .drained_i(drained[q]),
                    .valid_o  (may_load[q]),
                    .route_o  (on_chip[q])
                );
            end

            o2r_route #(1 + SHIFT_BITS) store_route (
                .clk_i    (aclk),
                .clear_i  (clear),
                .valid_i  (valid[STORE]),
                .route_i  ({queue[STORE].descriptor[`O2R_TRANSFER_ON_CHIP], queue[STORE].descriptor[`O2R_TRANSFER_SHIFT]}),
                .drained_i(drained[STORE]),
                .valid_o  (may_store),
                .route_o  ({stores_on_chip, store_shift})
            );

            o2r_scratch_loads #(
                .ACTIVATION_BITS(ACTIVATION_BITS),
                .BUS_BITS       (BEAT_BITS),
                .BURST_BEATS    (INNER_BEATS),
                .BYTES          (SCRATCH_BYTES),
                .LOADS          (LOADS),
                .BEAT_BITS      (ARRIVAL_BITS)
            ) loads (
                .clk_i            (aclk),
                .clear_i          (clear),
                .halt_i           (halt),
                .valid_i          (in_turn(load_valid & on_chip, weights_first_q)),
                .taken_o          (scratch_taken),
                .last_i           (read_last[QUEUES+:LOADS]),
                .address_i        (read_address[QUEUES*32+:LOADS*32]),
                .count_i          (read_count[QUEUES*32+:LOADS*32]),
                .place_i          (read_place[QUEUES*32+:LOADS*32]),
                .shift_i          (load_shift),
                .target_i         (queue[WEIGHT].descriptor[`O2R_TRANSFER_TARGET]),
                .on_chip_i        (on_chip),
                .outside_arrival_i(arrival[QUEUES+:LOADS]),
                .outside_beat_i   (outside_beat),
                .arrival_o        (load_arrival),
                .beats_o          (load_beats),
                .out_of_range_o   (scratch_range),
                .arvalid_o        (asked),
                .arready_i        (accepted),
                .araddr_o         (address),
                .arlen_o          (length),
                .rvalid_i         (answered),
                .rdata_i          (data)
            );

            o2r_store_switch stores (
                .clk_i            (aclk),
                .clear_i          (clear),
                .to_scratch_i     (stores_on_chip),
                .to_outside_i     (to_outside_q),
                .awvalid_i        (store_awvalid),
                .awready_o        (store_awready),
                .wvalid_i         (store_wvalid),
                .wready_o         (store_wready),
                .bvalid_o         (store_bvalid),
                .failed_o         (store_failed),
                .outside_awvalid_o(awvalid),
                .outside_awready_i(awready),
                .outside_wvalid_o (wvalid),
                .outside_wready_i (wready),
                .outside_bvalid_i (bvalid),
                .outside_failed_i (bresp[1]),
                .scratch_awvalid_o(address_comes),
                .scratch_wvalid_o (beat_comes),
                .scratch_bvalid_i (written)
            );

            o2r_scratchpad #(
                .ACTIVATION_BITS(ACTIVATION_BITS),
                .BUS_BITS       (BEAT_BITS),
                .BURST_BEATS    (INNER_BEATS),
                .BYTES          (SCRATCH_BYTES),
                .ULTRA          (ULTRA_RAM)
            ) scratchpad (
                .clk_i           (aclk),
                .clear_i         (clear),
                .arvalid_i       (asked),
                .arready_o       (accepted),
                .araddr_i        (address),
                .arlen_i         (length),
                .rvalid_o        (answered),
                .rdata_o         (data),
                .work_base_i     (work_base[31:12]),
                .shift_i         (store_shift),
                .awvalid_i       (address_comes),
                .awaddr_i        (awaddr[31:0]),
                .wvalid_i        (beat_comes),
                .wdata_i         (wdata),
                .wstrb_i         (wstrb),
                .wlast_i         (wlast),
                .bvalid_o        (written),
                .stored_o        (stored),
                .stored_offset_o (scratch_offset),
                .stored_data_o   (scratch_data),
                .stored_strobes_o(scratch_strobes)
            );
        end
    endgenerate

    wire unused = &{s_axi_awprot, s_axi_arprot, s_axi_wstrb, m_axi_bid, m_axi_rid};
endmodule
