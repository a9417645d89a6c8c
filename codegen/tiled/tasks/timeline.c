#include "codegen/tiled/tasks/timeline.h"

#include <math.h>

// From a transfer's last address, or a tile's last step, to when others see that it has finished.
enum {
    READ_LATENCY = 42,
    ENGINE_LATENCY = 32, // and a cycle for each row of the array
    STORE_LATENCY = 29,
    OUTSTANDING_BURSTS = 8,
};

// Second operands and stores move in step with their tile, so three queues set the pace.
static const core_queue PACING[] = {QUEUE_COMPUTE, QUEUE_ACTIVATION, QUEUE_WEIGHT};
enum { PACING_COUNT = 3 };

typedef struct {
    const queues *lists;
    const int *first;
    int next[QUEUE_COUNT];
    double done[QUEUE_COUNT];  // cycles of work on the next descriptor so far
    double *ends[QUEUE_COUNT]; // of the descriptors from `first` to `next`
} timeline;

static double end_of(const timeline *line, core_queue queue, int count) {
    if (count <= line->first[queue])
        return 0;
    if (queue == QUEUE_STORE) {
        const command *store = &line->lists->commands[QUEUE_STORE][count - 1];
        return end_of(line, QUEUE_COMPUTE, store->after[QUEUE_COMPUTE]) + STORE_LATENCY;
    }
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): `next` is 0 where `ends` is null
    return count > line->next[queue] ? INFINITY : line->ends[queue][count - 1 - line->first[queue]];
}

static const command *next_command(const timeline *line, core_queue queue) {
    return &line->lists->commands[queue][line->next[queue]];
}

static double ready_time(const timeline *line, core_queue queue) {
    if (line->next[queue] == line->lists->counts[queue])
        return INFINITY;
    const command *order = next_command(line, queue);
    double ready = 0;
    for (core_queue other = 0; other < QUEUE_COUNT; other++)
        if (order->after[other])
            ready = fmax(ready, end_of(line, other, order->after[other]));
    return ready;
}

// How fast each queue that is ready works. The read channel serves second operands first, and
// with what is left, the load that is needed sooner.
static void share_channel(const timeline *line, double rates[QUEUE_COUNT]) {
    double channel = 1;
    if (rates[QUEUE_COMPUTE] > 0) {
        const command *order = next_command(line, QUEUE_COMPUTE);
        channel = fmax(0, 1 - order->side_cycles / order->cycles);
    }
    if (rates[QUEUE_ACTIVATION] > 0 && rates[QUEUE_WEIGHT] > 0) {
        bool weights_first = next_command(line, QUEUE_WEIGHT)->needed_by <
                             next_command(line, QUEUE_ACTIVATION)->needed_by;
        rates[weights_first ? QUEUE_ACTIVATION : QUEUE_WEIGHT] = 0;
    }
    rates[QUEUE_ACTIVATION] *= channel;
    rates[QUEUE_WEIGHT] *= channel;
}

// Advances to the next event, and returns its time.
static double advance(timeline *line, double now) {
    const core_config *core = line->lists->core;
    double rates[QUEUE_COUNT] = {0}, until = INFINITY;
    for (int i = 0; i < PACING_COUNT; i++) {
        double ready = ready_time(line, PACING[i]);
        if (ready > now)
            until = fmin(until, ready);
        else
            rates[PACING[i]] = 1;
    }
    // A busy channel puts every load behind a full set of outstanding bursts.
    const double read_latency = rates[QUEUE_ACTIVATION] > 0 && rates[QUEUE_WEIGHT] > 0
                                    ? fmax(READ_LATENCY, OUTSTANDING_BURSTS * core->burst_beats)
                                    : READ_LATENCY;
    share_channel(line, rates);
    for (core_queue queue = 0; queue < QUEUE_COUNT; queue++)
        if (rates[queue] > 0)
            until = fmin(until, now + (next_command(line, queue)->cycles - line->done[queue]) /
                                          rates[queue]);
    for (core_queue queue = 0; queue < QUEUE_COUNT; queue++) {
        if (rates[queue] == 0)
            continue;
        line->done[queue] += (until - now) * rates[queue];
        if (line->done[queue] < next_command(line, queue)->cycles - 1e-3)
            continue;
        double latency = queue == QUEUE_COMPUTE ? ENGINE_LATENCY + core->input_lanes : read_latency;
        line->ends[queue][line->next[queue]++ - line->first[queue]] = until + latency;
        line->done[queue] = 0;
    }
    return until;
}

double timeline_run(const queues *lists, const int first[QUEUE_COUNT], double *compute_ends) {
    arena scratch = {0};
    timeline line = {.lists = lists, .first = first};
    for (int i = 0; i < PACING_COUNT; i++) {
        const core_queue queue = PACING[i];
        line.next[queue] = first[queue];
        line.ends[queue] = ARENA_NEW(&scratch, double, lists->counts[queue] - first[queue]);
    }
    const int computes = lists->counts[QUEUE_COMPUTE];
    for (double now = 0; line.next[QUEUE_COMPUTE] < computes;)
        now = advance(&line, now);
    for (int i = 0; compute_ends && i < computes - first[QUEUE_COMPUTE]; i++)
        compute_ends[i] = line.ends[QUEUE_COMPUTE][i] + STORE_LATENCY;
    double end = end_of(&line, QUEUE_STORE, lists->counts[QUEUE_STORE]);
    arena_release(&scratch);
    return end;
}
