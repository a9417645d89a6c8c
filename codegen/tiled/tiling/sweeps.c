#include "codegen/tiled/tiling/sweeps.h"

#include "codegen/tiled/tiling/cost.h"
#include "ir/layers/norm.h"

#include <string.h>

// So many stored integers add up to a value without overflow.
enum { MOST_FOLDED_STEPS = 128 };
enum { DETOUR_CYCLES = 3, GATHERING_CYCLES = 19, SETUP_DELAY = 12 };

// The values are the view's stored integers times a weight.
static void take_integers(ir_layer *layer, layer_view view, int32_t weight) {
    static const channel_scaling unchanged = {0, 1 << NORM_VALUE_SHIFT, 1 << NORM_VALUE_SHIFT, 0};
    layer->kind = LAYER_SUM;
    layer->input = layer->output = view;
    layer->fixed.sum_weight = weight;
    layer->fixed.channel_count = 1;
    layer->fixed.channels = (channel_scaling *)&unchanged;
}

static bool is_same_view(const layer_view *a, const layer_view *b) {
    const size_t bytes = (size_t)a->rank * sizeof *a->dims;
    return a->buffer == b->buffer && a->offset == b->offset &&
           memcmp(a->dims, b->dims, bytes) == 0 && memcmp(a->strides, b->strides, bytes) == 0;
}

static void make_sweep(const layer_mapping *map, int kind, row_sweep *sweep) {
    const ir_layer *own = map->layer;
    ir_layer *layer = &sweep->layer;
    *layer = *own;
    layer->fixed.scaling.table = NULL;
    if (layer_has_divisor_view(own))
        take_integers(layer, own->norm.over, kind == SWEEP_SQUARES ? NORM_SQUARED_WEIGHT : 1);
    else if (kind == SWEEP_MEAN && own->fixed.norm.mean_of_input)
        take_integers(layer, own->input, 1);
    const int input_bits = map->core->activation_bits * view_width(&layer->input);
    layer->fixed.pad_value = kind == SWEEP_MAXIMUM ? -(1 << (input_bits - 1)) : 0;
    // The largest integer gives the largest value, if all channels are scaled alike and upwards.
    const channel_scaling *first = layer->fixed.channels;
    const bool rises = layer_has_sum_weight(layer) && layer->fixed.channel_count == 1 &&
                       layer->side_op == SIDE_NONE && layer->fixed.sum_weight > 0 &&
                       first->multiplier > 0 && first->negative_multiplier > 0;
    sweep->folds = view_channels(&layer->input) > map->core->input_lanes &&
                   view_channel_stride(&layer->input) != 0 &&
                   (kind == SWEEP_SUM || (kind == SWEEP_MAXIMUM && rises) ||
                    (kind == SWEEP_MEAN && own->fixed.norm.mean_of_input));
    sweep->reads_input = is_same_view(&layer->input, &own->input);
    sweep->map = map_layer(layer, map->on);
    sweep->map.index = map->index;
    sweep->map.sweep = kind;
    if (sweep->folds && kind == SWEEP_MAXIMUM)
        sweep->map.mode = MODE_EXTREMUM;
}

int list_sweeps(const layer_mapping *map, row_sweep sweeps[MOST_SWEEPS]) {
    const layer_norm *norm = &map->layer->norm;
    int count = 0;
    if (norm->centre != CENTRE_NONE)
        make_sweep(map, norm->centre == CENTRE_MEAN ? SWEEP_MEAN : SWEEP_MAXIMUM, &sweeps[count++]);
    if (norm->divisor != DIVISOR_NONE)
        make_sweep(map, norm->divisor == DIVISOR_SUM ? SWEEP_SUM : SWEEP_SQUARES, &sweeps[count++]);
    return count;
}

tiling sweep_tiling(const row_sweep *sweep, const layer_mapping *map, const tiling *plan) {
    const core_config *core = map->core;
    if (layer_has_matrix(&sweep->layer))
        return *plan;
    const int64_t room = input_capacity(&sweep->map) / 2 / (plan->size[ROWS] * plan->size[COLUMNS]);
    const int64_t length =
        sweep->reads_input ? plan->size[layer_has_matrix(map->layer) ? DEPTH : CHANNELS]
                           : clamp64(min64(room, core->input_lanes *
                                                     field_range(map->on->format, TILE_LAST_BLOCK)),
                                     1, sweep->map.extent[CHANNELS]);
    return (tiling){.size = {plan->size[ROWS], plan->size[COLUMNS], length, 1, 1, 1}};
}

tile_loops sweep_loops(const row_sweep *sweep, const tiling *plan, const tile *part) {
    tile_loops loops = loops_of_tile(&sweep->map, plan, part);
    if (!sweep->folds)
        return loops;
    const int64_t lanes = sweep->map.block_lanes, steps = loops.blocks;
    loops.blocks = divide_up(steps, MOST_FOLDED_STEPS);
    loops.steps = loops.window_steps = divide_up(steps, loops.blocks);
    loops.run = loops.steps * lanes;
    loops.final_block_lanes = lanes;
    return loops;
}

double sweep_latency(const layer_mapping *map) {
    return map->sweep == SWEEP_APPLY ? DETOUR_CYCLES : GATHERING_CYCLES;
}

sweep_costs costs_of_sweeps(const layer_mapping *map, const tiling *plan) {
    row_sweep sweeps[MOST_SWEEPS];
    const int count = list_sweeps(map, sweeps);
    const int64_t pixels = plan->size[ROWS] * plan->size[COLUMNS];
    const double pause = tile_latency(map->on) + SETUP_DELAY;
    sweep_costs costs = {.engine = count ? pause : 0};
    for (const row_sweep *sweep = sweeps; sweep < sweeps + count; sweep++) {
        const tiling own = sweep_tiling(sweep, map, plan);
        tile part = {0};
        memcpy(part.count, own.size, sizeof part.count);
        const tile_loops loops = sweep_loops(sweep, &own, &part);
        const int64_t length = sweep->map.extent[CHANNELS];
        const double parts = (double)length / (double)own.size[CHANNELS];
        costs.engine +=
            parts * (double)tiles_along(&sweep->map, &own, DEPTH) *
                tile_cycles(&sweep->map, &loops, pixels) +
            (double)divide_up(length, own.size[CHANNELS]) * (pause + sweep_latency(&sweep->map));
        if (sweep->layer.side_op != SIDE_NONE) {
            const strided_copy mask =
                tile_stream(&sweep->map, &sweep->layer.side, &part, view_start(&sweep->layer.side));
            costs.reads += parts * read_cycles(map->on, &mask, false);
        }
        if (sweep->reads_input && pixels * sweep->map.input_size[CHANNELS] <= input_capacity(map))
            continue;
        const input_box box = largest_input(&sweep->map, &own, false);
        const strided_copy input =
            input_copy(&sweep->map, &own, &box, view_start(&sweep->layer.input), 0);
        costs.reads += parts * read_cycles(map->on, &input, false);
    }
    return costs;
}
