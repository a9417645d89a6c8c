#include "sim/stream/traffic.h"

#include "base/guard.h"
#include "base/numbers.h"

#include <inttypes.h>
#include <string.h>

enum { IDLE_CLOCKS = 3, LEAST_PATIENCE = 1000 };

typedef struct {
    int64_t beats;  // that have passed, of all samples
    bool waiting;   // a beat is on offer
    uint8_t *held;  // an output's flags and data while it waits
    int stall_in_8; // how often its other end stalls, until it next changes its mood
    int64_t mood_ends;
} stream_state;

typedef struct {
    diag *log;
    const stream_traffic *job;
    traffic_record *record;
    stream_state *states;
    uint8_t *drive, *watch;
    uint64_t random;
    int64_t clock, last_progress;
} run;

static uint64_t next_random(run *now) {
    now->random = now->random * 6364136223846793005U + 1442695040888963407U;
    return now->random >> 33;
}

// Spells of all kinds, from none to total, and long enough to fill or drain every buffer.
static bool stalls(run *now, stream_state *state) {
    static const int moods[] = {0, 0, 1, 4, 7, 8};
    const stream_interface *core = now->job->layout->interface;
    if (!now->job->options.stall_seed)
        return false;
    if (now->clock >= state->mood_ends) {
        const uint64_t longest =
            next_random(now) % 4 ? 16 : 2 * (uint64_t)(core->latency + core->interval);
        state->stall_in_8 = moods[next_random(now) % COUNT_OF(moods)];
        state->mood_ends = now->clock + 1 + (int64_t)(next_random(now) % longest);
    }
    const bool stalled = (int)(next_random(now) % 8) < state->stall_in_8;
    now->last_progress += stalled && now->last_progress < now->clock;
    return stalled;
}

static const int16_t *beat_integers(const run *now, int stream) {
    const stream_wire *wire = now->job->layout->streams[stream].wire;
    const int64_t beats = now->states[stream].beats;
    return now->job->samples[beats / wire->beats % now->job->sample_count].integers[stream] +
           beats % wire->beats * wire->lanes;
}

static void offer_input(run *now, int stream) {
    const bench_stream *port = &now->job->layout->streams[stream];
    const stream_wire *wire = port->wire;
    stream_state *state = &now->states[stream];
    uint8_t *flags = now->drive + port->sender_at, *data = flags + 1;
    if (state->waiting)
        return;
    for (int64_t i = 0; i < stream_beat_bytes(wire); i++)
        data[i] = (uint8_t)next_random(now);
    state->waiting = now->clock >= IDLE_CLOCKS &&
                     state->beats < now->job->fed_count * wire->beats && !stalls(now, state);
    *flags = state->waiting * BENCH_VALID | ((state->beats + 1) % wire->beats == 0) * BENCH_LAST;
    if (state->waiting)
        stream_pack_beat(wire, beat_integers(now, stream), data);
}

static bool check_beat(const run *now, int stream) {
    const bench_stream *port = &now->job->layout->streams[stream];
    const stream_wire *wire = port->wire;
    const uint8_t *flags = now->watch + port->sender_at;
    const int64_t sample = now->states[stream].beats / wire->beats,
                  beat = now->states[stream].beats % wire->beats;
    if (sample == now->job->fed_count)
        return diag_error(now->log, "%s gave a beat more than its samples have", port->name);
    const char *label = now->job->samples[sample % now->job->sample_count].label;
    const int16_t *expected = beat_integers(now, stream);
    for (int64_t lane = 0; lane < wire->lanes; lane++)
        if (stream_beat_integer(wire, flags + 1, lane) != expected[lane])
            return diag_error(
                now->log,
                "%s differs from the integer model on %s: lane %" PRId64 " of beat %" PRId64
                " is %" PRId64 ", and should be %d (clock %" PRId64 ")",
                port->name, label, lane, beat, stream_beat_integer(wire, flags + 1, lane),
                expected[lane], now->clock);
    if (bench_is_output(now->job->layout, stream) &&
        !(*flags & BENCH_LAST) != (beat + 1 < wire->beats))
        return diag_error(now->log, "%s has TLAST wrong at beat %" PRId64 " of %s", port->name,
                          beat, label);
    return true;
}

static void note_beat(run *now, int stream) {
    const int64_t beats = now->job->layout->streams[stream].wire->beats,
                  done = now->states[stream].beats++;
    const int64_t at = done / beats * now->job->layout->stream_count + stream;
    if (done % beats == 0)
        now->record->began[at] = now->clock;
    now->record->ended[at] = now->last_progress = now->clock;
    now->states[stream].waiting = false;
}

static bool watch_stream(run *now, int stream) {
    const bench_layout *layout = now->job->layout;
    const bench_stream *port = &layout->streams[stream];
    stream_state *state = &now->states[stream];
    if (bench_is_input(layout, stream)) {
        if (state->waiting && now->watch[port->receiver_at] & BENCH_READY)
            note_beat(now, stream);
        return true;
    }
    const uint8_t *sent = now->watch + port->sender_at;
    const size_t bytes = 1 + (size_t)stream_beat_bytes(port->wire);
    if (state->waiting && memcmp(sent, state->held, bytes) != 0)
        return diag_error(now->log,
                          "%s changed or withdrew a beat before it was taken (clock %" PRId64 ")",
                          port->name, now->clock);
    if (!(*sent & BENCH_VALID))
        return true;
    if (bench_is_output(layout, stream) && !now->drive[port->receiver_at]) {
        state->waiting = true;
        memcpy(state->held, sent, bytes);
        return true;
    }
    if (!check_beat(now, stream))
        return false;
    note_beat(now, stream);
    return true;
}

// The first stream that still owes beats, or -1.
static int first_unfinished(const run *now) {
    const bench_layout *layout = now->job->layout;
    for (int i = 0; i < layout->stream_count; i++)
        if (now->states[i].beats < now->job->fed_count * layout->streams[i].wire->beats)
            return i;
    return -1;
}

static bool tick(run *now, void *core) {
    const bench_layout *layout = now->job->layout;
    for (int i = 0; i < layout->stream_count; i++)
        if (bench_is_input(layout, i))
            offer_input(now, i);
        else if (bench_is_output(layout, i))
            now->drive[layout->streams[i].receiver_at] = !stalls(now, &now->states[i]);
    const char *assertion = now->job->shim->cycle(core, now->drive, now->watch);
    if (assertion)
        return diag_error(now->log, "%s (clock %" PRId64 ")", assertion, now->clock);
    for (int i = 0; i < layout->stream_count; i++)
        if (!watch_stream(now, i))
            return false;
    now->clock++;
    return true;
}

static bool play(run *now, void *core) {
    const bench_layout *layout = now->job->layout;
    const int64_t patience =
        LEAST_PATIENCE + 2 * (layout->interface->latency + layout->interface->interval);
    now->drive[BENCH_RESET_BYTE] = 1;
    now->job->shim->cycle(core, now->drive, now->watch);
    now->drive[BENCH_RESET_BYTE] = 0;
    for (int owing; (owing = first_unfinished(now)) >= 0;) {
        guard_check();
        if (now->clock - now->last_progress > patience)
            return diag_error(now->log,
                              "the core has stopped for good: %s has moved only %" PRId64
                              " beats by clock %" PRId64,
                              layout->streams[owing].name, now->states[owing].beats, now->clock);
        if (!tick(now, core))
            return false;
    }
    // A beat too many would show soon after the last.
    bool ok = true;
    for (int i = 0; ok && i < min64(layout->interface->latency, LEAST_PATIENCE); i++)
        ok = tick(now, core);
    return ok;
}

typedef struct {
    const stream_shim_calls *shim;
    void *core;
} live_core;

static void destroy_core(void *held, size_t unused) {
    (void)unused;
    const live_core *live = held;
    guard_drop(live);
    live->shim->destroy(live->core);
}

bool traffic_run(arena *pool, diag *log, const stream_traffic *job, traffic_record *record) {
    const bench_layout *layout = job->layout;
    *record = (traffic_record){ARENA_NEW(pool, int64_t, job->fed_count * layout->stream_count),
                               ARENA_NEW(pool, int64_t, job->fed_count * layout->stream_count)};
    run now = {.log = log,
               .job = job,
               .record = record,
               .states = ARENA_NEW(pool, stream_state, layout->stream_count),
               .drive = ARENA_NEW(pool, uint8_t, layout->drive_bytes),
               .watch = ARENA_NEW(pool, uint8_t, layout->watch_bytes),
               .random = job->options.stall_seed};
    for (int i = 0; i < layout->stream_count; i++)
        now.states[i].held =
            ARENA_NEW(pool, uint8_t, 1 + stream_beat_bytes(layout->streams[i].wire));
    // Verilator takes a seed of 0 to mean any.
    void *core =
        job->shim->create((int)(job->options.power_up_seed % INT32_MAX) + 1,
                          job->options.trace_path, (uint64_t)(1e6 / job->options.clock_mhz));
    if (!core)
        return diag_error(log, "cannot write the trace %s", job->options.trace_path);
    live_core live = {job->shim, core};
    guard_hold(destroy_core, &live, 0);
    const bool ok = play(&now, core);
    destroy_core(&live, 0);
    return ok;
}

int64_t traffic_elapsed(const bench_layout *layout, const traffic_record *record, int64_t sample,
                        int stream) {
    const int64_t row = sample * layout->stream_count;
    int64_t first = INT64_MAX, last = 0;
    for (int i = 0; i < layout->stream_count; i++) {
        first = bench_is_input(layout, i) ? min64(first, record->began[row + i]) : first;
        last = i == stream || (stream < 0 && bench_is_output(layout, i))
                   ? max64(last, record->ended[row + i])
                   : last;
    }
    return last - first;
}

stream_timing traffic_timing(const stream_traffic *job, const traffic_record *record) {
    const int streams = job->layout->stream_count;
    stream_timing timing = {.latency = traffic_elapsed(job->layout, record, 0, -1)};
    for (int64_t sample = 0; sample < job->fed_count; sample++) {
        const int64_t *began = record->began + sample * streams;
        timing.loaded_latency =
            max64(timing.loaded_latency, traffic_elapsed(job->layout, record, sample, -1));
        for (int i = 0; sample > 0 && bench_is_input(job->layout, i); i++)
            timing.interval = max64(timing.interval, began[i] - began[i - streams]);
    }
    return timing;
}
