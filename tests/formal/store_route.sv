// A core with a scratchpad has a switch between its writer and the bus. The rules of writes.sv carry over
// if the switch never moves under a burst, which depends on the real queue and walker.
`include "o2r_widths.vh"

module store_route_proof (
    input logic aclk, aresetn, clear, mirror
);
    logic started;
    power_up power (aclk, !aresetn, started);

    `define QUEUE o2r_core.queue[`O2R_QUEUE_STORE].descriptors
    `define ROUTE o2r_core.with_scratchpad.store_route
    `define WALKER o2r_core.writer.walker.bursts
    `define PORT o2r_core.writer.port
    `define AWAITING o2r_core.writer.awaiting_response
    localparam int OUTSTANDING = `O2R_OUTSTANDING;
    typedef logic [$clog2(OUTSTANDING)-1:0] slot;

    // The host writes PROGRESS before each run, which leaves the queue drained.
    always_comb if (started && o2r_core.registers.start) assume (`QUEUE.drained_o);
    always_comb if (started) lemma_clear: assert (o2r_core.registers.idle_q != o2r_core.registers.busy_q);

    wire on_chip = o2r_core.with_scratchpad.stores_on_chip, outside = o2r_core.with_scratchpad.to_outside_q;
    logic [`O2R_TRANSFER_SHIFT_BITS+1:0] route_q;
    always_ff @(posedge aclk) route_q <= {`ROUTE.route_o, outside};

    // Of the bursts on their way: how many end a descriptor, and whether the youngest does.
    logic [3:0] endings;
    logic youngest_ends;
    always_comb begin
        {endings, youngest_ends} = {4'(o2r_core.writer.retire_o), 1'b1};
        for (int age = 0; age < OUTSTANDING; age++)
            if (age < `AWAITING.rules.level) begin
                youngest_ends = `AWAITING.words[slot'(`AWAITING.head_q + age)];
                endings += 4'(youngest_ends);
            end
        if (`PORT.checked_q) {endings, youngest_ends} = {endings + 4'(`PORT.issue_tag_o), `PORT.issue_tag_o};
        if (`PORT.pending_q) {endings, youngest_ends} = {endings + 4'(`PORT.pending_tag_o), `PORT.pending_tag_o};
    end

    wire walking = `WALKER.state_q != 0, under_way = `PORT.pending_q || `PORT.checked_q || `AWAITING.valid_o;

    always_comb
        if (started && !clear) begin
            route_holds: assert (!under_way || route_q == {`ROUTE.route_o, outside});
            lemma_offer: assert (!`QUEUE.valid_o ||
                                 `QUEUE.complete && !`QUEUE.exhausted_o && `QUEUE.check_q == `O2R_FORMAT_CHECK);
            lemma_same: assert (!`ROUTE.valid_o || `ROUTE.route_i == `ROUTE.route_o);
            lemma_walking: assert (walking ? `ROUTE.valid_o : youngest_ends);
            lemma_outside: assert (!(walking || under_way) || outside == (!on_chip || mirror));
            lemma_endings: assert (`QUEUE.taken_q - `QUEUE.progress_o == `O2R_PROGRESS_BITS'(endings));

            `COVER(another_route_waits, under_way && `QUEUE.valid_o && !`ROUTE.same_q && !outside)
        end
endmodule

bind o2r_core store_route_proof proof (.*);
