#include "ir/lower/output_channels.h"

#include "ir/lower/storage.h"

#include <string.h>

enum { CHANNEL_AXIS = 1 };

bool find_shuffle(lowering *work, operand *input, layout *shuffle) {
    const rt_tensor *shape = shape_of(work, work->node->inputs[0]);
    layout place = layout_of(work, work->node->inputs[0]), axes[RT_MAX_RANK];
    if (place.home != IN_BUFFER || !layout_split(&place, shape->rank, shape->dims, axes) ||
        axes[CHANNEL_AXIS].count < 2)
        return false;
    const layout positions = layout_sort(&axes[CHANNEL_AXIS]);
    *input = (operand){place.source, place.offset, {0}};
    if (!layout_join(&place, shape->rank, axes) ||
        !layout_strides(&place, shape->rank, shape->dims, input->strides) ||
        input->strides[CHANNEL_AXIS] != 1)
        return false;
    *shuffle = positions;
    return true;
}

bool pass_shuffle_on(lowering *work, draft *next, const layout *shuffle) {
    const rt_tensor *shape = &next->shape;
    layout place = layout_of(work, next->value), axes[RT_MAX_RANK];
    if (next->layer.side_op == SIDE_NONE && work->values[next->value].joined_by == NO_NODE &&
        layout_split(&place, shape->rank, shape->dims, axes)) {
        axes[CHANNEL_AXIS] = *shuffle;
        if (layout_join(&place, shape->rank, axes)) {
            set_layout(work, next->value, place);
            return true;
        }
    }
    const int input = work->node->inputs[0];
    next->input = operand_of(work, input, shape_of(work, input), CHANNEL_AXIS, true);
    return false;
}

// `each` numbers for each channel.
static float *shuffled(arena *pool, const float *values, int64_t channels, int64_t each,
                       const layout *shuffle) {
    if (!values)
        return NULL;
    float *result = ARENA_NEW(pool, float, channels *each);
    for (int64_t c = 0; c < channels; c++)
        memcpy(result + layout_index(shuffle, c) * each, values + c * each,
               (size_t)each * sizeof *values);
    return result;
}

void shuffle_constants(arena *pool, ir_layer *layer, const layout *shuffle) {
    const int64_t channels = view_channels(&layer->output);
    layer_real *real = &layer->real;
    real->weights = shuffled(pool, real->weights, channels, layer_depth(layer), shuffle);
    real->given_weight_scales = shuffled(pool, real->given_weight_scales, channels, 1, shuffle);
    real->gain = shuffled(pool, real->gain, channels, 1, shuffle);
    real->bias = shuffled(pool, real->bias, channels, 1, shuffle);
    real->slope = shuffled(pool, real->slope, channels, 1, shuffle);
}

// Whether the channels of `later` go on where those of `earlier` end, at every pixel.
static bool continues_channels(const layer_view *earlier, const layer_view *later) {
    for (int axis = 0; axis < earlier->rank - 1; axis++)
        if (earlier->dims[axis] != later->dims[axis] ||
            earlier->strides[axis] != later->strides[axis])
            return false;
    return earlier->rank == later->rank &&
           later->offset == earlier->offset + view_channels(earlier) &&
           (view_channels(later) == 1 || view_channel_stride(later) == 1);
}

static void widen(layer_view *view, int64_t channels) {
    view->dims[view->rank - 1] += channels;
    view->strides[view->rank - 1] = 1;
}

static float *joined(arena *pool, const float *first, int64_t first_count, const float *second,
                     int64_t second_count) {
    if (!first)
        return NULL;
    float *result = ARENA_NEW(pool, float, first_count + second_count);
    memcpy(result, first, (size_t)first_count * sizeof *first);
    memcpy(result + first_count, second, (size_t)second_count * sizeof *second);
    return result;
}

void join_last_layers(lowering *work) {
    ir_layer *later = &work->program->layers[work->program->layer_count - 1], *layer = later - 1;
    if (!layer_mixes_channels(layer) || layer->groups > 1 ||
        memcmp(&layer->rows, &later->rows, sizeof layer->rows) != 0 ||
        memcmp(&layer->columns, &later->columns, sizeof layer->columns) != 0 ||
        !continues_channels(&layer->output, &later->output) ||
        (layer->side_op != SIDE_NONE && !continues_channels(&layer->side, &later->side)))
        return;
    const int64_t had = view_channels(&layer->output), added = view_channels(&later->output);
    const int64_t depth = layer_depth(layer);
    layer_real *real = &layer->real;
    real->weights =
        joined(work->pool, real->weights, had * depth, later->real.weights, added * depth);
    real->given_weight_scales =
        joined(work->pool, real->given_weight_scales, had, later->real.given_weight_scales, added);
    real->gain = joined(work->pool, real->gain, had, later->real.gain, added);
    real->bias = joined(work->pool, real->bias, had, later->real.bias, added);
    real->slope = joined(work->pool, real->slope, had, later->real.slope, added);
    widen(&layer->output, added);
    if (layer->side_op != SIDE_NONE)
        widen(&layer->side, added);
    layer->macs += later->macs;
    work->program->layer_count--;
}
