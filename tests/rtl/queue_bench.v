// o2r_queue against the list of descriptors in its memory, with stalls on fetching, arriving,
// taking and finishing. A run ends at its last descriptor, at a damaged one, or by an abort.
`include "o2r_widths.vh"

module queue_bench #(
    parameter integer SEED            = 1,
    parameter integer BITS            = 256,
    parameter integer ACTIVATION_BITS = 16,
    parameter integer BUS_BITS        = 128,
    parameter integer BURST_BEATS     = 16
);
    `include "bench.vh"
    localparam integer BEATS = BITS / BUS_BITS, LANES = BUS_BITS / ACTIVATION_BITS;
    localparam integer RUNS = 16, MOST = 24, PATIENCE = 20000;

    reg clear = 1, set_offset = 0, set_progress = 0, set_end = 0;
    reg fetch_taken = 0, arrival = 0, take = 0, retire = 0;
    reg [31:0] setting;
    reg [BUS_BITS-1:0] arrival_data;
    wire fetch_valid, valid, drained, exhausted, corrupt;
    wire [`O2R_OFFSET_BITS-1:0] fetch_address;
    wire [`O2R_BURST_COUNT_BITS-1:0] fetch_count;
    wire [BITS-1:0] descriptor;
    wire [`O2R_PROGRESS_BITS-1:0] progress;

    o2r_queue #(BITS, ACTIVATION_BITS, BUS_BITS, BURST_BEATS) queue (
        .clk_i          (clk),
        .clear_i        (clear),
        .set_offset_i   (set_offset),
        .set_progress_i (set_progress),
        .set_end_i      (set_end),
        .setting_i      (setting),
        .fetch_valid_o  (fetch_valid),
        .fetch_taken_i  (fetch_taken),
        .fetch_address_o(fetch_address),
        .fetch_count_o  (fetch_count),
        .arrival_i      (arrival),
        .arrival_data_i (arrival_data),
        .valid_o        (valid),
        .descriptor_o   (descriptor),
        .take_i         (take),
        .retire_i       (retire),
        .progress_o     (progress),
        .drained_o      (drained),
        .exhausted_o    (exhausted),
        .corrupt_o      (corrupt)
    );

    reg [BITS-1:0] list[0:MOST-1];
    integer first_beat, first, count, damaged;  // the run
    integer fetched, arrived, taken, retired;  // how far it has come
    integer memory_pace, engine_pace;

    task draw_list;
        integer n, i;
        for (n = 0; n < MOST; n = n + 1) begin
            list[n][7:0] = `O2R_FORMAT_CHECK;
            for (i = 8; i < BITS; i = i + 8) begin
                list[n][i+:8] = $random(seed);
                list[n][7:0]  = list[n][7:0] ^ list[n][i+:8];
            end
            if (n == damaged) list[n] = list[n] ^ 1'b1 << between(0, BITS - 1);
        end
    endtask

    task set(input [2:0] which, input [31:0] value);
        begin
            {set_offset, set_progress, set_end, setting} = {which, value};
            @(negedge clk) {set_offset, set_progress, set_end} = 0;
        end
    endtask

    task one_clock;
        begin
            check(progress == first + retired, "progress_o");
            check(drained == (retired == taken) && exhausted == (taken == count), "drained_o or exhausted_o");
            check(!valid || taken < count && taken != damaged && descriptor == list[taken], "a descriptor");
            check(!corrupt || taken == damaged && taken < count, "corrupt_o");

            arrival = arrived < fetched && chance(memory_pace);
            arrival_data = arrived / BEATS < MOST ? list[arrived/BEATS][arrived%BEATS*BUS_BITS+:BUS_BITS] : 0;
            arrived = arrived + arrival;
            fetch_taken = fetch_valid && chance(memory_pace);
            if (fetch_taken) begin
                check(fetch_address == (first_beat + fetched) * LANES, "a fetch's address");
                check(fetch_count > 0 && fetch_count % LANES == 0, "a fetch's count");
                check((first_beat + fetched) % BURST_BEATS + fetch_count / LANES <= BURST_BEATS, "a fetch's end");
                fetched = fetched + fetch_count / LANES;
                // The descriptor after the last one taken may already be assembled.
                check(fetched <= (taken + 1) * BEATS + `O2R_FORMAT_PREFETCH_BEATS, "how far it reads ahead");
                check(fetched - fetch_count / LANES < (count < 2 ? 2 : count) * BEATS, "a fetch past the last descriptor");
            end
            retire  = retired < taken && chance(engine_pace);
            take    = valid && chance(engine_pace);
            taken   = taken + take;
            retired = retired + retire;
            @(negedge clk);
        end
    endtask

    integer run, clock, abort_at;
    initial begin
        @(negedge clk);
        for (run = 0; run < RUNS; run = run + 1) begin
            first_beat = between(0, 1 << 20);
            first = between(0, (1 << `O2R_PROGRESS_BITS) - 1 - MOST);
            count = run < 2 ? run : between(2, MOST);
            damaged = run % 4 == 2 ? between(0, count) : -1;  // one past the end does no harm
            abort_at = run % 4 == 3 ? between(1, 100) : -1;
            memory_pace = chance(50) ? 100 : 30;
            engine_pace = chance(50) ? 100 : 8;
            {fetched, arrived, taken, retired} = 0;
            draw_list;
            set(3'b100, first_beat * BUS_BITS / 8);
            set(3'b010, first);
            set(3'b001, first + count);
            clear = 0;
            for (clock = 0; retired < count && !corrupt && clock != abort_at; clock = clock + 1) begin
                check(clock < PATIENCE, "the length of a run");
                one_clock;
            end
            if (clock != abort_at) begin
                repeat (60) one_clock;
                check(corrupt == (damaged >= 0 && damaged < count), "the end of a run");
            end
            {clear, fetch_taken, arrival, take, retire} = 5'b10000;
        end
        pass;
    end
endmodule
