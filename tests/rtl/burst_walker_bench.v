// o2r_burst_walker against loops that visit one element at a time, with stalls on both sides, a
// stream limit that creeps forward, and transfers that a clear cuts short.
module burst_walker_bench #(
    parameter integer SEED            = 1,
    parameter integer BURST_ELEMENTS  = 8,
    parameter integer STREAM_ELEMENTS = 0,
    parameter integer OFFSET_BITS     = 31,
    parameter integer PLACE_BITS      = 20,
    parameter integer RUN_BITS        = 20,
    parameter integer LOOP_BITS       = 12
);
    `include "bench.vh"
    localparam integer TRANSFERS = 80, PATIENCE = 100 * BURST_ELEMENTS;
    localparam STREAM = STREAM_ELEMENTS != 0;

    reg clear = 1, valid = 0, taken = 0;
    reg [OFFSET_BITS-1:0] address, inner_jump, outer_jump;
    reg [PLACE_BITS-1:0] place, place_inner_jump, place_outer_jump, limit = 0;
    reg [RUN_BITS-1:0] run;
    reg [LOOP_BITS-1:0] last_inner, last_outer;
    wire take, burst_valid, burst_last;
    wire [OFFSET_BITS-1:0] burst_address;
    wire [11:0] burst_count;
    wire [PLACE_BITS-1:0] burst_place;

    o2r_burst_walker #(BURST_ELEMENTS, STREAM_ELEMENTS, OFFSET_BITS, PLACE_BITS, RUN_BITS, LOOP_BITS, LOOP_BITS) walker (
        .clk_i             (clk),
        .clear_i           (clear),
        .valid_i           (valid),
        .take_o            (take),
        .address_i         (address),
        .run_i             (run),
        .last_inner_i      (last_inner),
        .last_outer_i      (last_outer),
        .inner_jump_i      (inner_jump),
        .outer_jump_i      (outer_jump),
        .place_i           (place),
        .place_inner_jump_i(place_inner_jump),
        .place_outer_jump_i(place_outer_jump),
        .stream_limit_i    (limit),
        .burst_valid_o     (burst_valid),
        .burst_taken_i     (taken),
        .burst_address_o   (burst_address),
        .burst_count_o     (burst_count),
        .burst_place_o     (burst_place),
        .burst_last_o      (burst_last)
    );

    reg [PLACE_BITS-1:0] streamed = 0, room;

    task tick;
        begin
            @(negedge clk) room = limit - streamed;
            if (STREAM && chance(30)) limit = limit + between(0, STREAM_ELEMENTS - room) / between(1, 8);
        end
    endtask

    task take_burst(input [OFFSET_BITS-1:0] at, input integer count, input [PLACE_BITS-1:0] to, input last);
        integer waited;
        begin
            for (waited = 0; !burst_valid || chance(40); waited = waited + 1) begin
                check(waited < PATIENCE, "the wait for a burst");
                check(!take, "take_o in a stall");
                tick;
            end
            check(burst_address == at, "a burst's address");
            check(burst_count == count, "a burst's count");
            check(burst_place == (STREAM ? streamed : to), "a burst's place");
            check(!STREAM || room >= count, "the room for a burst");
            taken = 1;
            #1 check(burst_last == last && take == last, "the end of a transfer");
            streamed = streamed + count;
            tick;
            taken = 0;
            #1;
        end
    endtask

    reg [OFFSET_BITS-1:0] start, at;
    reg [PLACE_BITS-1:0] place_start;
    integer transfer, outer, inner, element, count;

    initial begin
        @(negedge clk) clear = 0;
        for (transfer = 0; transfer < TRANSFERS; transfer = transfer + 1) begin : walk
            {address, inner_jump, outer_jump} = {$random(seed), $random(seed), $random(seed)};
            {place, place_inner_jump, place_outer_jump} = {$random(seed), $random(seed), $random(seed)};
            if (chance(30)) address = address / BURST_ELEMENTS * BURST_ELEMENTS;
            run = chance(50) ? between(1, 3 * BURST_ELEMENTS) : chance(30) ? 1 : BURST_ELEMENTS + between(-1, 1);
            last_inner = between(0, 3);
            last_outer = between(0, 3);
            valid = 1;
            {start, place_start} = {address, place};
            for (outer = 0; outer <= last_outer; outer = outer + 1)
                for (inner = 0; inner <= last_inner; inner = inner + 1) begin
                    if (chance(2)) begin
                        {clear, valid, limit, streamed} = {2'b10, {(2 * PLACE_BITS) {1'b0}}};
                        @(negedge clk) clear = 0;
                        disable walk;
                    end
                    count = 0;
                    for (element = 1; element <= run; element = element + 1) begin
                        count = count + 1;
                        at = start + element;
                        if (element == run || at % BURST_ELEMENTS == 0) begin
                            take_burst(at - count, count, place_start + element - count,
                                       element == run && inner == last_inner && outer == last_outer);
                            count = 0;
                        end
                    end
                    start = start + (inner == last_inner ? outer_jump : inner_jump);
                    place_start = place_start + (inner == last_inner ? place_outer_jump : place_inner_jump);
                end
            valid = 0;
            while (chance(50)) begin
                tick;
                check(!burst_valid, "a burst with no transfer");
            end
        end
        pass;
    end
endmodule
