#include "codegen/tiled/rehearse.h"

#include "codegen/tiled/tasks/scratch_plan.h"
#include "codegen/tiled/tasks/timeline.h"

#include <math.h>
#include <string.h>

// Past this many tiles the closed form is trusted: the layer's edges hardly count.
enum { MOST_TILES_REHEARSED = 4096 };
enum { PLAN_ROUNDS = 2 };
// A rehearsal stops at the layer's last store, so it cannot see what a tiling leaves the next layer
// to overlap with. Among tilings that end at about the same time, this favours the leaner one.
static const double OWN_TIME_WEIGHT = 0.25;
// Layers that run one by one go on to be rehearsed, which gains a little.
static const double WEAVE_MARGIN = 0.995;
// Rings that overflow the scratchpad leave some buffer outside. That costs about this share of the
// time, and twice as much if it leaves them all.
static const double OVERFLOW_COST = 0.12;

void draft_begin_segment(draft_schedule *draft, arena *pool, const machine *on) {
    *draft = (draft_schedule){.tasks = draft->tasks};
    sequence_begin_segment(&draft->tasks, pool, on);
}

void draft_add_layer(draft_schedule *draft, const layer_mapping *map, const tiling *plan) {
    memcpy(draft->since, draft->tasks.graph.counts, sizeof draft->since);
    sequence_layer(&draft->tasks, map, plan);
    derive_waits(&draft->waits, &draft->tasks.graph);
}

void draft_add_weave(draft_schedule *draft, const layer_options *layers, int count,
                     const weave_plan *weave) {
    memcpy(draft->since, draft->tasks.graph.counts, sizeof draft->since);
    sequence_weave(&draft->tasks, layers, count, weave);
    derive_waits(&draft->waits, &draft->tasks.graph);
}

double tile_count(const layer_mapping *map, const tiling *plan) {
    double tiles = (double)map->batch;
    for (int axis = 0; axis < TILE_AXES; axis++)
        tiles *= (double)tiles_along(map, plan, axis);
    return tiles;
}

const tiling *rehearse_layer(const draft_schedule *draft, const layer_options *layer) {
    const tiling *chosen = &layer->best->plan;
    // A rehearsal cannot be undone if it reads a table that an earlier layer has loaded.
    if (tile_count(&layer->map, chosen) > MOST_TILES_REHEARSED || layer->map.layer->shares_table)
        return chosen;
    double least = INFINITY;
    for (const costed_tiling *next = layer->best; next < layer->best + layer->count; next++) {
        if (tile_count(&layer->map, &next->plan) > 2 * MOST_TILES_REHEARSED)
            continue;
        arena scratch = {0};
        draft_schedule trial = *draft;
        trial.tasks.graph.pool = &scratch;
        draft_add_layer(&trial, &layer->map, &next->plan);
        const double cycles = timeline_run(&trial.tasks.graph, draft->since, NULL) +
                              OWN_TIME_WEIGHT * next->costs.alone;
        arena_release(&scratch);
        if (cycles < least) {
            least = cycles;
            chosen = &next->plan;
        }
    }
    return chosen;
}

double rehearse_weave(const draft_schedule *draft, const layer_options *layers, int count,
                      const weave_plan *weave) {
    arena scratch = {0};
    draft_schedule trial = *draft;
    trial.tasks.graph.pool = &scratch;
    if (weave)
        draft_add_weave(&trial, layers, count, weave);
    for (int i = 0; !weave && i < count; i++)
        draft_add_layer(&trial, &layers[i].map, &layers[i].best->plan);
    const double cycles = timeline_run(&trial.tasks.graph, draft->since, NULL);
    const double share =
        scratch_plan_ring_share(&draft->tasks.graph, &trial.tasks.graph, draft->tasks.program);
    arena_release(&scratch);
    return share > 1 ? cycles * (1 + OVERFLOW_COST * (2 - 1 / share)) : cycles;
}

static bool is_same_tiling(const tiling *a, const tiling *b) {
    return memcmp(a->size, b->size, sizeof a->size) == 0 && a->taps == b->taps &&
           a->loads_gaps == b->loads_gaps;
}

// Varies one choice at a time, and keeps each change that helps.
double tune_weave_plan(const draft_schedule *draft, const layer_options *layers, int count,
                       weave_plan *weave) {
    double least = INFINITY;
    const int grains = grain_count(layers->map.on), paces = pace_count(layers->map.on);
    for (int grain = 0; grain < grains; grain++) {
        const weave_plan even = weave_plan_at(grain);
        const double cycles = rehearse_weave(draft, layers, count, &even);
        if (cycles < least) {
            least = cycles;
            *weave = even;
        }
    }
    for (int round = 0; round < PLAN_ROUNDS * (count + 1); round++) {
        const int layer = round % (count + 1) - 1; // -1 stands for the pace
        int *choice = layer < 0 ? &weave->pace : &weave->grains[layer];
        for (int value = 0; value < (layer < 0 ? paces : grains); value++) {
            const int kept = *choice;
            if (value == kept || (layer >= 0 && value > 0 &&
                                  is_same_tiling(&layers[layer].woven[value].plan,
                                                 &layers[layer].woven[value - 1].plan)))
                continue;
            *choice = value;
            const double cycles = rehearse_weave(draft, layers, count, weave);
            *choice = cycles < least ? value : kept;
            least = fmin(least, cycles);
        }
    }
    return least;
}

bool choose_weave_plan(const draft_schedule *draft, const layer_options *layers, int count,
                       weave_plan *weave) {
    return tune_weave_plan(draft, layers, count, weave) <
           WEAVE_MARGIN * rehearse_weave(draft, layers, count, NULL);
}
