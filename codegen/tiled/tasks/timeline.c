#include "codegen/tiled/tasks/timeline.h"

#include "base/guard.h"
#include "codegen/tiled/tiling/cost.h"

#include <math.h>

// Second operands and stores keep pace with their tile, so three engines set the pace.
static const engine PACING[] = {QUEUE_COMPUTE, QUEUE_ACTIVATION, QUEUE_WEIGHT};
enum { PACING_COUNT = 3 };

typedef struct {
    const task_graph *graph;
    const int *first;
    int next[ENGINE_COUNT];
    double done[ENGINE_COUNT];  // cycles of work on the next task so far
    double *ends[ENGINE_COUNT]; // of the tasks from `first` to `next`
} timeline;

// When a task that waits for so many of an engine may start. A stream need only have begun to flow.
static double end_of(const timeline *line, engine runner, int count) {
    if (count <= line->first[runner])
        return 0;
    const task *last = &line->graph->tasks[runner][count - 1];
    if (runner == QUEUE_SIDE)
        return end_of(line, QUEUE_STORE, last->after[QUEUE_STORE]);
    if (runner == QUEUE_STORE) {
        const double own =
            end_of(line, QUEUE_COMPUTE, last->after[QUEUE_COMPUTE]) +
            (last->transfer.on_chip ? SCRATCH_STORE_LATENCY : store_latency(line->graph->on));
        const bool overtakes = count > 1 && last->transfer.on_chip && !last[-1].transfer.on_chip;
        return overtakes ? fmax(own, end_of(line, runner, count - 1) + SCRATCH_STORE_LATENCY) : own;
    }
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): `next` is 0 where `ends` is null
    return count > line->next[runner] ? INFINITY
                                      : line->ends[runner][count - 1 - line->first[runner]];
}

static const task *next_task(const timeline *line, engine runner) {
    return &line->graph->tasks[runner][line->next[runner]];
}

static double ready_time(const timeline *line, engine runner) {
    if (line->next[runner] == line->graph->counts[runner])
        return INFINITY;
    const task *work = next_task(line, runner);
    // A load waits for those before it if they read the other memory.
    const bool turns = work->kind == TASK_TRANSFER && line->next[runner] > 0 &&
                       work->transfer.on_chip != work[-1].transfer.on_chip;
    double ready = turns ? end_of(line, runner, line->next[runner]) : 0;
    for (engine other = 0; other < QUEUE_COUNT; other++)
        if (work->after[other])
            ready = fmax(ready, end_of(line, other, work->after[other]));
    return work->kind == TASK_SETUP && work->setup.is_relayed ? ready - RELAY_GAIN : ready;
}

static bool loads_compete(const timeline *line, const double rates[ENGINE_COUNT]) {
    return rates[QUEUE_ACTIVATION] > 0 && rates[QUEUE_WEIGHT] > 0 &&
           next_task(line, QUEUE_ACTIVATION)->transfer.on_chip ==
               next_task(line, QUEUE_WEIGHT)->transfer.on_chip;
}

// How fast each engine that is ready works. Each memory's read channel serves second operands
// first, and with what is left, the load that is needed sooner.
static void share_channels(const timeline *line, double rates[ENGINE_COUNT]) {
    if (loads_compete(line, rates)) {
        bool weights_first = next_task(line, QUEUE_WEIGHT)->transfer.needed_by <
                             next_task(line, QUEUE_ACTIVATION)->transfer.needed_by;
        rates[weights_first ? QUEUE_ACTIVATION : QUEUE_WEIGHT] = 0;
    }
    for (engine load = QUEUE_ACTIVATION; rates[QUEUE_COMPUTE] > 0 && load <= QUEUE_WEIGHT; load++) {
        if (rates[load] == 0)
            continue;
        const task *work = next_task(line, QUEUE_COMPUTE);
        const float taken =
            next_task(line, load)->transfer.on_chip ? work->scratch_cycles : work->read_cycles;
        rates[load] = fmax(0, 1 - taken / work->cycles);
    }
}

static double latency_of(const machine *on, const task *work, bool crowded) {
    if (work->kind != TASK_TRANSFER)
        return tile_latency(on);
    return work->transfer.on_chip ? SCRATCH_LOAD_LATENCY : load_latency(on, crowded);
}

// Advances to the next event, and returns its time.
static double advance(timeline *line, double now) {
    const machine *on = line->graph->on;
    double rates[ENGINE_COUNT] = {0}, until = INFINITY;
    for (int i = 0; i < PACING_COUNT; i++) {
        double ready = ready_time(line, PACING[i]);
        if (ready > now)
            until = fmin(until, ready);
        else
            rates[PACING[i]] = 1;
    }
    const bool crowded =
        loads_compete(line, rates) &&
        next_task(line, QUEUE_ACTIVATION)->cycles + next_task(line, QUEUE_WEIGHT)->cycles >
            on->memory.read_latency + on->core.burst_beats;
    share_channels(line, rates);
    for (engine runner = 0; runner < QUEUE_COUNT; runner++)
        if (rates[runner] > 0)
            until = fmin(until, now + (next_task(line, runner)->cycles - line->done[runner]) /
                                          rates[runner]);
    for (engine runner = 0; runner < QUEUE_COUNT; runner++) {
        if (rates[runner] == 0)
            continue;
        line->done[runner] += (until - now) * rates[runner];
        if (line->done[runner] < next_task(line, runner)->cycles - 1e-3)
            continue;
        double latency = latency_of(on, next_task(line, runner), crowded);
        line->ends[runner][line->next[runner]++ - line->first[runner]] = until + latency;
        line->done[runner] = 0;
    }
    return until;
}

double timeline_run(const task_graph *graph, const int first[ENGINE_COUNT], double *compute_ends) {
    guard_check();
    arena scratch = {0};
    timeline line = {.graph = graph, .first = first};
    for (int i = 0; i < PACING_COUNT; i++) {
        const engine runner = PACING[i];
        line.next[runner] = first[runner];
        line.ends[runner] = ARENA_NEW(&scratch, double, graph->counts[runner] - first[runner]);
    }
    const int computes = graph->counts[QUEUE_COMPUTE];
    for (double now = 0; line.next[QUEUE_COMPUTE] < computes;)
        now = advance(&line, now);
    for (int i = 0; compute_ends && i < computes - first[QUEUE_COMPUTE]; i++)
        compute_ends[i] = line.ends[QUEUE_COMPUTE][i] + store_latency(graph->on);
    double end = end_of(&line, QUEUE_STORE, graph->counts[QUEUE_STORE]);
    arena_release(&scratch);
    return end;
}
