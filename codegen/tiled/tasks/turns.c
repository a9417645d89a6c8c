// A rough clock is kept for the engine and for the read channel. Of the layers whose next tile
// could be loaded before the engine falls free, the one that reads most for its arithmetic goes
// next. The clocks only steer: all that correctness needs is that a tile comes after those that it
// reads.
#include "codegen/tiled/tasks/turns.h"

#include "base/numbers.h"
#include "codegen/tiled/tiling/cost.h"

#include <math.h>

static const struct {
    double turn_drains; // the engine drains between turns, so a turn lasts this many times as long
    double ahead_share; // of the activation buffer, which can fill ahead of the tile in hand
} paces[PACES + DRAINING_PACES] = {{24, 0.8}, {24, 0.55}, {12, 0.7}, {12, 0.4}, {40, 0.7},
                                   {32, 1.2}, {24, 0.7},  {12, 0.7}, {40, 0.7}, {6, 0.4},
                                   {64, 0.7}, {24, 1.2},  {40, 1.2}, {24, 0.4}};

weave_plan weave_plan_at(int grain) {
    weave_plan plan = {.pace = grain < GRAINS ? 0 : PACES};
    for (int i = 0; i < MOST_WOVEN_LAYERS; i++)
        plan.grains[i] = grain;
    return plan;
}

// All of a layer's results before this element of their buffer are made by this time.
typedef struct {
    int64_t element;
    double time;
} progress;

typedef struct {
    tile_walk walk;
    double engine, reads; // for one tile
    double tiles;
    progress *made; // rising
    int made_count;
} strand;

typedef struct {
    strand strands[MOST_WOVEN_LAYERS];
    int count;
    double engine_time, read_time;
    double least_turn; // for a layer that can go on
    double most_ahead; // how long the read channel can run ahead of the engine
    bool drains;       // the layer that is furthest behind goes first
    double handover;   // from a tile's last step until a load may read its results
} loom;

static int64_t element_at(const layer_view *view, int64_t row, int64_t column, int64_t channel) {
    const int64_t *strides = &view->strides[view->rank - 3];
    return view->offset + row * strides[ROWS] + column * strides[COLUMNS] +
           channel * strides[CHANNELS];
}

// Strides are never negative, so what remains starts with the next tile or with the band below it.
static int64_t first_unmade(const tile_walk *walk) {
    if (walk->finished)
        return INT64_MAX;
    const layer_view *output = &walk->map->layer->output;
    const tile *part = &walk->part;
    const int64_t here = element_at(output, part->first[ROWS], part->first[COLUMNS], 0);
    const int64_t below = part->first[ROWS] + part->count[ROWS];
    return below < view_rows(output) ? min64(here, element_at(output, below, 0, 0)) : here;
}

static int64_t last_input(const layer_mapping *map, const tile *part, int axis) {
    const ir_layer *layer = map->layer;
    const layer_window *window = axis == ROWS ? &layer->rows : &layer->columns;
    const int64_t end = part->first[axis] + part->count[axis];
    int64_t last = 0;
    if (axis == ROWS && layer_has_filter(layer))
        for (int64_t row = part->first[ROWS]; row < end; row++)
            last = max64(last, layer->filter[row].start + layer->filter[row].taps - 1);
    else
        last = tap_position(window, end - 1, window->kernel - 1);
    return clamp64(last, 0, map->input_size[axis] - 1);
}

// Infinite if the element's tile is yet to come.
static double time_made(const strand *maker, const layer_view *view, int64_t element) {
    if (maker->walk.map->layer->output.buffer != view->buffer)
        return -INFINITY;
    int low = 0, high = maker->made_count;
    while (low < high) {
        const int middle = (low + high) / 2;
        if (maker->made[middle].element > element)
            high = middle;
        else
            low = middle + 1;
    }
    return low < maker->made_count ? maker->made[low].time : INFINITY;
}

// When all that the strand's next pixels read has been made.
static double time_ready(const loom *weave, const strand *reader) {
    const layer_mapping *map = reader->walk.map;
    const ir_layer *layer = map->layer;
    const tile *part = &reader->walk.part;
    const int64_t input = element_at(&layer->input, last_input(map, part, ROWS),
                                     last_input(map, part, COLUMNS), map->input_size[CHANNELS] - 1);
    double ready = -INFINITY;
    for (const strand *maker = weave->strands; maker < reader; maker++) {
        if (!maker->walk.started)
            return INFINITY;
        ready = fmax(ready, time_made(maker, &layer->input, input));
        if (layer->side_op != SIDE_NONE)
            ready = fmax(
                ready, time_made(maker, &layer->side,
                                 element_at(&layer->side, part->first[ROWS] + part->count[ROWS] - 1,
                                            part->first[COLUMNS] + part->count[COLUMNS] - 1,
                                            map->extent[CHANNELS] - 1)));
    }
    return ready + weave->handover;
}

static double time_loading_starts(const loom *weave, const strand *next) {
    return fmax(time_ready(weave, next),
                fmax(weave->read_time, weave->engine_time - weave->most_ahead));
}

// How long the engine would wait for the strand's next tile. No delay helps a load that is too
// long.
static double wait_for(const loom *weave, const strand *next) {
    if (next->walk.finished)
        return INFINITY;
    const double loaded = time_loading_starts(weave, next) + fmin(next->reads, weave->most_ahead);
    return fmax(0, loaded - weave->engine_time - 1);
}

// NULL once all have finished. If every strand must wait, it is one that waits least for its work.
static strand *choose_strand(loom *weave) {
    strand *chosen = NULL;
    double least = INFINITY;
    for (strand *next = weave->strands; next < weave->strands + weave->count; next++) {
        const double wait = wait_for(weave, next);
        const double keenness =
            weave->drains ? 1 / (1 + next->made_count / next->tiles) : next->reads / next->engine;
        const double rank = wait > 0 ? wait / next->engine : -keenness;
        if (rank < least) {
            least = rank;
            chosen = next;
        }
    }
    return chosen;
}

static void add_next_tile(loom *weave, strand *next, arena *scratch) {
    weave->read_time = time_loading_starts(weave, next) + next->reads;
    weave->engine_time = fmax(weave->engine_time, weave->read_time) + next->engine;
    walk_on(&next->walk);
    *ARENA_PUSH(scratch, next->made, next->made_count) =
        (progress){first_unmade(&next->walk), weave->engine_time};
}

// A dense layer's tiles of the same pixels share one load, which another layer might displace.
static bool keeps_turn(const loom *weave, const strand *current, double turn_cycles) {
    const tile_walk *walk = &current->walk;
    if (walk->finished)
        return false;
    if (walk->map->mode == MODE_DENSE && walk->part.first[CHANNELS] > 0)
        return true;
    const double wait = wait_for(weave, current), drain = tile_latency(walk->map->on);
    return turn_cycles < weave->least_turn &&
           (wait <= drain || (isfinite(wait) && current->reads <= current->engine));
}

void sequence_weave(sequence *state, const layer_options *layers, int count,
                    const weave_plan *plan) {
    const machine *on = state->graph.on;
    loom weave = {.count = count,
                  .least_turn = paces[plan->pace].turn_drains * tile_latency(on),
                  .most_ahead = paces[plan->pace].ahead_share * buffer_fill_cycles(on),
                  .drains = plan->pace >= PACES,
                  .handover = tile_latency(on) + store_latency(on) + load_latency(on, false)};
    sequence_forget(state);
    for (int i = 0; i < count; i++) {
        const costed_tiling *chosen = &layers[i].woven[plan->grains[i]];
        weave.strands[i] = (strand){.walk = walk_begin(state, &layers[i].map, &chosen->plan),
                                    .engine = chosen->costs.engine / chosen->costs.tiles,
                                    .reads = chosen->costs.reads / chosen->costs.tiles,
                                    .tiles = chosen->costs.tiles};
    }
    arena scratch = {0};
    for (strand *next = NULL; (next = choose_strand(&weave));) {
        const double start = weave.engine_time;
        do
            add_next_tile(&weave, next, &scratch);
        while (keeps_turn(&weave, next, weave.engine_time - start));
    }
    arena_release(&scratch);
}
