#include "ir/lower/order.h"

#include "base/arena.h"
#include "base/numbers.h"
#include "ir/layers/views.h"

#include <string.h>

enum { MOST_LAYERS = 64, MOST_RESULTS = 4096, MOVES_FOR_A_PAIR = 32 };

// Roughly, in cycles: to fill and drain the engine, and for a result to be stored and loaded.
enum { LAYER_CYCLES = 55, HANDOVER_CYCLES = 70, FREE = -1 };

typedef struct {
    int count;
    int64_t cycles[MOST_LAYERS];
    int8_t gaps[MOST_LAYERS][MOST_LAYERS]; // from one layer's end to another's start, or FREE
} layer_timing;

static int8_t gap_between(const ir_layer *earlier, const ir_layer *later) {
    if (layer_may_read(later, &earlier->output))
        return HANDOVER_CYCLES;
    const bool overwrites = layer_may_read(earlier, &later->output) ||
                            views_may_overlap(&earlier->output, &later->output);
    return overwrites ? 0 : FREE;
}

// INT64_MAX if a layer comes before one that it must follow.
static int64_t cycles_in_order(const layer_timing *timing, const int *order) {
    int64_t ends[MOST_LAYERS], now = 0;
    for (int place = 0; place < timing->count; place++) {
        for (int before = 0; before < place; before++) {
            if (timing->gaps[order[place]][order[before]] != FREE)
                return INT64_MAX;
            if (timing->gaps[order[before]][order[place]] != FREE)
                now = max64(now, ends[before] + timing->gaps[order[before]][order[place]]);
        }
        now = ends[place] = now + timing->cycles[order[place]];
    }
    return now;
}

static void move(int *order, int from, int to) {
    const int moved = order[from];
    for (; from != to; from += from < to ? 1 : -1)
        order[from] = order[from < to ? from + 1 : from - 1];
    order[to] = moved;
}

// Moves layers at seeded random, and keeps each move that does no harm, since a gain may take two.
static void improve(const layer_timing *timing, int *order) {
    const uint64_t movable = (uint64_t)timing->count - 1;
    int64_t least = cycles_in_order(timing, order);
    uint64_t seed = 1;
    for (uint64_t turn = 0; turn < MOVES_FOR_A_PAIR * movable * movable; turn++) {
        seed = seed * UINT64_C(6364136223846793005) + 1;
        const int from = 1 + (int)((seed >> 48) % movable), to = 1 + (int)((seed >> 24) % movable);
        move(order, from, to);
        const int64_t cycles = cycles_in_order(timing, order);
        if (cycles <= least)
            least = cycles;
        else
            move(order, to, from);
    }
}

static bool has_only_small_layers(const ir_layer *layers, int count) {
    for (int i = 0; i < count; i++)
        if (layers[i].loop.layer_count || view_elements(&layers[i].output) > MOST_RESULTS)
            return false;
    return count > 2 && count <= MOST_LAYERS;
}

void order_small_layers(layer_program *program, const layer_segment *segment, int multipliers) {
    enum { MOST_USED_BY_ONE_PIXEL = 256 };
    ir_layer *layers = &program->layers[segment->first_layer];
    layer_timing timing = {.count = segment->layer_count};
    if (!has_only_small_layers(layers, timing.count))
        return;
    int order[MOST_LAYERS] = {0};
    memset(timing.gaps, FREE, sizeof timing.gaps);
    for (int i = 0; i < timing.count; i++) {
        order[i] = i;
        timing.cycles[i] =
            LAYER_CYCLES + layers[i].macs / clamp64(multipliers, 1, MOST_USED_BY_ONE_PIXEL);
        for (int earlier = 0; earlier < i; earlier++)
            timing.gaps[earlier][i] = gap_between(&layers[earlier], &layers[i]);
    }
    improve(&timing, order);
    arena scratch = {0};
    const ir_layer *given = arena_copy(&scratch, layers, (size_t)timing.count, sizeof *layers);
    for (int place = 0; place < timing.count; place++)
        layers[place] = given[order[place]];
    arena_release(&scratch);
}
