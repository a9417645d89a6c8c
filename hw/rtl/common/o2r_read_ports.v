// Spreads read bursts over two AXI ports in turn, and gives their data back in order, in beats twice
// as wide. Each port's queue holds all that it can have been asked for, so data is never refused.
`include "o2r_checks.vh"

module o2r_read_ports #(
    parameter integer PORT_BITS   = 128,
    parameter integer BURST_BEATS = 16,   // on a port
    parameter integer OUTSTANDING = 16    // bursts, on both ports together
) (
    input wire clk_i,
    input wire clear_i,

    input  wire                   arvalid_i,
    output wire                   arready_o,
    output reg                    rvalid_o,
    output reg  [2*PORT_BITS-1:0] rdata_o,
    output reg                    error_o,

    output wire [            1:0] m_axi_arvalid,
    input  wire [            1:0] m_axi_arready,
    input  wire [            1:0] m_axi_rvalid,
    input  wire [2*PORT_BITS-1:0] m_axi_rdata,
    input  wire [            3:0] m_axi_rresp,
    input  wire [            1:0] m_axi_rlast
);
    localparam integer WORD_BITS = 2 * PORT_BITS + 2;

    `O2R_REQUIRE(BURST_BEATS >= 2 && OUTSTANDING % 2 == 0, BURST_BEATS_must_be_at_least_2_and_OUTSTANDING_even)

    reg asking_q, answering_q;  // whose turn it is
    wire [1:0] waiting;
    wire [WORD_BITS-1:0] words[0:1];
    wire [WORD_BITS-1:0] word = words[answering_q];

    assign m_axi_arvalid = {arvalid_i && asking_q, arvalid_i && !asking_q};
    assign arready_o     = m_axi_arready[asking_q];

    genvar n;
    generate
        for (n = 0; n < 2; n = n + 1) begin : port
            reg [PORT_BITS-1:0] first_q;
            reg has_first_q, first_failed_q;
            wire unused_full;

            always @(posedge clk_i) begin
                if (m_axi_rvalid[n]) begin
                    {first_q, first_failed_q} <= {m_axi_rdata[n*PORT_BITS+:PORT_BITS], m_axi_rresp[2*n+1]};
                    has_first_q <= !has_first_q;
                end
                if (clear_i) has_first_q <= 1'b0;
            end

            o2r_fifo #(
                .WIDTH(WORD_BITS),
                .DEPTH(OUTSTANDING * BURST_BEATS / 4)
            ) arrived (
                .clk_i  (clk_i),
                .clear_i(clear_i),
                .push_i (m_axi_rvalid[n] && has_first_q),
                .data_i ({m_axi_rlast[n], first_failed_q || m_axi_rresp[2*n+1], m_axi_rdata[n*PORT_BITS+:PORT_BITS], first_q}),
                .full_o (unused_full),
                .pop_i  (waiting[n] && answering_q == (n == 1)),
                .valid_o(waiting[n]),
                .data_o (words[n])
            );
        end
    endgenerate

    always @(posedge clk_i) begin
        if (arvalid_i && arready_o) asking_q <= !asking_q;
        rvalid_o <= waiting[answering_q];
        if (waiting[answering_q]) begin
            {error_o, rdata_o} <= word[WORD_BITS-2:0];
            if (word[WORD_BITS-1]) answering_q <= !answering_q;
        end
        if (clear_i) {asking_q, answering_q, rvalid_o} <= 0;
    end

    wire unused = &m_axi_rresp;
endmodule
