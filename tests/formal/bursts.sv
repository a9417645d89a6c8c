// What the proofs of the AXI4 master's two directions share.
`include "o2r_widths.vh"

package bursts;
    localparam int OUTSTANDING = `O2R_OUTSTANDING;

    // Bursts are numbered in the order of issue, from the start of a run, and take the ports in turn.
    typedef logic [$clog2(OUTSTANDING):0] number;
    typedef logic [$clog2(OUTSTANDING)-1:0] slot;

    // The first burst from this one on that goes to the port.
    function automatic number next_on(number burst, int port, int ports);
        return burst + number'(ports == 2 && burst[0] != port);
    endfunction

    function automatic logic within_4_kib(logic [31:0] address, logic [15:0] bytes);
        return 17'(address[11:0]) + bytes <= 4096;
    endfunction

    // The bus moves whole beats, so an area's last beat counts as part of it.
    function automatic logic within_area(logic [31:0] address, logic [15:0] bytes, logic [31:12] base,
                                         logic [31:0] area_bytes, int beat_bytes);
        logic [31:0] offset = {address[31:12] - base, address[11:0]};
        return 33'(offset) + 16'(bytes - 16'(beat_bytes)) < 33'(area_bytes);
    endfunction
endpackage

// The rules of one port's AR or AW channel, and a record of its bursts.
module address_rules
    import bursts::*;
#(
    parameter int PORT     = 0,
    parameter int PORTS    = 1,
    parameter int BUS_BITS = 32
) (
    input logic clk, reset, started,
    input logic between_runs,
    input logic valid, ready,
    input logic [31:0] address,
    input logic [7:0] length,
    input logic [2:0] size,
    input logic [1:0] kind,
    input logic [31:12] base,
    input logic [31:0] area_bytes,
    input number finished,  // the oldest burst that the memory has not answered in full
    output number accepted, offered,
    output logic [OUTSTANDING-1:0][7:0] lengths
);
    handshake_rules #(45) handshake (clk, reset, valid, ready, {address, length, size, kind});

    logic [OUTSTANDING-1:0][7:0] lengths_q;
    always_comb begin
        lengths = lengths_q;
        if (valid) lengths[slot'(accepted)] = length;
    end
    assign offered = accepted + number'(valid ? PORTS : 0);
    always_ff @(posedge clk) begin
        lengths_q <= lengths;
        if (ready) accepted <= offered;
        if (reset || between_runs) accepted <= PORT;
    end

    wire [15:0] bytes = (16'(length) + 16'd1) << size;

    always_comb
        if (started) begin
            whole_beats: assert (!valid || kind == 1 && 8 << size == BUS_BITS && address % (BUS_BITS / 8) == 0);
            stays_within_4_kib: assert (!valid || within_4_kib(address, bytes));
            stays_within_area: assert (!valid || within_area(address, bytes, base, area_bytes, PORTS * BUS_BITS / 8));
            few_outstanding: assert (number'(offered - finished) <= OUTSTANDING);
            quiet_between_runs: assert (reset || !between_runs || offered == finished);
        end
endmodule

// Inside each o2r_burst_port, whose beats span all ports.
module burst_port_lemmas
    import bursts::*;
#(
    parameter int BUS_BITS    = 32,
    parameter int BURST_BEATS = 2
) (
    input logic clk_i, checked_q, in_range_q, axi_valid_o, beat_valid_o,
    input logic [31:0] axi_address_o,
    input logic [7:0] axi_length_o
);
    typedef logic [$clog2(BURST_BEATS)-1:0] beat;

    logic started_q = 0;
    always_ff @(posedge clk_i) started_q <= 1;

    beat [OUTSTANDING-1:0] last_beats;
    for (genvar i = 0; i < OUTSTANDING; i++) assign last_beats[i] = beat'(o2r_burst_port.issued.words[i]);

    wire number issued = o2r_burst_port.issued.tail_q, accepted = issued - number'(axi_valid_o);
    wire [15:0] bytes = (16'(axi_length_o) + 16'd1) << $clog2(BUS_BITS / 8);
    wire passed = checked_q && in_range_q || axi_valid_o;

    always_comb
        if (started_q) begin
            lemma_checked: assert (!checked_q || !axi_valid_o && axi_length_o == beat'(o2r_burst_port.landing_q));
            lemma_offered: assert (!axi_valid_o || axi_length_o == last_beats[slot'(accepted)]);
            lemma_shape: assert (!passed || within_4_kib(axi_address_o, bytes) && axi_address_o % (BUS_BITS / 8) == 0);
            lemma_beat: assert (o2r_burst_port.beat_q <= (beat_valid_o ? o2r_burst_port.last_beat : 0));
        end
endmodule

bind o2r_burst_port burst_port_lemmas #(BUS_BITS, BURST_BEATS) lemmas (.*);
