// The scratchpad's RAM, as a memory that answers bursts. A store comes with its address in the work
// area, and lands `shift_i` further on. Addresses wrap round, so none is out of bounds.
// Writes are never refused, and a write's data must come after its address.
`include "o2r_widths.vh"

module o2r_scratchpad #(
    parameter integer ACTIVATION_BITS = 16,
    parameter integer BUS_BITS        = 128,
    parameter integer BURST_BEATS     = 16,
    parameter integer BYTES           = 16384,
    parameter integer ULTRA           = 0
) (
    input wire clk_i,
    input wire clear_i,

    input  wire                arvalid_i,
    output wire                arready_o,
    input  wire [        31:0] araddr_i,
    input  wire [         7:0] arlen_i,
    output reg                 rvalid_o,
    output wire [BUS_BITS-1:0] rdata_o,

    input  wire [                       31:12] work_base_i,
    input  wire [`O2R_TRANSFER_SHIFT_BITS-1:0] shift_i,      // in bytes; holds while a write is under way
    input  wire                                awvalid_i,
    input  wire [                        31:0] awaddr_i,
    input  wire                                wvalid_i,
    input  wire [                BUS_BITS-1:0] wdata_i,
    input  wire [              BUS_BITS/8-1:0] wstrb_i,
    input  wire                                wlast_i,
    output reg                                 bvalid_o,

    // The beat that is being written, and its offset in the work area.
    output reg                   stored_o,
    output wire [          31:0] stored_offset_o,
    output reg  [  BUS_BITS-1:0] stored_data_o,
    output reg  [BUS_BITS/8-1:0] stored_strobes_o
);
    localparam integer LANES = BUS_BITS / ACTIVATION_BITS;
    localparam integer BYTE_BITS = $clog2(BUS_BITS / 8), BEAT_BITS = $clog2(BURST_BEATS);
    localparam integer BURST_BITS = BYTE_BITS + BEAT_BITS, SIZE_BITS = $clog2(BYTES);

    `O2R_REQUIRE(`O2R_POWER_OF_TWO(BYTES) && `O2R_WITHIN(SIZE_BITS, BURST_BITS + 1, `O2R_TRANSFER_SHIFT_BITS),
                 BYTES_must_be_a_power_of_two_from_two_bursts_that_SHIFT_can_span)

    reg [SIZE_BITS-1:BURST_BITS] read_burst_q, write_burst_q;
    reg [BEAT_BITS-1:0] read_beat_q, beats_left_q, beats_written_q;
    reg [31:BYTE_BITS] offset_q;
    reg reading_q;

    assign arready_o = !reading_q || beats_left_q == 0;

    always @(posedge clk_i) begin
        rvalid_o     <= reading_q;
        read_beat_q  <= read_beat_q + 1'b1;
        beats_left_q <= beats_left_q - 1'b1;
        if (arready_o) begin
            {read_burst_q, read_beat_q} <= araddr_i[SIZE_BITS-1:BYTE_BITS];
            {reading_q, beats_left_q}   <= {arvalid_i, arlen_i[BEAT_BITS-1:0]};
        end
        if (clear_i) {reading_q, rvalid_o} <= 0;
    end

    wire [31:BURST_BITS] burst;
    wire [BEAT_BITS-1:0] first_beat;
    wire unused_full, unused_valid;

    o2r_fifo #(
        .WIDTH(32 - BYTE_BITS),
        .DEPTH(`O2R_OUTSTANDING)
    ) addresses (
        .clk_i  (clk_i),
        .clear_i(clear_i),
        .push_i (awvalid_i),
        .data_i ({awaddr_i[31:12] - work_base_i, awaddr_i[11:BYTE_BITS]}),
        .full_o (unused_full),
        .pop_i  (wvalid_i && wlast_i),
        .valid_o(unused_valid),
        .data_o ({burst, first_beat})
    );

    assign stored_offset_o = {offset_q, {BYTE_BITS{1'b0}}};

    always @(posedge clk_i) begin
        {stored_o, bvalid_o} <= {wvalid_i, wvalid_i && wlast_i};
        if (wvalid_i) begin
            {stored_data_o, stored_strobes_o} <= {wdata_i, wstrb_i};
            offset_q        <= {burst, first_beat + beats_written_q};
            write_burst_q   <= burst[SIZE_BITS-1:BURST_BITS] + shift_i[SIZE_BITS-1:BURST_BITS];
            beats_written_q <= wlast_i ? {BEAT_BITS{1'b0}} : beats_written_q + 1'b1;
        end
        if (clear_i) {stored_o, bvalid_o, beats_written_q} <= 0;
    end

    reg [LANES-1:0] write;
    integer lane;
    always @* for (lane = 0; lane < LANES; lane = lane + 1) write[lane] = stored_o && stored_strobes_o[lane*ACTIVATION_BITS/8];

    o2r_ram #(
        .WIDTH(BUS_BITS),
        .DEPTH(BYTES / (BUS_BITS / 8)),
        .ULTRA(ULTRA),
        .LANES(LANES)
    ) ram (
        .clk_i          (clk_i),
        .write_i        (write),
        .write_address_i({write_burst_q, offset_q[BURST_BITS-1:BYTE_BITS]}),
        .write_data_i   (stored_data_o),
        .read_i         (reading_q),
        .read_address_i ({read_burst_q, read_beat_q}),
        .read_data_o    (rdata_o)
    );

    wire unused = &{araddr_i, arlen_i, awaddr_i, shift_i};
endmodule
