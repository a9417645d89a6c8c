// The AXI4-Lite registers of hw/registers.def, and the life of a run: start, fault, drain, done.
// Writes replace whole registers; byte strobes are not looked at.
`include "o2r_widths.vh"

module o2r_registers #(
    parameter integer ADDRESS_BITS = 32,
    parameter integer UNITS        = 0,
    parameter [31:0]  SIGNATURE    = 0
) (
    input wire clk_i,
    input wire reset_i,

    input  wire [ 7:0] s_axi_awaddr,
    input  wire        s_axi_awvalid,
    output wire        s_axi_awready,
    input  wire [31:0] s_axi_wdata,
    input  wire        s_axi_wvalid,
    output wire        s_axi_wready,
    output reg         s_axi_bvalid,
    input  wire        s_axi_bready,
    input  wire [ 7:0] s_axi_araddr,
    input  wire        s_axi_arvalid,
    output wire        s_axi_arready,
    output reg  [31:0] s_axi_rdata,
    output reg         s_axi_rvalid,
    input  wire        s_axi_rready,

    output wire [ADDRESS_BITS-1:12] image_base_o,
    output wire [ADDRESS_BITS-1:12] work_base_o,
    output reg  [             31:0] image_bytes_o,
    output reg  [             31:0] work_bytes_o,

    output wire [                   `O2R_QUEUE_COUNT-1:0] set_offset_o,
    output wire [                   `O2R_QUEUE_COUNT-1:0] set_progress_o,
    output wire [                   `O2R_QUEUE_COUNT-1:0] set_end_o,
    output reg  [                                   31:0] setting_o,
    input  wire [`O2R_QUEUE_COUNT*`O2R_PROGRESS_BITS-1:0] progress_i,

    output wire                       set_limits_o,
    input  wire [`O2R_LANES_BITS-1:0] clipped_i,

    output wire       clear_o,     // holds the rest of the core in reset between runs
    output reg        halt_o,      // no more bursts may start
    output reg        mirror_o,    // this run stores everything in external memory too
    input  wire       finished_i,
    input  wire       quiet_i,     // no burst is outstanding
    input  wire [2:0] fault_i,
    input  wire [2:0] activity_i,
    output wire [2:0] activity_o,
    output reg        irq_o
);
    localparam [63:0] BASE_MASK = {64{1'b1}} >> (64 - ADDRESS_BITS) & ~64'hfff;

    `O2R_REQUIRE(`O2R_WITHIN(ADDRESS_BITS, 13, 64), ADDRESS_BITS_must_be_from_13_to_64)
    `O2R_REQUIRE(`O2R_QUEUE_BLOCK + `O2R_QUEUE_COUNT * `O2R_QUEUE_BLOCK_BYTES <= 256,
                 the_registers_must_fit_in_256_bytes)

    reg accept_q, write_q, busy_q, done_q, interrupt_enable_q;
    reg idle_q;  // busy_q's opposite, which can be placed among the many registers that it clears
    reg [7:0] write_address_q;
    reg [2:0] fault_q;
    reg [63:0] image_base_q, work_base_q, cycles_q;
    reg [31:0] compute_q, activation_wait_q, weight_wait_q, store_wait_q, clipped_q;

    wire configure = write_q && !busy_q;
    wire command = write_q && write_address_q == `O2R_REG_CONTROL;
    wire start = command && setting_o[`O2R_CONTROL_START] && !busy_q;
    wire abort = command && setting_o[`O2R_CONTROL_ABORT];

    assign s_axi_awready = accept_q;
    assign s_axi_wready  = accept_q;
    assign s_axi_arready = !s_axi_rvalid;
    assign image_base_o  = image_base_q[ADDRESS_BITS-1:12];
    assign work_base_o   = work_base_q[ADDRESS_BITS-1:12];
    assign clear_o       = idle_q || reset_i;
    assign set_limits_o  = configure && write_address_q == `O2R_REG_CLIP_LIMITS;
    assign activity_o    = busy_q ? activity_i : `O2R_ACTIVITY_IDLE;

    wire [7:0] read_address = {s_axi_araddr[7:2], 2'b0};
    wire [`O2R_QUEUE_COUNT-1:0] read_progress;

    genvar q;
    generate
        for (q = 0; q < `O2R_QUEUE_COUNT; q = q + 1) begin : queue
            localparam [7:0] BLOCK = `O2R_QUEUE_BLOCK + q * `O2R_QUEUE_BLOCK_BYTES;
            // Reset goes through the same port: setting_o is then 0, which empties the queues.
            assign set_offset_o[q]   = reset_i || configure && write_address_q == BLOCK + `O2R_QUEUE_REG_OFFSET;
            assign set_progress_o[q] = reset_i || configure && write_address_q == BLOCK + `O2R_QUEUE_REG_PROGRESS;
            assign set_end_o[q]      = reset_i || configure && write_address_q == BLOCK + `O2R_QUEUE_REG_END;
            assign read_progress[q]  = read_address == BLOCK + `O2R_QUEUE_REG_PROGRESS;
        end
    endgenerate

    always @(posedge clk_i) begin
        accept_q <= s_axi_awvalid && s_axi_wvalid && !accept_q && !write_q && !s_axi_bvalid;
        write_q  <= accept_q;
        if (accept_q) {write_address_q, setting_o} <= {s_axi_awaddr[7:2], 2'b0, s_axi_wdata};
        if (s_axi_bready) s_axi_bvalid <= 1'b0;
        if (write_q) s_axi_bvalid <= 1'b1;

        if (write_q && write_address_q == `O2R_REG_INTERRUPT_ENABLE) interrupt_enable_q <= setting_o[0];
        if (configure)
            case (write_address_q)
                `O2R_REG_IMAGE_BASE_LOW:  image_base_q[31:0] <= setting_o & BASE_MASK[31:0];
                `O2R_REG_IMAGE_BASE_HIGH: image_base_q[63:32] <= setting_o & BASE_MASK[63:32];
                `O2R_REG_WORK_BASE_LOW:   work_base_q[31:0] <= setting_o & BASE_MASK[31:0];
                `O2R_REG_WORK_BASE_HIGH:  work_base_q[63:32] <= setting_o & BASE_MASK[63:32];
                `O2R_REG_IMAGE_BYTES:     image_bytes_o <= setting_o;
                `O2R_REG_WORK_BYTES:      work_bytes_o <= setting_o;
                default:                  ;
            endcase

        if (reset_i) begin
            {accept_q, write_q, s_axi_bvalid, interrupt_enable_q, setting_o} <= 0;
            {image_base_q, work_base_q, image_bytes_o, work_bytes_o} <= 0;
        end
    end

    always @(posedge clk_i) begin
        irq_o <= done_q && interrupt_enable_q;
        if (start || command && setting_o[`O2R_CONTROL_ACKNOWLEDGE]) done_q <= 1'b0;
        if (start) {busy_q, mirror_o} <= {1'b1, setting_o[`O2R_CONTROL_MIRROR]};
        if (busy_q) begin
            // The first fault is kept. A bus error may still arrive while the bus drains.
            if (fault_q == `O2R_FAULT_NONE) fault_q <= abort && !halt_o ? `O2R_FAULT_ABORTED : fault_i;
            if (finished_i || abort || fault_i != `O2R_FAULT_NONE) halt_o <= 1'b1;
            if (halt_o && quiet_i) {busy_q, done_q, halt_o} <= 3'b010;
            cycles_q  <= cycles_q + 1'b1;
            clipped_q <= clipped_q + `O2R_ZERO_EXTEND(clipped_i, `O2R_LANES_BITS, 32);
        end
        case (activity_o)
            `O2R_ACTIVITY_COMPUTE:         compute_q <= compute_q + 1'b1;
            `O2R_ACTIVITY_ACTIVATION_WAIT: activation_wait_q <= activation_wait_q + 1'b1;
            `O2R_ACTIVITY_WEIGHT_WAIT:     weight_wait_q <= weight_wait_q + 1'b1;
            `O2R_ACTIVITY_STORE_WAIT:      store_wait_q <= store_wait_q + 1'b1;
            default:                       ;
        endcase
        if (start || reset_i)
            {fault_q, cycles_q, compute_q, activation_wait_q, weight_wait_q, store_wait_q, clipped_q} <= 0;
        if (reset_i) {busy_q, done_q, halt_o, irq_o} <= 0;
        idle_q <= reset_i || (busy_q ? halt_o && quiet_i : !start);
    end

    integer i;
    always @(posedge clk_i) begin
        if (s_axi_rready) s_axi_rvalid <= 1'b0;
        if (s_axi_arvalid && s_axi_arready) begin
            s_axi_rvalid <= 1'b1;
            s_axi_rdata  <= 0;
            case (read_address)
                `O2R_REG_IDENTITY:               s_axi_rdata <= `O2R_IDENTITY_VALUE;
                `O2R_REG_SIGNATURE:              s_axi_rdata <= SIGNATURE;
                `O2R_REG_UNITS:                  s_axi_rdata <= UNITS;
                `O2R_REG_STATUS: begin
                    s_axi_rdata[`O2R_STATUS_BUSY] <= busy_q;
                    s_axi_rdata[`O2R_STATUS_DONE] <= done_q;
                end
                `O2R_REG_FAULT:                  s_axi_rdata[2:0] <= fault_q;
                `O2R_REG_INTERRUPT_ENABLE:       s_axi_rdata[0] <= interrupt_enable_q;
                `O2R_REG_IMAGE_BASE_LOW:         s_axi_rdata <= image_base_q[31:0];
                `O2R_REG_IMAGE_BASE_HIGH:        s_axi_rdata <= image_base_q[63:32];
                `O2R_REG_WORK_BASE_LOW:          s_axi_rdata <= work_base_q[31:0];
                `O2R_REG_WORK_BASE_HIGH:         s_axi_rdata <= work_base_q[63:32];
                `O2R_REG_IMAGE_BYTES:            s_axi_rdata <= image_bytes_o;
                `O2R_REG_WORK_BYTES:             s_axi_rdata <= work_bytes_o;
                `O2R_REG_CYCLES_LOW:             s_axi_rdata <= cycles_q[31:0];
                `O2R_REG_CYCLES_HIGH:            s_axi_rdata <= cycles_q[63:32];
                `O2R_REG_COMPUTE_CYCLES:         s_axi_rdata <= compute_q;
                `O2R_REG_ACTIVATION_WAIT_CYCLES: s_axi_rdata <= activation_wait_q;
                `O2R_REG_WEIGHT_WAIT_CYCLES:     s_axi_rdata <= weight_wait_q;
                `O2R_REG_STORE_WAIT_CYCLES:      s_axi_rdata <= store_wait_q;
                `O2R_REG_CLIP_LAYERS:            s_axi_rdata <= `O2R_MOST_CLIP_LAYERS;
                `O2R_REG_CLIPPED:                s_axi_rdata <= clipped_q;
                default:
                for (i = 0; i < `O2R_QUEUE_COUNT; i = i + 1)
                    if (read_progress[i])
                        s_axi_rdata[`O2R_PROGRESS_BITS-1:0] <= progress_i[i*`O2R_PROGRESS_BITS+:`O2R_PROGRESS_BITS];
            endcase
        end
        if (reset_i) {s_axi_rvalid, s_axi_rdata} <= 0;
    end

    `O2R_ASSERTIONS("o2r_registers", reset_i)
    `O2R_ASSERT_HELD(write_address, s_axi_awvalid, s_axi_awready, 8, s_axi_awaddr,
                     "the host changed a write address before it was taken")
    `O2R_ASSERT_HELD(write_data, s_axi_wvalid, s_axi_wready, 32, s_axi_wdata,
                     "the host changed write data before it was taken")
    `O2R_ASSERT_HELD(write_response, s_axi_bvalid, s_axi_bready, 1, 1'b0,
                     "a write response was withdrawn before it was taken")
    `O2R_ASSERT_HELD(read_data, s_axi_rvalid, s_axi_rready, 32, s_axi_rdata, "read data changed before it was taken")
    `O2R_ASSERT(idle_q != busy_q, "the core is both idle and busy, or neither")
    `O2R_ASSERT(busy_q || quiet_i, "a run ended with bursts outstanding")

    wire unused = &{s_axi_awaddr[1:0], s_axi_araddr[1:0]};
endmodule
