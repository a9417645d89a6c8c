#include "codegen/tiled/tiling/search.h"

#include "base/numbers.h"
#include "codegen/tiled/tiling/cost.h"
#include "codegen/tiled/tiling/kernels.h"
#include "codegen/tiled/tiling/selection.h"
#include "codegen/tiled/tiling/sweeps.h"

#include <math.h>

// Past this pitch, a burst for each pixel takes less time than the gaps between the pixels would.
enum { MOST_SIZES = 96, LONGEST_PITCH_BEATS = 8 };

// Bus time that hides behind arithmetic is still not free: other layers could have prefetched in
// it.
static const double HIDDEN_TRAFFIC_WEIGHT = 0.02;

// The longest grain is the time that fills the activation buffer, and each is this much of the
// last.
static const double GRAIN_RATIO = 0.7;
// The same for slim grains, whose bands start at this share of the scratchpad.
static const double SLIM_RATIO = 0.76, WIDEST_SLIM_BAND = 0.4;

typedef struct {
    int count;
    int64_t sizes[MOST_SIZES]; // rising
} size_list;

static void add_size(size_list *list, int64_t size) {
    if (list->count < MOST_SIZES && (!list->count || size > list->sizes[list->count - 1]))
        list->sizes[list->count++] = size;
}

// Multiples of `unit` that cut `total` into nearly equal parts, each `growth` times the last or so.
static void add_even_cuts(size_list *list, int64_t total, int64_t unit, int64_t limit,
                          double growth) {
    const int64_t units = divide_up(total, unit), most = min64(units, max64(1, limit / unit));
    for (int64_t size = 1;; size = min64(most, max64(size + 1, (int64_t)((double)size * growth)))) {
        add_size(list, min64(total, unit * divide_up(units, divide_up(units, size))));
        if (size == most)
            return;
    }
}

static size_list sizes_along(const layer_mapping *map, int axis) {
    const int64_t total = map->extent[axis], buffer = input_capacity(map);
    const descriptor_format *format = map->on->format;
    size_list list = {0};
    if (axis == CHANNELS) {
        for (int64_t few = 1; map->mode == MODE_INDEX && few < min64(total, map->block_lanes);
             few *= 2)
            add_size(&list, few);
        bool cuts_groups = map->group_outputs > map->block_lanes;
        add_even_cuts(&list, cuts_groups ? map->group_outputs : total, map->block_lanes,
                      map->block_lanes * field_range(format, TILE_LAST_BLOCK), 1.34);
    } else if (axis == DEPTH) {
        // A load by columns starts on a beat.
        const int beat = matrix_is_transposed(map->layer) ? core_beat_elements(map->core) : 1;
        add_even_cuts(&list, total, max64(map->core->input_lanes, beat), buffer, 2);
    } else if (axis == ROWS || axis == COLUMNS) {
        add_even_cuts(&list, total, 1,
                      field_range(format, axis == ROWS ? TILE_LAST_ROW : TILE_LAST_COLUMN), 1.34);
    } else {
        add_even_cuts(&list, total, 1,
                      field_range(format, axis == KERNEL_ROWS ? TILE_LAST_KERNEL_ROW
                                                              : TILE_LAST_KERNEL_COLUMN),
                      2);
    }
    return list;
}

static bool is_cut(const layer_mapping *map, const tiling *plan, int axis) {
    return plan->size[axis] < map->extent[axis];
}

static bool reduction_is_cut(const layer_mapping *map, const tiling *plan) {
    return is_cut(map, plan, KERNEL_ROWS) || is_cut(map, plan, KERNEL_COLUMNS) ||
           is_cut(map, plan, DEPTH);
}

static tile whole_tile(const tiling *plan) {
    tile part = {0};
    for (int axis = 0; axis < TILE_AXES; axis++)
        part.count[axis] = plan->size[axis];
    return part;
}

// What is known of a tiling's largest tile.
typedef struct {
    tile part;
    tile_loops loops;
    input_box box;
    int64_t pixels;
} tile_facts;

static bool fits(const layer_mapping *map, const tiling *plan, tile_facts *facts) {
    const core_config *core = map->core;
    const int64_t results = plan->size[CHANNELS] * map->result_width;
    facts->part = whole_tile(plan);
    facts->loops = loops_of_tile(map, plan, &facts->part);
    facts->pixels = plan->size[ROWS] * plan->size[COLUMNS];
    if (reduction_is_cut(map, plan) &&
        (map->mode == MODE_INDEX ||
         facts->pixels * facts->loops.output_words > core->partial_words ||
         (is_cut(map, plan, DEPTH) && plan->size[CHANNELS] > map->group_outputs) ||
         (layer_has_filter(map->layer) && plan->size[ROWS] > 1)))
        return false;
    if (facts->loops.weight_words > core->weight_words ||
        facts->loops.scaling_words > core->scaling_words / 2 ||
        facts->pixels * results >= field_range(map->on->format, TRANSFER_RUN))
        return false;
    if (layer_normalizes(map->layer) &&
        (plan->loads_gaps || facts->pixels > map->on->format->facts[FORMAT_ROWS]))
        return false;
    // A group's results wait in the output queue until its last block, while those before it leave.
    if (core->pixel_lanes > 1 && facts->pixels > 1 &&
        results * 2 * core->pixel_lanes > core->stream_elements)
        return false;
    facts->box = largest_input(map, plan, false);
    const int64_t lanes = map->step_lanes, pitch = facts->box.pitch[map->order[1]];
    if (plan->taps != ONE_TAP && (pitch % lanes || tap_stride(map, plan) / lanes % 2 == 0))
        return false;
    if (plan->loads_gaps &&
        (pitch <= facts->box.span[CHANNELS].count ||
         pitch * map->input_width > LONGEST_PITCH_BEATS * (int64_t)core_beat_elements(core)))
        return false;
    return facts->box.elements <= input_capacity(map) &&
           largest_input(map, plan, true).elements * map->input_width <
               field_range(map->on->format, TILE_X) / 2;
}

// Loads of one buffer: how many there are, and whether the next can overlap the use of the last.
typedef struct {
    double each_cycles, count;
    bool overlaps;
} load_costs;

static double exposed_cycles(const load_costs *loads) {
    return loads->overlaps ? 0 : loads->each_cycles * fmax(0, loads->count - 1);
}

// How many whole tiles' worth of work lies along an axis. Short blocks and steps cost as whole
// ones.
static double tiles_worth(const layer_mapping *map, const tiling *plan, int axis) {
    int64_t unit = axis == CHANNELS ? map->block_lanes : axis == DEPTH ? map->step_lanes : 1;
    int64_t piece = axis == CHANNELS && plan->size[axis] <= map->group_outputs ? map->group_outputs
                                                                               : map->extent[axis];
    int64_t units = divide_up(map->extent[axis], piece) * divide_up(piece, unit);
    return (double)units / (double)divide_up(plan->size[axis], unit);
}

// Whether each load of inputs is of the rows below the last one's. The rows that two tiles share
// are then loaded once, unless another layer's turn comes between them.
static bool slides(const layer_mapping *map, const tiling *plan) {
    const bool one_input = plan->channels_outer || !is_cut(map, plan, CHANNELS) ||
                           map->group_outputs == map->extent[CHANNELS];
    return map->order[0] == ROWS && map->layer->rows.kernel > 1 && is_cut(map, plan, ROWS) &&
           !is_cut(map, plan, COLUMNS) && one_input && !reduction_is_cut(map, plan);
}

// Where a layer is costed as running: by itself, in a weave, or in one whose tensors stay on chip.
typedef enum { ALONE, WOVEN, WOVEN_ON_CHIP } setting;

static tiling_costs costs_of(const layer_mapping *map, const tiling *plan, const tile_facts *facts,
                             setting where) {
    const bool on_chip = where == WOVEN_ON_CHIP;
    const core_config *core = map->core;
    const ir_layer *layer = map->layer;
    const double pixel_tiles =
        (double)map->batch * tiles_worth(map, plan, ROWS) * tiles_worth(map, plan, COLUMNS);
    const double pixel_passes =
        (double)(map->batch * tiles_along(map, plan, ROWS) * tiles_along(map, plan, COLUMNS));
    const double channel_tiles = tiles_worth(map, plan, CHANNELS);
    const double chunks = tiles_worth(map, plan, KERNEL_ROWS) *
                          tiles_worth(map, plan, KERNEL_COLUMNS) * tiles_worth(map, plan, DEPTH);

    // A tile is loaded again unless all that is loaded between two of its uses fits beside it.
    strided_copy input = input_copy(map, plan, &facts->box, view_start(&layer->input), 0);
    load_costs inputs = {read_cycles(map->on, &input, on_chip), pixel_tiles * chunks,
                         2 * facts->box.elements <= input_capacity(map)};
    const double first_input_cycles = inputs.each_cycles;
    if (where == ALONE && slides(map, plan)) {
        input_box fresh = facts->box;
        input_span *rows = &fresh.span[ROWS];
        rows->count =
            min64(rows->count, divide_up(plan->size[ROWS] * layer->rows.stride, rows->spacing));
        input = input_copy(map, plan, &fresh, view_start(&layer->input), 0);
        inputs.each_cycles = read_cycles(map->on, &input, false);
        inputs.overlaps =
            facts->box.elements + rows->count * fresh.pitch[ROWS] <= input_capacity(map);
    }
    double inputs_between = (plan->channels_outer ? pixel_passes : 1) * ceil(chunks);
    if (plan->size[CHANNELS] > map->group_outputs || map->group_outputs == 1)
        inputs.count *= channel_tiles;
    else if (inputs_between * (double)facts->box.elements > (double)input_capacity(map))
        inputs.count *= (double)tiles_along(map, plan, CHANNELS);
    else
        inputs.count *= (double)map->extent[CHANNELS] / (double)map->group_outputs;

    load_costs weights = {
        (double)(facts->loops.weight_words * weight_word_beats(map)) * beat_cycles(map->on),
        channel_tiles * chunks, 2 * facts->loops.weight_words <= core->weight_words};
    double weights_between = (plan->channels_outer ? 1 : channel_tiles) * chunks;
    if (weights_between * (double)facts->loops.weight_words > core->weight_words)
        weights.count *= pixel_passes;
    else if (layer_has_matrix(layer))
        weights.count *= (double)map->batch;

    double scaling_words =
        map->shared_scaling ? 1 : channel_tiles * (double)facts->loops.scaling_words;
    if (!plan->channels_outer && scaling_words > core->scaling_words)
        scaling_words *= pixel_passes;

    strided_copy output =
        tile_stream(map, &layer->output, &facts->part, view_start(&layer->output));
    strided_copy side = layer->side_op
                            ? tile_stream(map, &layer->side, &facts->part, view_start(&layer->side))
                            : output;
    double side_cycles = layer->side_op ? read_cycles(map->on, &side, false) : 0;
    const int64_t stretches = divide_up(plan->size[ROWS] * map->stretches, map->extent[ROWS]);
    const int64_t stretch_pixels = facts->pixels / stretches;
    double engine = tile_cycles(map, &facts->loops, stretch_pixels) * (double)facts->pixels /
                    (double)stretch_pixels;
    const double writes = write_cycles(map->on, &output, on_chip),
                 streams = fmax(writes, side_cycles);
    double compute = pixel_tiles * channel_tiles * ((chunks - 1) * engine + fmax(engine, streams));
    double reads = inputs.each_cycles * inputs.count + weights.each_cycles * weights.count +
                   scaling_words * (double)scaling_word_beats(map->on) * beat_cycles(map->on) +
                   (side_cycles + fetch_cycles(map->on) * chunks * (double)stretches) *
                       pixel_tiles * channel_tiles;
    const sweep_costs sweeps = costs_of_sweeps(map, plan);
    compute += exposed_cycles(&inputs) + exposed_cycles(&weights) + sweeps.engine * pixel_tiles;
    reads +=
        (sweeps.reads + reading_lost_to(map->on, writes, on_chip) * channel_tiles) * pixel_tiles;
    // The first loads and the last tile have nothing of this layer to overlap with.
    const double alone =
        fmax(compute + first_input_cycles + weights.each_cycles / 4, reads + engine);
    const int band = map->extent[ROWS] > 1 ? ROWS : COLUMNS;
    return (tiling_costs){
        .alone = alone + HIDDEN_TRAFFIC_WEIGHT * reads,
        .engine = compute,
        .reads = reads,
        .weight_words = channel_tiles * chunks * (double)facts->loops.weight_words,
        .scaling_words =
            map->shared_scaling ? 1 : channel_tiles * (double)facts->loops.scaling_words,
        .band_inputs = (double)(facts->box.span[band].count * facts->box.span[band].spacing *
                                map->input_stride[band]),
        .tiles = pixel_passes * (double)tiles_along(map, plan, CHANNELS),
        .bands = (double)tiles_along(map, plan, band)};
}

static void keep_if_good(layer_options *found, const costed_tiling *candidate) {
    const double cycles = candidate->costs.alone;
    if (found->count == SHORTLIST_LENGTH && cycles >= found->best[found->count - 1].costs.alone)
        return;
    int at = found->count < SHORTLIST_LENGTH ? found->count++ : found->count - 1;
    for (; at && cycles < found->best[at - 1].costs.alone; at--)
        found->best[at] = found->best[at - 1];
    found->best[at] = *candidate;
}

// Grows with all that a layer takes from a weave, and steeply for tiles that are longer than a
// grain, or whose band spans more than `room` inputs.
static double woven_cost(const tiling_costs *costs, double grain_cycles, double room) {
    const double longest = fmax(costs->engine, costs->reads);
    const double excess = fmax(0, longest - grain_cycles * costs->tiles) +
                          fmax(0, longest * (costs->band_inputs / room - 1));
    // The first or the last band may have nothing to take turns with.
    const double unshared = fabs(costs->engine - costs->reads) / costs->bands / 2;
    return costs->engine + costs->reads + unshared + excess;
}

static void keep_for_grain(layer_options *found, int grain, const costed_tiling *candidate,
                           double grain_cycles, double room) {
    costed_tiling *kept = &found->woven[grain];
    if (found->count == 0 || woven_cost(&candidate->costs, grain_cycles, room) <
                                 woven_cost(&kept->costs, grain_cycles, room))
        *kept = *candidate;
}

static void keep_if_good_woven(layer_options *found, const costed_tiling *candidate) {
    double grain_cycles = buffer_fill_cycles(found->map.on);
    for (int grain = 0; grain < GRAINS; grain++) {
        keep_for_grain(found, grain, candidate, grain_cycles, INFINITY);
        grain_cycles *= GRAIN_RATIO;
    }
}

static void keep_if_good_slim(layer_options *found, const costed_tiling *candidate) {
    const core_config *core = found->map.core;
    if (found->count && candidate->costs.tiles > MOST_WOVEN_TILES)
        return;
    double grain_cycles = buffer_fill_cycles(found->map.on);
    double room = WIDEST_SLIM_BAND * core->scratch_bytes * 8 / core->activation_bits /
                  found->map.result_width;
    for (int grain = GRAINS; grain < GRAINS + SLIM_GRAINS; grain++) {
        keep_for_grain(found, grain, candidate, grain_cycles, room);
        grain_cycles *= SLIM_RATIO;
        room *= SLIM_RATIO;
    }
}

static bool try_tiling(const layer_mapping *map, tiling plan, layer_options *found) {
    tile_facts facts;
    if (!fits(map, &plan, &facts))
        return false;
    costed_tiling candidate = {plan, costs_of(map, &plan, &facts, WOVEN)};
    keep_if_good_woven(found, &candidate);
    if (map->core->scratch_bytes)
        keep_if_good_slim(found,
                          &(costed_tiling){plan, costs_of(map, &plan, &facts, WOVEN_ON_CHIP)});
    if (slides(map, &plan))
        candidate.costs = costs_of(map, &plan, &facts, ALONE);
    keep_if_good(found, &candidate);
    bool one_pixel_tile =
        map->batch == 1 && !is_cut(map, &plan, ROWS) && !is_cut(map, &plan, COLUMNS);
    plan.channels_outer = true;
    if (is_cut(map, &plan, CHANNELS) && !one_pixel_tile && !layer_normalizes(map->layer))
        keep_if_good(found, &(costed_tiling){plan, costs_of(map, &plan, &facts, ALONE)});
    return true;
}

// Sizes rise, so the search along an axis ends at the first that leaves nothing to fit.
static bool search_outputs(const layer_mapping *map, const size_list *sizes, tiling plan, int axis,
                           layer_options *best) {
    if (axis < ROWS)
        return try_tiling(map, plan, best);
    int tried = 0;
    for (; tried < sizes[axis].count; tried++) {
        plan.size[axis] = sizes[axis].sizes[tried];
        if (!search_outputs(map, sizes, plan, axis - 1, best))
            break;
    }
    return tried > 0;
}

static void search_taps(const layer_mapping *map, const size_list *sizes, tiling plan,
                        layer_options *best) {
    search_outputs(map, sizes, plan, CHANNELS, best);
    if (map->mode != MODE_DEPTHWISE || map->core->depthwise_taps == 1 || map->input_width > 1)
        return;
    for (plan.taps = TAPS_ACROSS; plan.taps <= TAPS_DOWN; plan.taps++)
        if (plan.size[plan.taps == TAPS_DOWN ? KERNEL_ROWS : KERNEL_COLUMNS] > 1)
            search_outputs(map, sizes, plan, CHANNELS, best);
}

// Whether other tensors' channels lie between the input's pixels.
static bool has_gaps(const layer_mapping *map) {
    const int pixels = map->order[1];
    return map->order[2] == CHANNELS && !map->spread && map->input_size[pixels] > 1 &&
           (map->input_size[CHANNELS] == 1 || map->input_stride[CHANNELS] == 1) &&
           map->input_stride[pixels] > map->input_size[CHANNELS];
}

static void search_kernel_cut(const layer_mapping *map, const size_list *sizes, int64_t rows,
                              int64_t columns, layer_options *best) {
    tiling plan = {.size = {[KERNEL_ROWS] = rows, [KERNEL_COLUMNS] = columns}};
    for (int i = 0; i < sizes[DEPTH].count; i++) {
        plan.size[DEPTH] = sizes[DEPTH].sizes[i];
        search_taps(map, sizes, plan, best);
    }
    plan.loads_gaps = true;
    if (has_gaps(map))
        search_taps(map, sizes, plan, best);
}

static layer_options search_tilings(const layer_mapping *map) {
    enum { SMALL_WINDOW = 81 };
    size_list sizes[TILE_AXES];
    for (int axis = 0; axis < TILE_AXES; axis++)
        sizes[axis] = sizes_along(map, axis);
    const size_list *rows = &sizes[KERNEL_ROWS], *columns = &sizes[KERNEL_COLUMNS];
    // A small window is cut only if it cannot fit whole.
    bool small = map->extent[KERNEL_ROWS] * map->layer->rows.dilation *
                     map->extent[KERNEL_COLUMNS] * map->layer->columns.dilation <=
                 SMALL_WINDOW;
    layer_options best = {.map = *map};
    for (int i = rows->count - 1; i >= 0 && !(small && best.count); i--)
        search_kernel_cut(map, sizes, rows->sizes[i], columns->sizes[columns->count - 1], &best);
    for (int i = columns->count - 2; i >= 0 && !(small && best.count); i--)
        search_kernel_cut(map, sizes, 1, columns->sizes[i], &best);
    return best;
}

static void keep_if_faster(layer_options *best, const ir_layer *layer, const char *restated_as) {
    const layer_mapping map = map_layer(layer, best->map.on);
    const layer_options found = search_tilings(&map);
    if (best->count && found.count && found.best->costs.alone < best->best->costs.alone) {
        *best = found;
        best->restated_as = restated_as;
    }
}

layer_options search_layer(arena *pool, const layer_program *program, int index,
                           const machine *on) {
    const layer_mapping map = map_layer(&program->layers[index], on);
    layer_options best = search_tilings(&map);
    const ir_layer *layer = without_idle_taps(pool, map.layer);
    if (layer != map.layer)
        keep_if_faster(&best, layer, "without the taps that read only padding");
    const selections others = selections_for(pool, program, layer, &on->core);
    for (int i = 0; i < others.count; i++)
        keep_if_faster(&best, &others.layers[i], "picked by the array");
    for (int64_t pixels = 2; is_worth_folding(layer, &on->core, pixels); pixels *= 2)
        keep_if_faster(&best, with_pixels_folded(pool, layer, pixels),
                       "several pixels' channels as one's");
    best.map.index = index;
    return best;
}
