#include "ir/lower/fuse.h"

#include "ir/lower/draft.h"
#include "ir/lower/storage.h"
#include "ir/lower/tables.h"
#include "runtime/kernels/dispatch.h"

#include <math.h>

static bool is_sloped(const ir_layer *layer) {
    return layer->real.slope || layer->real.uniform_slope != 1;
}

static bool is_clamped(const ir_layer *layer) {
    return layer->real.low != -INFINITY || layer->real.high != INFINITY;
}

static bool is_linear(const ir_layer *layer) {
    return !is_sloped(layer) && !is_clamped(layer) && layer->side_op == SIDE_NONE;
}

static int64_t channel_count(const draft *next) {
    return next->channel_axis == NO_AXIS ? 1 : next->shape.dims[next->channel_axis];
}

static float *channel_array(lowering *work, const draft *next, float **array, float initial) {
    if (!*array) {
        *array = ARENA_NEW(work->pool, float, channel_count(next));
        for (int64_t c = 0; c < channel_count(next); c++)
            (*array)[c] = initial;
    }
    return *array;
}

// A positive factor commutes with every operation, and a negative one with those that have no
// corner.
static bool scale_all(draft *next, double gain) {
    ir_layer *layer = &next->layer;
    layer_real *real = &layer->real;
    const bool chooses = layer->side_op == SIDE_MAX || layer->side_op == SIDE_MIN;
    if (!is_linear(layer) && (gain == 0 || (gain < 0 && (is_sloped(layer) || chooses))))
        return false;
    if (is_clamped(layer)) {
        const double low = real->low * gain, high = real->high * gain;
        real->low = fmin(low, high);
        real->high = fmax(low, high);
    }
    if (layer->side_op != SIDE_NONE)
        real->side_gain *= gain;
    if (layer->side_op == SIDE_MUL)
        return true;
    real->uniform_gain *= gain;
    real->uniform_bias *= gain;
    for (int64_t c = 0; real->bias && c < channel_count(next); c++)
        real->bias[c] = (float)(real->bias[c] * gain);
    return true;
}

static bool takes_bias(const draft *next) {
    const ir_layer *layer = &next->layer;
    return !next->has_coarse_sums && !is_sloped(layer) && !layer_normalizes(layer) &&
           (layer->side_op == SIDE_NONE || layer->side_op == SIDE_ADD);
}

static bool fuse_affine(draft *next, double gain, double bias) {
    if ((bias != 0 && !takes_bias(next)) || !scale_all(next, gain))
        return false;
    next->layer.real.uniform_bias += bias;
    next->layer.real.low += bias;
    next->layer.real.high += bias;
    return true;
}

static bool fuse_clamp(draft *next, double low, double high) {
    layer_real *real = &next->layer.real;
    real->low = fmin(fmax(real->low, low), high);
    real->high = fmin(fmax(real->high, low), high);
    return true;
}

static bool fuse_slope(draft *next, double slope) {
    if (!is_linear(&next->layer) || layer_normalizes(&next->layer))
        return false;
    next->layer.real.uniform_slope = slope;
    return true;
}

static bool fuse_unary(draft *next, const rt_attributes *attributes) {
    switch (attributes->function) {
    case RT_UNARY_RELU:
        return fuse_clamp(next, 0, INFINITY);
    case RT_UNARY_CLIP:
        return fuse_clamp(next, attributes->alpha, attributes->beta);
    case RT_UNARY_NEG:
        return fuse_affine(next, -1, 0);
    case RT_UNARY_AFFINE:
        return fuse_affine(next, attributes->alpha, attributes->beta);
    case RT_UNARY_HARD_SIGMOID:
        return fuse_affine(next, attributes->alpha, attributes->beta) && fuse_clamp(next, 0, 1);
    case RT_UNARY_LEAKY_RELU:
        return fuse_slope(next, attributes->alpha);
    case RT_UNARY_ABS:
        return fuse_slope(next, -1);
    default:
        return false;
    }
}

// `reversed` says that the draft's value is the second operand.
static bool fuse_scalar(draft *next, int64_t function, double constant, bool reversed) {
    switch (function) {
    case RT_BINARY_ADD:
        return fuse_affine(next, 1, constant);
    case RT_BINARY_SUB:
        return reversed ? fuse_affine(next, -1, constant) : fuse_affine(next, 1, -constant);
    case RT_BINARY_MUL:
        return fuse_affine(next, constant, 0);
    case RT_BINARY_MAX:
        return fuse_clamp(next, constant, INFINITY);
    case RT_BINARY_MIN:
        return fuse_clamp(next, -INFINITY, constant);
    case RT_BINARY_PRELU:
        return fuse_slope(next, constant);
    default:
        return false;
    }
}

static bool fuse_channels(lowering *work, draft *next, int64_t function, const rt_tensor *constant,
                          bool reversed) {
    layer_real *real = &next->layer.real;
    const bool adds = function == RT_BINARY_ADD || function == RT_BINARY_SUB;
    if (adds ? !takes_bias(next) || is_clamped(&next->layer)
             : !is_linear(&next->layer) ||
                   (function != RT_BINARY_MUL && function != RT_BINARY_PRELU))
        return false;
    if (function == RT_BINARY_SUB && reversed)
        scale_all(next, -1);
    const double sign = function == RT_BINARY_SUB && !reversed ? -1 : 1;
    for (int64_t c = 0; c < channel_count(next); c++) {
        const double value = sign * rt_get_real(constant, c);
        if (function == RT_BINARY_PRELU) {
            channel_array(work, next, &real->slope, 1)[c] = (float)value;
            continue;
        }
        float *bias = &channel_array(work, next, &real->bias, 0)[c];
        *bias = (float)(adds ? *bias + value : (*bias + real->uniform_bias) * value);
        if (!adds)
            channel_array(work, next, &real->gain, 1)[c] *= (float)value;
    }
    if (function == RT_BINARY_MUL)
        real->uniform_bias = 0;
    return true;
}

// A second operand streams from memory, which is fast only along consecutive channels.
static bool streams_well(lowering *work, const draft *next, int value) {
    const rt_tensor *own = shape_of(work, value);
    const int axis = next->channel_axis - (next->shape.rank - own->rank);
    if (channel_count(next) == 1)
        return true;
    if (axis < 0 || own->dims[axis] == 1)
        return false;
    const layout place = layout_of(work, value);
    int64_t strides[RT_MAX_RANK];
    return place.home != IN_BUFFER || !layout_strides(&place, own->rank, own->dims, strides) ||
           strides[axis] == 1;
}

// The clamp comes after the second operand, but a slope of zero comes before it.
static bool is_rectified(const ir_layer *layer) {
    return layer->real.low == 0 && layer->real.high == INFINITY && !is_sloped(layer);
}

static bool fuse_side(lowering *work, draft *next, const rt_node *node, bool reversed) {
    static const side_op joins[] = {[RT_BINARY_ADD] = SIDE_ADD,
                                    [RT_BINARY_SUB] = SIDE_ADD,
                                    [RT_BINARY_MUL] = SIDE_MUL,
                                    [RT_BINARY_MIN] = SIDE_MIN,
                                    [RT_BINARY_MAX] = SIDE_MAX};
    ir_layer *layer = &next->layer;
    const int64_t function = node->attributes.function;
    const side_op join = function <= RT_BINARY_MAX ? joins[function] : SIDE_NONE;
    const int other = node->inputs[reversed ? 0 : 1];
    const bool rectified = function == RT_BINARY_ADD && is_rectified(layer);
    if (join == SIDE_NONE || layer->side_op != SIDE_NONE || (is_clamped(layer) && !rectified) ||
        !is_available(work, other) || (node != work->node && !streams_well(work, next, other)) ||
        (join == SIDE_MUL &&
         (!layer_has_sum_weight(layer) || layer->real.gain || is_sloped(layer))) ||
        (function == RT_BINARY_SUB && reversed && !scale_all(next, -1)))
        return false;
    if (rectified) {
        layer->real.low = -INFINITY;
        layer->real.uniform_slope = 0;
    }
    next->side = operand_of(work, other, &next->shape, next->channel_axis, false);
    layer->side_op = join;
    layer->real.side_gain = function == RT_BINARY_SUB && !reversed ? -1 : 1;
    return true;
}

// The core knows a dropped score by the lowest integer, so a mask's scale is fixed.
void fuse_mask(lowering *work, draft *next, int value) {
    next->side = operand_of(work, value, &next->shape, next->channel_axis, true);
    next->layer.side_op = SIDE_ADD;
    layer_buffer *buffer = &work->program->buffers[next->side.buffer];
    buffer->given_scale = -MASK_FLOOR / (double)UINT16_MAX;
    buffer->given_zero_point = INT16_MAX;
    buffer->given_bits = 16;
    buffer->given_low = INT16_MIN;
    buffer->given_high = INT16_MAX;
}

// A product of few terms is sooner done twice, for each row's maximum and then for its results,
// than stored and read again. A mask makes that reading dearer.
static bool fuse_maximum(lowering *work, draft *next, const rt_node *node) {
    ir_layer *layer = &next->layer;
    layer_real *real = &layer->real;
    const rt_attributes *step = &node->attributes;
    const int mask = node->inputs[2];
    const double most_terms =
        work->state->options->capacity.macs_per_read / (mask == RT_NO_VALUE ? 2 : 1);
    if (layer->kind != LAYER_MATMUL || layer_normalizes(layer) || !is_linear(layer) || real->gain ||
        real->bias || !(real->uniform_gain > 0) || step->function != CENTRE_MAXIMUM ||
        step->axis != next->channel_axis ||
        (double)next->input_dims[next->channel_axis] > most_terms)
        return false;
    layer->norm = (layer_norm){.centre = CENTRE_MAXIMUM, .sum_gain = real->uniform_gain};
    real->uniform_gain = step->alpha;
    real->uniform_bias = 0;
    if (mask != RT_NO_VALUE)
        fuse_mask(work, next, mask);
    return true;
}

// Without a table, and so without its error.
static bool fuse_exactly(lowering *work, draft *next, int input, const rt_node *node) {
    if (node->op == RT_OP_UNARY)
        return fuse_unary(next, &node->attributes);
    if (node->op == RT_OP_NORMALIZE)
        return fuse_maximum(work, next, node);
    if (node->op != RT_OP_BINARY)
        return (rt_op_keeps_order(node->op) && !work->left_to_driver[node - work->graph.nodes]) ||
               (node->op == RT_OP_CAST && rt_type_is_float((rt_type)node->attributes.type));
    const bool reversed = node->inputs[0] != input;
    const rt_tensor *other = shape_of(work, node->inputs[reversed ? 0 : 1]);
    const int axis = other->data ? varying_axis(other, &next->shape) : SEVERAL_AXES;
    if (axis == NO_AXIS)
        return fuse_scalar(next, node->attributes.function, rt_get_real(other, 0), reversed);
    if (layer_normalizes(&next->layer) || (next->has_coarse_sums && axis != SEVERAL_AXES))
        return false;
    return (axis == next->channel_axis &&
            fuse_channels(work, next, node->attributes.function, other, reversed)) ||
           fuse_side(work, next, node, reversed);
}

bool fuse_node(lowering *work, draft *next, int input, const rt_node *node) {
    const bool is_head = node == work->node;
    const pointwise_region region = find_pointwise_region(work, input, is_head ? node : NULL);
    // A function that branches, such as x * sigmoid(x), is one table from its start.
    const bool exact_first = !region.branches || (is_head && region.count == 1);
    if (exact_first && node && rt_same_shape(shape_of(work, node->outputs[0]), &next->shape) &&
        fuse_exactly(work, next, input, node)) {
        absorb(work, next, node);
        return true;
    }
    if (!region.curved && !region.branches)
        return false;
    fuse_table(work, next, input, &region);
    return true;
}

static void fuse_readers(lowering *work, draft *next) {
    while (!next->layer.real.function && rt_type_is_float(shape_of(work, next->value)->type) &&
           fuse_node(work, next, next->value, only_reader(work, next->value))) {
    }
}

layout draft_close(lowering *work, draft *next) {
    const bool gives_indices = layer_gives_indices(&next->layer);
    if (!gives_indices)
        fuse_readers(work, next);
    const layout place = destination_of(work, next->value, next->order);
    work->program->buffers[place.source].holds_indices |= gives_indices;
    set_layout(work, next->value, place);
    return place;
}

void draft_finish(lowering *work, draft *next) {
    const layout place = draft_close(work, next);
    add_layer(work, draft_to_layer(next, &place));
}
