// The AXI4-Lite port of o2r_core, under any host that keeps AXI's rules.
module registers_proof (
    input logic aclk,
    input logic aresetn,
    input logic [7:0] s_axi_awaddr, s_axi_araddr,
    input logic [31:0] s_axi_wdata, s_axi_rdata,
    input logic [1:0] s_axi_bresp, s_axi_rresp,
    input logic s_axi_awvalid, s_axi_wvalid, s_axi_bvalid, s_axi_arvalid, s_axi_rvalid,
    input logic s_axi_awready, s_axi_wready, s_axi_bready, s_axi_arready, s_axi_rready
);
    wire clk = aclk, reset = !aresetn;
    logic started;
    power_up power (.*);

    handshake_rules #(8, 0) aw (clk, reset, s_axi_awvalid, s_axi_awready, s_axi_awaddr);
    handshake_rules #(32, 0) w (clk, reset, s_axi_wvalid, s_axi_wready, s_axi_wdata);
    handshake_rules #(8, 0) ar (clk, reset, s_axi_arvalid, s_axi_arready, s_axi_araddr);
    handshake_rules #(2) b (clk, reset, s_axi_bvalid, s_axi_bready, s_axi_bresp);
    handshake_rules #(34) r (clk, reset, s_axi_rvalid, s_axi_rready, {s_axi_rresp, s_axi_rdata});

    // What has been taken and not yet answered, and the clocks for which a write has waited on the core.
    logic [1:0] addresses_q, words_q, reads_q, delay_q;
    wire wrote = s_axi_bvalid && s_axi_bready, read = s_axi_rvalid && s_axi_rready;
    wire owes_write = s_axi_awvalid && s_axi_wvalid || addresses_q != 0;
    always_ff @(posedge clk) begin
        addresses_q <= addresses_q + (s_axi_awvalid && s_axi_awready) - wrote;
        words_q     <= words_q + (s_axi_wvalid && s_axi_wready) - wrote;
        reads_q     <= reads_q + (s_axi_arvalid && s_axi_arready) - read;
        delay_q     <= owes_write && !s_axi_bvalid ? delay_q + 1 : 0;
        if (reset) {addresses_q, words_q, reads_q, delay_q} <= 0;
    end

    wire accepting = o2r_core.registers.accept_q, writing = o2r_core.registers.write_q;

    always_comb
        if (started && !reset) begin
            response_follows_write: assert (!s_axi_bvalid || addresses_q != 0 && words_q != 0);
            write_is_answered: assert (delay_q < 3 || s_axi_bvalid);
            one_write_at_a_time: assert (addresses_q <= 1 && words_q <= 1);
            data_follows_read: assert (!s_axi_rvalid || reads_q != 0);
            read_is_answered: assert (reads_q == 0 ? s_axi_arready : s_axi_rvalid && reads_q == 1);

            lemma_stages: assert (2'(accepting) + writing + s_axi_bvalid <= 1 && (!accepting || aw.waiting_q && w.waiting_q));
            lemma_counts: assert (addresses_q == words_q && words_q == (writing || s_axi_bvalid));
            lemma_delay: assert (s_axi_bvalid || delay_q == {writing, accepting});

            `COVER(a_write_waits_behind_a_response, b.waiting_q && aw.waiting_q && w.waiting_q && wrote)
            `COVER(a_read_waits_behind_data, r.waiting_q && ar.waiting_q && read && s_axi_rdata != 0)
            `COVER(a_run_starts, !o2r_core.clear)
        end
endmodule

bind o2r_core registers_proof proof (.*);
