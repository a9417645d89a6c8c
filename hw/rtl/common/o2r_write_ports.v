// Spreads write bursts over two AXI ports in turn, each beat as two of half the width, and gives
// their responses back in order. AXI orders nothing between ports, so two bursts that are both
// outstanding must not write the same bytes.
`include "o2r_checks.vh"

module o2r_write_ports #(
    parameter integer PORT_BITS   = 128,
    parameter integer BURST_BEATS = 16,   // on a port
    parameter integer OUTSTANDING = 16    // bursts, on both ports together
) (
    input wire clk_i,
    input wire clear_i,

    input  wire                   awvalid_i,
    output wire                   awready_o,
    input  wire                   wvalid_i,
    output wire                   wready_o,
    input  wire [2*PORT_BITS-1:0] wdata_i,
    input  wire [PORT_BITS/4-1:0] wstrb_i,
    input  wire                   wlast_i,
    output wire                   bvalid_o,
    output wire                   error_o,

    output wire [            1:0] m_axi_awvalid,
    input  wire [            1:0] m_axi_awready,
    output wire [            1:0] m_axi_wvalid,
    input  wire [            1:0] m_axi_wready,
    output wire [2*PORT_BITS-1:0] m_axi_wdata,
    output wire [PORT_BITS/4-1:0] m_axi_wstrb,
    output wire [            1:0] m_axi_wlast,
    input  wire [            1:0] m_axi_bvalid,
    input  wire [            3:0] m_axi_bresp
);
    localparam integer BYTES = PORT_BITS / 8;

    `O2R_REQUIRE(BURST_BEATS >= 2 && OUTSTANDING % 2 == 0, BURST_BEATS_must_be_at_least_2_and_OUTSTANDING_even)

    reg asking_q, filling_q, answering_q;  // whose turn it is
    wire [1:0] full, answered, failed;

    assign m_axi_awvalid = {awvalid_i && asking_q, awvalid_i && !asking_q};
    assign awready_o     = m_axi_awready[asking_q];
    assign wready_o      = !full[filling_q];
    assign bvalid_o      = answered[answering_q];
    assign error_o       = failed[answering_q];

    always @(posedge clk_i) begin
        if (awvalid_i && awready_o) asking_q <= !asking_q;
        if (wvalid_i && wready_o && wlast_i) filling_q <= !filling_q;
        if (bvalid_o) answering_q <= !answering_q;
        if (clear_i) {asking_q, filling_q, answering_q} <= 0;
    end

    genvar n;
    generate
        for (n = 0; n < 2; n = n + 1) begin : port
            reg [PORT_BITS-1:0] data_q;
            reg [BYTES-1:0] strobes_q;
            reg valid_q, last_q, upper_q;
            wire [2*PORT_BITS-1:0] data;
            wire [2*BYTES-1:0] strobes;
            wire waiting, last, unused_full;
            wire send = waiting && (!valid_q || m_axi_wready[n]);

            o2r_fifo #(
                .WIDTH(2 * PORT_BITS + 2 * BYTES + 1),
                .DEPTH(BURST_BEATS)
            ) beats (
                .clk_i  (clk_i),
                .clear_i(clear_i),
                .push_i (wvalid_i && wready_o && filling_q == (n == 1)),
                .data_i ({wlast_i, wstrb_i, wdata_i}),
                .full_o (full[n]),
                .pop_i  (send && upper_q),
                .valid_o(waiting),
                .data_o ({last, strobes, data})
            );

            always @(posedge clk_i) begin
                if (m_axi_wready[n]) valid_q <= 1'b0;
                if (send) begin
                    {valid_q, last_q, upper_q} <= {1'b1, last && upper_q, !upper_q};
                    data_q    <= upper_q ? data[PORT_BITS+:PORT_BITS] : data[0+:PORT_BITS];
                    strobes_q <= upper_q ? strobes[BYTES+:BYTES] : strobes[0+:BYTES];
                end
                if (clear_i) {valid_q, last_q, upper_q, data_q, strobes_q} <= 0;
            end

            assign {m_axi_wvalid[n], m_axi_wlast[n]} = {valid_q, last_q};
            assign m_axi_wdata[n*PORT_BITS+:PORT_BITS] = data_q;
            assign m_axi_wstrb[n*BYTES+:BYTES] = strobes_q;

            o2r_fifo #(
                .WIDTH(1),
                .DEPTH(OUTSTANDING / 2)
            ) responses (
                .clk_i  (clk_i),
                .clear_i(clear_i),
                .push_i (m_axi_bvalid[n]),
                .data_i (m_axi_bresp[2*n+1]),
                .full_o (unused_full),
                .pop_i  (bvalid_o && answering_q == (n == 1)),
                .valid_o(answered[n]),
                .data_o (failed[n])
            );
        end
    endgenerate

    wire unused = &m_axi_bresp;
endmodule
