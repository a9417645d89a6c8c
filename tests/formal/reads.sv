// The AR and R channels of o2r_core, and the queues that read data lands in.
`include "o2r_widths.vh"

module reads_proof
    import bursts::*;
#(
    parameter int PORTS       = 1,
    parameter int BUS_BITS    = 32,
    parameter int BURST_BEATS = 4
) (
    input logic aclk, aresetn, clear,
    input logic [31:12] image_base, work_base,
    input logic [31:0] image_bytes, work_bytes,
    input logic [PORTS-1:0] m_axi_arvalid, m_axi_arready, m_axi_rvalid, m_axi_rready, m_axi_rlast,
    input logic [PORTS-1:0][31:0] m_axi_araddr,
    input logic [PORTS-1:0][7:0] m_axi_arlen,
    input logic [PORTS-1:0][2:0] m_axi_arsize,
    input logic [PORTS-1:0][1:0] m_axi_arburst
);
    localparam int INNER_BEATS = BURST_BEATS / PORTS, PREFETCH_BEATS = `O2R_FORMAT_PREFETCH_BEATS;

    wire clk = aclk, reset = !aresetn;
    logic started;
    power_up power (.*);

    `define PORT o2r_core.reader.port
    wire in_image = `PORT.issue_tag_o[0];
    wire [31:12] base = in_image ? image_base : work_base;
    wire [31:0] area_bytes = in_image ? image_bytes : work_bytes;
    wire number oldest = `PORT.issued.head_q, outstanding = `PORT.issued.rules.level;

    always_comb
        if (started) begin
            lemma_area: assert (!`PORT.lemmas.passed ||
                                within_area(`PORT.axi_address_o, `PORT.lemmas.bytes, base, area_bytes, PORTS * BUS_BITS / 8));
            lemma_offer: assert (outstanding >= `PORT.axi_valid_o);
            lemma_idle: assert (o2r_core.registers.busy_q || outstanding == 0);
            lemma_clear: assert (o2r_core.registers.idle_q != o2r_core.registers.busy_q);
            lemma_taken: assert ($onehot0(o2r_core.read_taken) && (o2r_core.read_taken == 0 || !`PORT.pending_q));
        end

    for (genvar p = 0; p < PORTS; p++) begin : port
        number accepted, finished;
        logic [OUTSTANDING-1:0][7:0] lengths;
        logic [7:0] beat;
        address_rules #(p, PORTS, BUS_BITS) ar (
            .between_runs(clear), .valid(m_axi_arvalid[p]), .ready(m_axi_arready[p]), .address(m_axi_araddr[p]),
            .length(m_axi_arlen[p]), .size(m_axi_arsize[p]), .kind(m_axi_arburst[p]), .offered(), .*);

        always_ff @(posedge clk) begin
            if (m_axi_rvalid[p]) beat <= m_axi_rlast[p] ? 0 : beat + 1;
            if (m_axi_rvalid[p] && m_axi_rlast[p]) finished <= finished + number'(PORTS);
            if (clear) {finished, beat} <= {number'(p), 8'd0};
        end

        // AXI's rule for the memory: it sends the beats of the bursts that it has accepted, in order.
        always_comb
            if (started && m_axi_rvalid[p])
                assume (finished != accepted && m_axi_rlast[p] == (beat == lengths[slot'(finished)]));

        logic lengths_agree;
        always_comb begin
            lengths_agree = 1;
            for (int age = 0; age < OUTSTANDING; age++) begin
                automatic slot burst = slot'(oldest) + slot'(age);
                if (age < outstanding && burst % PORTS == p)
                    lengths_agree &= lengths[burst] == `PORT.lemmas.last_beats[burst] * PORTS + PORTS - 1;
            end
            if (started) begin
                data_is_never_refused: assert (m_axi_rready[p]);
                lemma_lengths: assert (lengths_agree);
                lemma_accepted: assert (accepted == next_on(`PORT.lemmas.accepted, p, PORTS));
                lemma_finished: assert (finished % PORTS == p && number'(finished - oldest) <= number'(accepted - oldest));
                lemma_beat: assert (beat <= (finished == accepted ? 0 : lengths[slot'(finished)]));
            end
        end

        if (PORTS == 1) begin : alone
            always_comb if (started) lemma_in_step: assert (finished == oldest && beat == `PORT.beat_q);
        end else begin : paired
            // The port's queue holds just the pairs of beats that have come and not been passed on.
            `define ARRIVED o2r_core.two_ports.reads.port[p].arrived
            localparam int DEPTH = `ARRIVED.DEPTH;
            logic [DEPTH-1:0] lasts;
            for (genvar i = 0; i < DEPTH; i++) assign lasts[i] = `ARRIVED.words[i][2*BUS_BITS+1];

            logic [$clog2(DEPTH):0] count;
            logic agrees;
            always_comb begin
                {count, agrees} = 1;
                for (int age = 0; age < OUTSTANDING; age++)
                    for (int pair = 0; pair < INNER_BEATS; pair++) begin
                        automatic number burst = oldest + number'(age);
                        automatic logic [7:0] last = `PORT.lemmas.last_beats[slot'(burst)];
                        automatic logic came = age < number'(finished - oldest) || burst == finished && pair < beat / 2;
                        automatic logic went = age == 0 && pair < `PORT.beat_q + o2r_core.rvalid;
                        if (age < outstanding && burst[0] == p && pair <= last) begin
                            if (went) agrees &= came;
                            if (came && !went) begin
                                agrees &= lasts[$clog2(DEPTH)'(`ARRIVED.head_q + count)] == (pair == last);
                                count++;
                            end
                        end
                    end
                if (started) begin
                    lemma_queue: assert (agrees && count == `ARRIVED.rules.level);
                    lemma_half: assert (o2r_core.two_ports.reads.port[p].has_first_q == beat[0]);
                end
            end
        end
    end

    if (PORTS == 2) begin : turns
        always_comb
            if (started) begin
                no_stray_beat: assert (!o2r_core.rvalid || outstanding != 0);
                lemma_asking: assert (o2r_core.two_ports.reads.asking_q == `PORT.lemmas.accepted[0]);
                lemma_answering: assert (o2r_core.two_ports.reads.answering_q ==
                                         (oldest[0] ^ (o2r_core.rvalid && `PORT.beat_last_o)));
                `COVER(a_later_burst_overtakes, port[1].finished == 3 && port[0].finished == 0 && port[0].beat == 0)
            end
    end

    // Each of a descriptor queue's credits is unspent, or a beat on its way, or a beat in its FIFO.
    localparam int TAG_BITS = $bits(`PORT.tag_i), LANDING_BITS = $bits(`PORT.landing_q);
    localparam int SOURCES = $bits(o2r_core.read_taken);
    typedef logic [$clog2(PREFETCH_BEATS):0] credits;
    for (genvar q = 0; q < `O2R_QUEUE_COUNT; q++) begin : queue
        `define QUEUE o2r_core.queue[q].descriptors
        wire pending = `PORT.pending_q && `PORT.pending_tag_o[TAG_BITS-SOURCES+q];
        wire checked = `PORT.checked_q && `PORT.issue_tag_o[TAG_BITS-SOURCES+q];
        wire lands = `PORT.beat_taken_i && `PORT.beat_tag_o[TAG_BITS-SOURCES+q];
        wire credits checked_beats = checked ? credits'(`PORT.axi_length_o) + 1'b1 : 0;

        credits [OUTSTANDING-1:0] owed;  // by each outstanding burst
        for (genvar i = 0; i < OUTSTANDING; i++) begin : burst
            wire slot age = slot'(i) - slot'(oldest);
            wire ours = age < outstanding && `PORT.issued.words[i][LANDING_BITS-SOURCES+q];
            wire credits left = credits'(`PORT.lemmas.last_beats[i]) + 1'b1 - credits'(age == 0 ? `PORT.beat_q : 0);
            always_ff @(posedge clk) begin
                if (lands && age == 0) owed[i] <= owed[i] - 1'b1;
                if (`PORT.issue_o && slot'(`PORT.lemmas.issued) == i) owed[i] <= checked_beats;
                if (clear) owed[i] <= 0;
            end
            always_comb if (started) lemma_owed: assert (owed[i] == (ours ? left : 0));
        end

        credits owed_q, spent_q;  // by all of those, and with the bursts that are yet to be issued
        always_ff @(posedge clk) begin
            owed_q  <= owed_q + (`PORT.issue_o ? checked_beats : 0) - lands;
            spent_q <= spent_q + (`QUEUE.fetch_taken_i ? `QUEUE.fetch_beats : 0) - lands;
            if (clear) {owed_q, spent_q} <= 0;
        end

        logic [$bits(credits)+$bits(slot)-1:0] sum;
        always_comb begin
            sum = 0;
            for (int i = 0; i < OUTSTANDING; i++) sum += owed[i];
            if (started) begin
                lemma_owed: assert (sum == owed_q);
                lemma_spent: assert (8'(spent_q) == 8'(owed_q) + checked_beats + (pending ? 8'(`PORT.length) + 1'b1 : 8'd0));
                lemma_credits: assert (8'(spent_q) + `QUEUE.arrival_i + `QUEUE.prefetched.rules.level + `QUEUE.room_q ==
                                       8'(PREFETCH_BEATS));
                lemma_wanted: assert (!(`QUEUE.wanted_q || `QUEUE.fetch_taken_i) || `QUEUE.room_q >= `QUEUE.CHUNK);
            end
        end
    end

    always_comb
        if (started) begin
            `COVER(all_bursts_are_outstanding, outstanding == OUTSTANDING && !`PORT.axi_valid_o)
            `COVER(a_descriptor_beat_lands, o2r_core.queue[0].descriptors.buffered)
            `COVER(a_burst_is_refused, o2r_core.read_range)
        end
endmodule

bind o2r_core reads_proof #(PORTS, BUS_BITS, BURST_BEATS) proof (.*);
