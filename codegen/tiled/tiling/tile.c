#include "codegen/tiled/tiling/tile.h"

#include "base/numbers.h"
#include "codegen/tiled/core/kinds.h"

static const layer_window *window_of(const layer_mapping *map, int axis) {
    return axis == ROWS ? &map->layer->rows : &map->layer->columns;
}

static bool is_filtered(const layer_mapping *map, int axis) {
    return axis == ROWS && layer_has_filter(map->layer);
}

// The last merged group may be short, and a selection's last group may lack inputs that it ignores.
static void map_groups(layer_mapping *map) {
    const int64_t groups = map->layer->groups;
    const int64_t inputs = divide_up(map->input_size[CHANNELS], groups);
    const int64_t outputs = map->extent[CHANNELS] / groups;
    const int64_t merged = clamp64(
        min64(map->core->input_lanes / inputs, map->core->output_lanes / outputs), 1, groups);
    map->merged_groups = merged;
    map->extent[DEPTH] = inputs * merged;
    map->group_outputs = outputs * merged;
    map->block_lanes = min64(map->group_outputs, map->core->output_lanes);
}

// Axes that need no loop, or are never loaded twice, go outermost.
static int64_t order_key(const layer_mapping *map, int axis) {
    bool idle = map->input_size[axis] == 1 || map->input_stride[axis] == 0;
    return idle ? INT64_MAX : map->input_stride[axis];
}

// Loading in memory's own order gives the longest runs. If that does not put channels innermost, a
// window yields one channel, and the engine does the transposing.
static void map_lanes(layer_mapping *map) {
    if (map->mode == MODE_DEPTHWISE && map->input_width == 1)
        map->step_lanes = core_depthwise_lanes(map->core);
    map->spread = map->mode != MODE_DEPTHWISE && map->input_stride[CHANNELS] == 0;
    for (int i = 1; i < 3 && !map->in_pixel_order; i++)
        for (int j = i; j && order_key(map, map->order[j]) > order_key(map, map->order[j - 1]);
             j--) {
            int inner = map->order[j];
            map->order[j] = map->order[j - 1];
            map->order[j - 1] = inner;
        }
    map->block_lanes = map->spread || map->order[2] == CHANNELS ? map->step_lanes : 1;
}

layer_mapping map_layer(const ir_layer *layer, const machine *on) {
    const int batch_axes = layer->output.rank - 3;
    layer_mapping map = {
        .layer = layer,
        .on = on,
        .core = &on->core,
        .mode = layer_mode(layer),
        .extent = {[KERNEL_ROWS] = layer->rows.kernel, layer->columns.kernel, 1},
        .batch = 1,
        .stretches = 1,
        .step_lanes =
            on->core.input_lanes / (layer->kind == LAYER_MATMUL ? on->core.dsp_products : 1),
        .word_lanes = layer->output.is_wide || layer_normalizes(layer) ? core_wide_lanes(&on->core)
                                                                       : on->core.requant_lanes,
        .input_width = view_width(&layer->input),
        .result_width = view_width(&layer->output),
        .sweep = layer_normalizes(layer) ? SWEEP_APPLY : SWEEP_NONE,
        .merged_groups = 1,
        .group_outputs = 1,
        .order = {ROWS, COLUMNS, CHANNELS},
    };
    for (int axis = 0; axis < batch_axes; axis++)
        map.batch *= layer->output.dims[axis];
    for (int axis = 0; axis < 3; axis++) {
        map.extent[axis] = layer->output.dims[batch_axes + axis];
        map.input_size[axis] = layer->input.dims[batch_axes + axis];
        map.input_stride[axis] = layer->input.strides[batch_axes + axis];
    }
    for (int64_t row = 0; layer_has_filter(layer) && row < map.extent[ROWS]; row++)
        map.extent[KERNEL_ROWS] = max64(map.extent[KERNEL_ROWS], layer->filter[row].taps);
    for (int64_t row = 1; layer_has_filter(layer) && row < map.extent[ROWS]; row++)
        map.stretches += !filter_row_continues(
            &layer->filter[row], layer->filter[row].start - layer->filter[row - 1].start);
    map.in_pixel_order =
        uses_weights(&map) || layer_reads_padding(layer) || layer_normalizes(layer);
    // Before quantization the count is not known, and weights are what usually raises it.
    map.shared_scaling =
        !pairs_products(&map) &&
        (layer->fixed.channel_count ? layer->fixed.channel_count == 1 : !uses_weights(&map));
    map.narrow_weights = has_narrow_weights(layer, on->core.activation_bits);
    if (map.mode == MODE_DENSE)
        map_groups(&map);
    else
        map_lanes(&map);
    return map;
}

int64_t tile_axis_end(const layer_mapping *map, const tile *part, int axis) {
    if (axis != KERNEL_ROWS || !is_filtered(map, ROWS))
        return map->extent[axis];
    int64_t taps = 1;
    for (int64_t row = 0; row < part->count[ROWS]; row++)
        taps = max64(taps, map->layer->filter[part->first[ROWS] + row].taps);
    return taps;
}

// A tile holds whole groups, or lies within one.
static bool within_group(const layer_mapping *map, const tiling *plan, int axis) {
    return axis == CHANNELS && plan->size[CHANNELS] < map->group_outputs;
}

static bool place_tile(const layer_mapping *map, const tiling *plan, tile *part, int axis,
                       int64_t first) {
    int64_t end = tile_axis_end(map, part, axis);
    if (first >= end)
        return false;
    if (within_group(map, plan, axis))
        end = round_up(first + 1, map->group_outputs);
    part->first[axis] = first;
    part->count[axis] = min64(plan->size[axis], end - first);
    return true;
}

void tile_begin(const layer_mapping *map, const tiling *plan, tile *part, int axis) {
    place_tile(map, plan, part, axis, 0);
}

bool tile_advance(const layer_mapping *map, const tiling *plan, tile *part, int axis) {
    return place_tile(map, plan, part, axis, part->first[axis] + part->count[axis]);
}

int64_t tiles_along(const layer_mapping *map, const tiling *plan, int axis) {
    int64_t piece = within_group(map, plan, axis) ? map->group_outputs : map->extent[axis];
    return map->extent[axis] / piece * divide_up(piece, plan->size[axis]);
}

// The same for all tiles of a layer, so that they can share packed weights.
static input_span span_distances(const layer_mapping *map, const tiling *plan, int axis) {
    if (is_filtered(map, axis))
        return (input_span){.spacing = 1, .tap_distance = 1};
    const layer_window *window = window_of(map, axis);
    int64_t stride = plan->size[axis] > 1 ? window->stride : 0;
    int64_t dilation = plan->size[KERNEL_ROWS + axis] > 1 ? window->dilation : 0;
    int64_t spacing = max64(1, gcd64(stride, dilation));
    return (input_span){.spacing = spacing,
                        .window_distance = stride / spacing,
                        .tap_distance = max64(1, dilation / spacing)};
}

static int64_t span_length(const input_span *span, int64_t windows, int64_t taps) {
    return (windows - 1) * span->window_distance + (taps - 1) * span->tap_distance + 1;
}

static input_span filter_span(const layer_mapping *map, const tile *part) {
    int64_t first = INT64_MAX, end = 0;
    const int64_t first_tap = part->first[KERNEL_ROWS];
    for (int64_t i = 0; i < part->count[ROWS]; i++) {
        const filter_row *row = &map->layer->filter[part->first[ROWS] + i];
        first = min64(first, row->start + first_tap);
        end = max64(end, row->start + min64(row->taps, first_tap + part->count[KERNEL_ROWS]));
    }
    return (input_span){.first = first, .count = end - first, .spacing = 1, .tap_distance = 1};
}

static input_span window_span(const layer_mapping *map, const tiling *plan, const tile *part,
                              int axis) {
    if (is_filtered(map, axis))
        return filter_span(map, part);
    const layer_window *window = window_of(map, axis);
    input_span span = span_distances(map, plan, axis);
    int64_t start = part->first[axis] * window->stride +
                    part->first[KERNEL_ROWS + axis] * window->dilation - window->pad;
    int64_t skipped = divide_up(max64(0, -start), span.spacing);
    int64_t end = min64(span_length(&span, part->count[axis], part->count[KERNEL_ROWS + axis]),
                        divide_up(max64(0, map->input_size[axis] - start), span.spacing));
    if (end > skipped) {
        span.first = start + skipped * span.spacing;
        span.count = end - skipped;
        span.origin = -skipped;
    }
    return span;
}

static int64_t groups_in(const layer_mapping *map, int64_t channels) {
    return divide_up(channels, map->group_outputs);
}

static input_span channel_span(const layer_mapping *map, const tile *part) {
    int64_t group = part->first[CHANNELS] / map->group_outputs;
    return (input_span){.first = group * map->extent[DEPTH] + part->first[DEPTH],
                        .count = groups_in(map, part->count[CHANNELS]) * part->count[DEPTH],
                        .spacing = 1};
}

// An odd number of buffer rows puts neighbours in different banks.
static int64_t odd_rows(const layer_mapping *map, int64_t elements) {
    return (divide_up(elements, map->step_lanes) | 1) * map->step_lanes;
}

// The pitch of an axis that has `least` elements inside it.
static int64_t pitch_of(const layer_mapping *map, const tiling *plan, const input_box *box,
                        int axis, int64_t least) {
    const input_span *columns = &box->span[COLUMNS];
    if (axis == map->order[1] && plan->loads_gaps)
        return box->span[axis].spacing * map->input_stride[axis];
    if (axis == COLUMNS && plan->taps == TAPS_ACROSS)
        return odd_rows(map, plan->size[CHANNELS]);
    if (axis == COLUMNS && plan->taps == TAPS_DOWN)
        return round_up(plan->size[CHANNELS], map->step_lanes);
    if (axis != ROWS || plan->taps != TAPS_DOWN)
        return least;
    // All of a layer's tiles have one tap stride.
    const int64_t widest =
        min64(span_length(columns, plan->size[COLUMNS], plan->size[KERNEL_COLUMNS]),
              divide_up(map->input_size[COLUMNS], columns->spacing));
    return odd_rows(map, max64(least, widest * box->pitch[COLUMNS]));
}

static input_box lay_out(const layer_mapping *map, const tiling *plan, input_box box) {
    box.elements = 1;
    for (int i = 2; i >= 0; i--) {
        const int axis = map->order[i];
        bool repeats =
            axis == CHANNELS ? map->spread : !map->in_pixel_order && !map->input_stride[axis];
        if (repeats) {
            box.span[axis].count = 1;
            continue;
        }
        box.pitch[axis] = pitch_of(map, plan, &box, axis, box.elements);
        box.elements = box.elements ? box.pitch[axis] * box.span[axis].count : 0;
    }
    return box;
}

input_box tile_input(const layer_mapping *map, const tiling *plan, const tile *part) {
    input_box box = {.span = {window_span(map, plan, part, ROWS),
                              window_span(map, plan, part, COLUMNS), channel_span(map, part)}};
    return lay_out(map, plan, box);
}

static int64_t longest_filter_span(const layer_mapping *map, const tiling *plan) {
    tile part = {.count[KERNEL_ROWS] = plan->size[KERNEL_ROWS]};
    int64_t longest = 0;
    while (tile_advance(map, plan, &part, ROWS))
        longest = max64(longest, filter_span(map, &part).count);
    return longest;
}

input_box largest_input(const layer_mapping *map, const tiling *plan, bool padded) {
    input_box box = {0};
    for (int axis = ROWS; axis <= COLUMNS; axis++) {
        input_span *span = &box.span[axis];
        *span = span_distances(map, plan, axis);
        span->count = is_filtered(map, axis)
                          ? longest_filter_span(map, plan)
                          : span_length(span, plan->size[axis], plan->size[KERNEL_ROWS + axis]);
        if (!padded)
            span->count = min64(span->count, divide_up(map->input_size[axis], span->spacing));
        // Far past any buffer, yet small enough to multiply.
        span->count = min64(span->count, field_range(map->on->format, TILE_X));
    }
    box.span[CHANNELS] = (input_span){
        .count = groups_in(map, plan->size[CHANNELS]) * plan->size[DEPTH], .spacing = 1};
    return lay_out(map, plan, box);
}

int64_t tap_stride(const layer_mapping *map, const tiling *plan) {
    // A gate loads no weights for further taps, so those must fall in the padding, which is zero.
    if (map->layer->kind == LAYER_GATE)
        return core_depthwise_lanes(map->core) + map->core->activation_elements;
    // With one tap a step, the buffer's second read fetches the next row, for unaligned runs.
    if (plan->taps == ONE_TAP)
        return core_depthwise_lanes(map->core);
    const input_box box = largest_input(map, plan, false);
    const int axis = plan->taps == TAPS_DOWN ? ROWS : COLUMNS;
    return box.span[axis].tap_distance * box.pitch[axis];
}

strided_copy input_copy(const layer_mapping *map, const tiling *plan, const input_box *box,
                        int64_t address, int64_t place) {
    copy_axis axes[3];
    for (int i = 0; i < 3; i++) {
        const int axis = map->order[i];
        const input_span *span = &box->span[axis];
        address += span->first * map->input_stride[axis] * map->input_width;
        const int64_t count = axis == CHANNELS
                                  ? min64(span->count, map->input_size[axis] - span->first)
                                  : span->count;
        axes[i] = (copy_axis){count, span->spacing * map->input_stride[axis], box->pitch[axis]};
    }
    if (plan->loads_gaps) {
        axes[2].size += (axes[1].size - 1) * axes[1].stride;
        axes[1].size = 1;
    }
    return copy_of_items(map->on->format, address, place, axes, map->input_width);
}

tile_loops loops_of_tile(const layer_mapping *map, const tiling *plan, const tile *part) {
    const core_config *core = map->core;
    const int64_t channels = part->count[CHANNELS], columns = part->count[KERNEL_COLUMNS];
    tile_loops loops = {
        .blocks = divide_up(channels, map->block_lanes), .rows_per_pass = 1, .columns_per_pass = 1};
    loops.final_block_lanes = channels - (loops.blocks - 1) * map->block_lanes;
    loops.run = map->step_lanes;
    if (map->mode == MODE_DENSE) {
        // Where a kernel row's inputs are consecutive, steps run on from one pixel into the next.
        if (groups_in(map, channels) == 1 && !plan->loads_gaps &&
            span_distances(map, plan, COLUMNS).tap_distance == 1)
            loops.columns_per_pass = columns;
        loops.run = loops.columns_per_pass * part->count[DEPTH];
    } else if (plan->taps == TAPS_ACROSS) {
        loops.columns_per_pass = core->depthwise_taps;
    } else if (plan->taps == TAPS_DOWN) {
        loops.rows_per_pass = core->depthwise_taps;
    }
    loops.row_passes = divide_up(part->count[KERNEL_ROWS], loops.rows_per_pass);
    loops.column_passes = divide_up(columns, loops.columns_per_pass);
    loops.steps = divide_up(loops.run, map->step_lanes);
    loops.window_steps = loops.row_passes * loops.column_passes * loops.steps;
    loops.weight_words = uses_weights(map) ? loops.blocks * loops.window_steps : 0;
    loops.output_words = (loops.blocks - 1) * divide_up(map->block_lanes, map->word_lanes) +
                         divide_up(loops.final_block_lanes, map->word_lanes);
    loops.scaling_words = map->shared_scaling ? 1 : loops.output_words;
    return loops;
}

int weight_bytes(const layer_mapping *map) {
    return map->narrow_weights ? 1 : map->core->activation_bits / 8;
}

int64_t weight_word_beats(const layer_mapping *map) {
    const core_config *core = map->core;
    int rows = map->mode == MODE_DEPTHWISE ? core->depthwise_taps : core->input_lanes;
    return rows * core->output_lanes * weight_bytes(map) * 8 / core_beat_bits(core);
}

int64_t scaling_word_beats(const machine *on) {
    return divide_up((int64_t)on->core.requant_lanes * on->format->facts[FORMAT_SCALING_BITS],
                     core_beat_bits(&on->core));
}

strided_copy tile_stream(const layer_mapping *map, const layer_view *view, const tile *part,
                         int64_t address) {
    const int64_t *strides = &view->strides[view->rank - 3];
    for (int axis = 0; axis < 3; axis++)
        address += part->first[axis] * strides[axis] * view_width(view);
    return copy_of_stream(map->on->format, address, part->count, strides, view_width(view));
}
