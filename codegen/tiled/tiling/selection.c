// A cell is a few of the copy's innermost axes, whose outputs are consecutive. It becomes the
// output channels of a grouped convolution, and the other axes become its pixels. The cell's
// outermost axis numbers the groups. Each axis inside that one either stays within a group's input
// channels, or leaves them and is the kernel.
#include "codegen/tiled/tiling/selection.h"

#include "base/numbers.h"
#include "ir/layers/requantize.h"

#include <stdlib.h>

enum { MOST_CELL_AXES = 3, NO_AXIS = -1 };
// Large cells make long runs. Small ones need fewer weights, and leave more pixels to share them.
static const int64_t CELL_LIMITS[] = {32, 512};

typedef struct {
    int64_t size, input_stride, output_stride, side_stride;
    bool has_scaling; // each of its positions has its own
} copy_part;

typedef struct {
    copy_part parts[VIEW_MAX_RANK + 1]; // innermost first
    int count;
    int group_axis, tap_axis; // the cell is the parts up to the first of these
    int64_t group_outputs;
} cell_plan;

static bool is_plain_copy(const ir_layer *layer) {
    bool plain = layer_has_sum_weight(layer) && !layer_normalizes(layer) &&
                 !layer->fixed.scaling.side_by_channel && layer_taps(layer) == 1 &&
                 !layer_reads_padding(layer) && layer->rows.stride == 1 &&
                 layer->columns.stride == 1;
    return plain && layer->output.rank + 2 <= VIEW_MAX_RANK;
}

static cell_plan parts_of(const ir_layer *layer) {
    cell_plan plan = {.tap_axis = NO_AXIS};
    for (int axis = layer->output.rank - 1; axis >= 0; axis--) {
        const copy_part part = {layer->output.dims[axis], layer->input.strides[axis],
                                layer->output.strides[axis],
                                layer->side_op ? layer->side.strides[axis] : 0,
                                axis == layer->output.rank - 1 && layer->fixed.channel_count > 1};
        if (part.size == 1)
            continue;
        int at = plan.count++;
        for (; at && plan.parts[at - 1].output_stride > part.output_stride; at--)
            plan.parts[at] = plan.parts[at - 1];
        plan.parts[at] = part;
    }
    return plan;
}

// Leaves at most `most` positions of the group axis in the cell, and makes the rest an axis of
// pixels.
static void cut_group_axis(cell_plan *plan, int64_t most) {
    copy_part *part = &plan->parts[plan->group_axis];
    int64_t kept = min64(part->size, most);
    while (part->size % kept)
        kept--;
    if (kept == part->size || part->has_scaling)
        return;
    for (int i = plan->count++; i > plan->group_axis; i--)
        plan->parts[i] = plan->parts[i - 1];
    part[1] = (copy_part){part->size / kept, kept * part->input_stride, kept * part->output_stride,
                          kept * part->side_stride, false};
    part->size = kept;
}

static bool find_cell(cell_plan *plan, const core_config *core, int64_t most_outputs) {
    const int64_t group_inputs = plan->parts[plan->group_axis].input_stride;
    int64_t span = 1;
    plan->group_outputs = 1;
    for (int i = 0; i < plan->count; i++) {
        const copy_part *part = &plan->parts[i];
        if (i > plan->group_axis) {
            if (part->has_scaling)
                return false;
            continue;
        }
        if (part->output_stride != plan->group_outputs ||
            part->side_stride != plan->group_outputs * plan->parts[0].side_stride)
            return false;
        if (i == plan->group_axis)
            continue;
        plan->group_outputs *= part->size;
        if (part->input_stride < group_inputs)
            span += (part->size - 1) * part->input_stride;
        else if (plan->tap_axis == NO_AXIS)
            plan->tap_axis = i;
        else
            return false;
    }
    const bool moves_lanes = plan->tap_axis != NO_AXIS || group_inputs != plan->group_outputs;
    if (!moves_lanes || span > group_inputs || group_inputs > 2 * (int64_t)core->input_lanes ||
        plan->group_outputs > min64(most_outputs, core->output_lanes))
        return false;
    cut_group_axis(plan, most_outputs / plan->group_outputs);
    return plan->parts[plan->group_axis].size * plan->group_outputs <= 2 * most_outputs;
}

static void append_axis(ir_layer *layer, copy_part part, int64_t input_size) {
    const int at = layer->output.rank;
    layer->input.rank = layer->output.rank = layer->side.rank = at + 1;
    layer->input.dims[at] = input_size;
    layer->output.dims[at] = layer->side.dims[at] = part.size;
    layer->input.strides[at] = part.input_stride;
    layer->output.strides[at] = part.output_stride;
    layer->side.strides[at] = part.side_stride;
}

static void set_views(ir_layer *layer, const cell_plan *plan, int64_t buffer_elements) {
    const copy_part *group = &plan->parts[plan->group_axis];
    const bool has_taps = plan->tap_axis != NO_AXIS;
    layer->output.rank = 0;
    for (int axes = plan->count - plan->group_axis - 1 + has_taps; axes < 2; axes++)
        append_axis(layer, (copy_part){.size = 1}, 1);
    for (int i = plan->count - 1; i > plan->group_axis; i--)
        append_axis(layer, plan->parts[i], plan->parts[i].size);
    if (has_taps) {
        const copy_part *taps = &plan->parts[plan->tap_axis];
        append_axis(layer, (copy_part){.size = 1, .input_stride = taps->input_stride}, taps->size);
        layer->columns.kernel = taps->size;
    }
    // Inputs that nothing picks are read too, for the sake of long runs, but not past the buffer.
    int64_t room = buffer_elements - layer->input.offset;
    for (int axis = 0; axis < layer->input.rank; axis++)
        room -= (layer->input.dims[axis] - 1) * layer->input.strides[axis];
    const copy_part cell = {group->size * plan->group_outputs, 1, 1, plan->parts[0].side_stride,
                            false};
    append_axis(layer, cell, min64(room, group->size * group->input_stride));
    layer->groups = group->size;
}

// Whether the tiler can still tell a group's inputs, and finds some in each step, if the buffer's
// end has cut the last group short.
static bool has_whole_groups(const ir_layer *layer, int64_t group_inputs, const core_config *core) {
    const int64_t missing = layer->groups * group_inputs - view_channels(&layer->input);
    return missing == 0 || (missing < layer->groups && group_inputs <= core->input_lanes);
}

static void set_constants(arena *pool, ir_layer *layer, const cell_plan *plan, int16_t weight) {
    const int64_t outputs = view_channels(&layer->output), taps = layer->columns.kernel;
    const int64_t inputs = plan->parts[plan->group_axis].input_stride;
    const channel_scaling *scalings = layer->fixed.channels;
    layer->fixed.weights = ARENA_NEW(pool, int16_t, outputs * taps * inputs);
    layer->fixed.channels = ARENA_NEW(pool, channel_scaling, outputs);
    layer->fixed.channel_count = outputs;
    for (int64_t output = 0; output < outputs; output++) {
        int64_t tap = 0, input = 0, scaling = 0, rest = output;
        for (int i = 0; i <= plan->group_axis; rest /= plan->parts[i++].size) {
            const int64_t position = rest % plan->parts[i].size;
            if (plan->parts[i].has_scaling)
                scaling = position;
            if (i == plan->tap_axis)
                tap = position;
            else if (i < plan->group_axis)
                input += position * plan->parts[i].input_stride;
        }
        layer->fixed.weights[(output * taps + tap) * inputs + input] = weight;
        layer->fixed.channels[output] = scalings[scaling];
    }
}

// Halves the copy's weight, and all that is added to its products. False if a result could change.
static bool halve_weight(layer_fixed *fixed, side_op op, int activation_bits) {
    if (op != SIDE_NONE || fixed->sum_weight % 2 ||
        fixed->scaling.shift <= (fixed->scaling.ties != TIES_UNSETTLED))
        return false;
    const int64_t largest_sum = llabs(fixed->sum_weight) << (activation_bits - 1);
    for (int64_t i = 0; i < fixed->channel_count; i++) {
        channel_scaling *channel = &fixed->channels[i];
        if (channel->shift || channel->bias % 2 ||
            largest_sum + llabs(channel->bias) >= 1 << (NARROWED_BITS - 1))
            return false;
        channel->bias /= 2;
    }
    fixed->sum_weight /= 2;
    fixed->scaling.offset >>= 1;
    fixed->scaling.shift--;
    return true;
}

// The array's weights are narrower than the vector unit's.
static bool narrow_weight(arena *pool, ir_layer *layer, int bits) {
    layer_fixed *fixed = &layer->fixed;
    fixed->channels =
        arena_copy(pool, fixed->channels, (size_t)fixed->channel_count, sizeof *fixed->channels);
    fixed->weight_bits = bits;
    while (abs(fixed->sum_weight) >= 1 << (bits - 1))
        if (!halve_weight(fixed, layer->side_op, bits * view_width(&layer->input)))
            return false;
    return true;
}

selections selections_for(arena *pool, const layer_program *program, const ir_layer *layer,
                          const core_config *core) {
    selections found = {0};
    if (!is_plain_copy(layer))
        return found;
    const cell_plan whole = parts_of(layer);
    for (int axis = 0; axis < min64(MOST_CELL_AXES, whole.count); axis++) {
        for (int i = 0; i < COUNT_OF(CELL_LIMITS); i++) {
            cell_plan plan = whole;
            ir_layer selecting = *layer;
            plan.group_axis = axis;
            if (!find_cell(&plan, core, CELL_LIMITS[i]) ||
                !narrow_weight(pool, &selecting, core->activation_bits))
                continue;
            selecting.kind = LAYER_CONV;
            selecting.rows = selecting.columns = (layer_window){1, 1, 1, 0};
            set_views(&selecting, &plan, program->buffers[layer->input.buffer].elements);
            if (!has_whole_groups(&selecting, plan.parts[axis].input_stride, core))
                continue;
            set_constants(pool, &selecting, &plan, (int16_t)selecting.fixed.sum_weight);
            *ARENA_PUSH(pool, found.layers, found.count) = selecting;
        }
    }
    return found;
}
