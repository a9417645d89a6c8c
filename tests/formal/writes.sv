// The AW, W and B channels of o2r_core, and the queues that write data passes through.
module writes_proof
    import bursts::*;
#(
    parameter int PORTS       = 1,
    parameter int BUS_BITS    = 32,
    parameter int BURST_BEATS = 4
) (
    input logic aclk, aresetn, clear,
    input logic [31:12] work_base,
    input logic [31:0] work_bytes,
    input logic [PORTS-1:0] m_axi_awvalid, m_axi_awready, m_axi_wvalid, m_axi_wready, m_axi_wlast,
    input logic [PORTS-1:0] m_axi_bvalid, m_axi_bready,
    input logic [PORTS-1:0][31:0] m_axi_awaddr,
    input logic [PORTS-1:0][7:0] m_axi_awlen,
    input logic [PORTS-1:0][2:0] m_axi_awsize,
    input logic [PORTS-1:0][1:0] m_axi_awburst,
    input logic [PORTS-1:0][BUS_BITS-1:0] m_axi_wdata,
    input logic [PORTS-1:0][BUS_BITS/8-1:0] m_axi_wstrb
);
    wire clk = aclk, reset = !aresetn;
    logic started;
    power_up power (.*);

    `define WRITER o2r_core.writer
    `define PORT o2r_core.writer.port
    localparam int READ_CYCLES = 4, STAGED_BEATS = 8, INNER_BITS = $clog2(BURST_BEATS / PORTS);
    wire number oldest = `WRITER.awaiting_response.head_q, outstanding = `WRITER.awaiting_response.rules.level;
    wire [OUTSTANDING-1:0][INNER_BITS-1:0] last_beats = `PORT.lemmas.last_beats;

    // The lemmas label each beat on its way to the bus with its position. Each must belong to an outstanding
    // burst, be marked as that burst's last just if it is, and have the next beat behind it.
    typedef struct packed {
        number burst;
        logic [INNER_BITS-1:0] beat;
    } position;

    function automatic position after(position at, logic last, int stride);
        return last ? '{at.burst + number'(stride), 0} : '{at.burst, at.beat + 1'b1};
    endfunction

    function automatic logic leads_to(position at, logic present, logic last, position behind, int stride);
        logic [INNER_BITS-1:0] last_beat = last_beats[slot'(at.burst)];
        if (!present) return behind == at;
        return number'(at.burst - oldest) < outstanding && at.beat <= last_beat && last == (at.beat == last_beat) &&
               behind == after(at, last, stride);
    endfunction

    position leaving;  // the next beat to leave o2r_writer
    position [READ_CYCLES:1] delayed;
    position [STAGED_BEATS-1:0] staged;
    wire position [READ_CYCLES:0] reading = {delayed, `PORT.issued.head_q, `PORT.beat_q};
    wire [2:0] head = 3'(`WRITER.staging.head_q), tail = 3'(`WRITER.staging.tail_q);
    always_ff @(posedge clk) begin
        delayed <= reading[READ_CYCLES-1:0];
        if (`WRITER.staging.push_i) staged[tail] <= reading[READ_CYCLES];
        if (o2r_core.wvalid && o2r_core.wready) leaving <= after(leaving, o2r_core.wlast, 1);
        if (clear) {leaving, delayed} <= 0;
    end

    for (genvar i = 1; i <= READ_CYCLES; i++) begin : stage
        wire last = `WRITER.read_shape.delayed.stage[i-1].data_q[$bits(`WRITER.read_mask)];
        always_comb if (started) lemma_beat: assert (leads_to(reading[i], `WRITER.reading[i], last, reading[i-1], 1));
    end

    for (genvar i = 0; i < STAGED_BEATS; i++) begin : staging
        wire [2:0] here = i, next = here + 1'b1;
        wire last = `WRITER.staging.words[i][$bits(`WRITER.staging.data_i)-1];
        always_comb
            if (started && 3'(here - head) < `WRITER.staging.rules.level)
                lemma_beat: assert (leads_to(staged[i], 1, last, next == tail ? reading[READ_CYCLES] : staged[next], 1));
    end

    always_comb
        if (started) begin
            lemma_beat: assert (leads_to(leaving, o2r_core.wvalid, o2r_core.wlast,
                                         `WRITER.staged ? staged[head] : reading[READ_CYCLES], 1));
            lemma_credits: assert (5'(`WRITER.room_q) + `WRITER.staging.rules.level +
                                   5'($countones(`WRITER.reading[READ_CYCLES:1])) == 5'(STAGED_BEATS));
            lemma_issued: assert (`WRITER.awaiting_response.tail_q == `PORT.lemmas.issued &&
                                  `PORT.issued.rules.level <= outstanding && outstanding >= `PORT.axi_valid_o);
            lemma_area: assert (!`PORT.lemmas.passed || within_area(`PORT.axi_address_o, `PORT.lemmas.bytes, work_base,
                                                                    work_bytes, PORTS * BUS_BITS / 8));
            lemma_idle: assert (o2r_core.registers.busy_q || outstanding == 0);
            lemma_clear: assert (o2r_core.registers.idle_q != o2r_core.registers.busy_q);

            `COVER(all_bursts_are_outstanding, outstanding == OUTSTANDING)
            `COVER(a_burst_is_refused, o2r_core.write_range)
            `COVER(a_burst_is_answered, oldest == 1)
        end

    for (genvar p = 0; p < PORTS; p++) begin : port
        number accepted, offered, written, finished;
        logic [OUTSTANDING-1:0][7:0] lengths;
        logic [7:0] beat;
        address_rules #(p, PORTS, BUS_BITS) aw (
            .between_runs(clear), .valid(m_axi_awvalid[p]), .ready(m_axi_awready[p]), .address(m_axi_awaddr[p]),
            .length(m_axi_awlen[p]), .size(m_axi_awsize[p]), .kind(m_axi_awburst[p]), .base(work_base),
            .area_bytes(work_bytes), .*);
        handshake_rules #(BUS_BITS + BUS_BITS / 8 + 1) w (
            clk, reset, m_axi_wvalid[p], m_axi_wready[p], {m_axi_wdata[p], m_axi_wstrb[p], m_axi_wlast[p]});

        wire moves = m_axi_wvalid[p] && m_axi_wready[p];
        always_ff @(posedge clk) begin
            if (moves) beat <= m_axi_wlast[p] ? 0 : beat + 1;
            if (moves && m_axi_wlast[p]) written <= written + number'(PORTS);
            if (m_axi_bvalid[p]) finished <= finished + number'(PORTS);
            if (clear) {written, finished, beat} <= {number'(p), number'(p), 8'd0};
        end

        // AXI's rule for the memory: it answers a burst once it has both the address and the last beat.
        always_comb if (started && m_axi_bvalid[p]) assume (finished != accepted && finished != written);

        logic lengths_agree;
        always_comb begin
            lengths_agree = 1;
            for (int age = 0; age < OUTSTANDING; age++) begin
                automatic slot burst = slot'(oldest) + slot'(age);
                if (age < outstanding && burst % PORTS == p)
                    lengths_agree &= lengths[burst] == last_beats[burst] * PORTS + PORTS - 1;
            end
            if (started) begin
                beats_have_an_address: assert (!m_axi_wvalid[p] || written != offered);
                wlast_follows_awlen: assert (!m_axi_wvalid[p] || m_axi_wlast[p] == (beat == lengths[slot'(written)]));
                response_is_never_refused: assert (m_axi_bready[p]);
                lemma_lengths: assert (lengths_agree);
                lemma_accepted: assert (accepted == next_on(`PORT.lemmas.accepted, p, PORTS));
                lemma_finished: assert (finished % PORTS == p && written % PORTS == p &&
                                        number'(finished - oldest) <= number'(accepted - oldest) &&
                                        number'(finished - oldest) <= number'(written - oldest) &&
                                        number'(written - oldest) <= number'(offered - oldest));
                `COVER(data_goes_before_awready, written != accepted && written == offered && m_axi_awvalid[p])
            end
        end

        if (PORTS == 1) begin : alone
            always_comb if (started) lemma_in_step: assert (finished == oldest && written == leaving.burst && beat == leaving.beat);
        end else begin : paired
            `define HALVES o2r_core.two_ports.writes.port[p]
            typedef logic [$clog2(BURST_BEATS)-1:0] index;
            wire index head = index'(`HALVES.beats.head_q), tail = index'(`HALVES.beats.tail_q);
            wire position entering = leaving.burst[0] == p ? leaving : position'{leaving.burst + 1'b1, 0};
            position [BURST_BEATS-1:0] queued;
            always_ff @(posedge clk) if (`HALVES.beats.push_i) queued[tail] <= leaving;

            for (genvar i = 0; i < BURST_BEATS; i++) begin : queue
                wire index here = i, next = here + 1'b1;
                wire last = `HALVES.beats.words[i][$bits(`HALVES.beats.data_i)-1];
                always_comb
                    if (started && index'(here - head) < `HALVES.beats.rules.level)
                        lemma_beat: assert (leads_to(queued[i], 1, last, next == tail ? entering : queued[next], 2));
            end

            // A beat leaves the port's queue when its upper half enters the output register.
            always_comb
                if (started) begin
                    lemma_beat: assert (beat < BURST_BEATS &&
                                        leads_to('{written, INNER_BITS'(beat >> 1)}, m_axi_wvalid[p] && beat[0],
                                                 m_axi_wlast[p], `HALVES.waiting ? queued[head] : entering, 2));
                    lemma_halves: assert (`HALVES.upper_q == (beat[0] ^ m_axi_wvalid[p]) && (!`HALVES.upper_q || `HALVES.waiting));
                    lemma_responses: assert (number'(finished - next_on(oldest, p, 2)) == 2 * `HALVES.responses.rules.level);
                end
        end
    end

    if (PORTS == 2) begin : turns
        `define TURNS o2r_core.two_ports.writes
        always_comb
            if (started) begin
                lemma_turns: assert ({`TURNS.asking_q, `TURNS.filling_q, `TURNS.answering_q} ==
                                     {`PORT.lemmas.accepted[0], leaving.burst[0], oldest[0]});
                lemma_leaving: assert (number'(leaving.burst - oldest) <= outstanding);
                `COVER(a_later_burst_overtakes, port[1].finished == 3 && port[0].written == 0)
            end
    end
endmodule

bind o2r_core writes_proof #(PORTS, BUS_BITS, BURST_BEATS) proof (.*);
