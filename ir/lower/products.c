#include "ir/lower/products.h"

#include "base/numbers.h"
#include "ir/graph/steps.h"
#include "ir/lower/deep_sums.h"
#include "ir/lower/draft.h"
#include "ir/lower/fuse.h"
#include "ir/lower/output_channels.h"
#include "ir/lower/storage.h"
#include "runtime/kernels/geometry.h"

#include <math.h>

// The scale of each output channel, if the weights arrived quantized along that axis or as a whole.
static const float *stated_scales(lowering *work, int weights, int output_axis, int64_t channels) {
    const placing *state = work->state;
    const rt_node *node = weights < state->graph.value_count ? state->dequantizers[weights] : NULL;
    if (!node || node->attributes.block_size)
        return NULL;
    for (int i = 0; i < 3; i += 2)
        if (node_input(node, i) != RT_NO_VALUE &&
            rt_type_is_float(shape_of(work, node->inputs[i])->type))
            return NULL;
    const rt_tensor *given = graph_tensor(&state->graph, node->inputs[1]);
    const int64_t count = rt_elements(given);
    if (count != 1 &&
        (count != channels ||
         axis_from_front(node->attributes.axis, shape_of(work, weights)->rank) != output_axis))
        return NULL;
    float *scales = ARENA_NEW(work->pool, float, channels);
    for (int64_t c = 0; c < channels; c++) {
        scales[c] = (float)rt_get_real(given, c % count);
        if (!isnormal(scales[c]))
            return NULL;
    }
    return scales;
}

// Weights that meet a quantized input are often whole multiples of a scale that no node states.
static const float *evident_scales(lowering *work, int weights, int output_axis, int64_t channels) {
    const rt_tensor *tensor = shape_of(work, weights);
    const int64_t depth = rt_elements(tensor) / channels;
    if (tensor->dims[output_axis] != channels || (output_axis > 0 && tensor->rank > 2))
        return NULL;
    float *scales = ARENA_NEW(work->pool, float, channels);
    for (int64_t c = 0; c < channels; c++) {
        const double step = output_axis ? elements_step(tensor, c, channels, depth)
                                        : elements_step(tensor, c * depth, 1, depth);
        scales[c] = step == ANY_STEP ? 1 : (float)step;
        if (!isnormal(scales[c]))
            return NULL;
    }
    return scales;
}

static const float *given_scales(lowering *work, const operand *input, int output_axis,
                                 int64_t channels) {
    const int weights = work->node->inputs[1];
    const float *stated = stated_scales(work, weights, output_axis, channels);
    return stated || work->program->buffers[input->buffer].given_scale == 0
               ? stated
               : evident_scales(work, weights, output_axis, channels);
}

// A tensor's channels, as `count` runs of consecutive ones that lie `stride` apart.
typedef struct {
    int64_t count, stride;
} channel_runs;

// A convolution of 1x1 can read the runs where they lie, as its kernel's columns. That needs them
// to be worth a load each, and to divide the distance from one pixel to the next.
static bool read_in_runs(layout place, const layout *axes, const rt_tensor *shape, operand *input,
                         channel_runs *runs) {
    enum { CHANNELS = 1, SHORTEST_RUN = 8 };
    const layout_part outer = axes[CHANNELS].parts[0], inner = axes[CHANNELS].parts[1];
    if (axes[CHANNELS].count != 2 || inner.size < SHORTEST_RUN || outer.stride < inner.size)
        return false;
    operand found = {place.source, place.offset, {0}};
    for (int axis = 0; axis < shape->rank; axis++) {
        if (axis != CHANNELS && axes[axis].count > 1)
            return false;
        found.strides[axis] = axis == CHANNELS ? 1 : axes[axis].parts[0].stride;
    }
    const int64_t pixel_stride = found.strides[shape->rank - 1];
    if (pixel_stride == 0 || pixel_stride % outer.stride)
        return false;
    *input = found;
    *runs = (channel_runs){outer.size, outer.stride};
    return true;
}

static void take_runs_as_kernel(ir_layer *layer, channel_runs runs) {
    layer_view *input = &layer->input;
    const int columns = input->rank - 2;
    layer->columns = (layer_window){runs.count, input->strides[columns] / runs.stride, 1, 0};
    input->dims[columns] = (input->dims[columns] - 1) * layer->columns.stride + runs.count;
    input->strides[columns] = runs.stride;
    input->dims[columns + 1] /= runs.count;
}

// Weights can be reordered, so channels may be taken in memory's order: as they lie, or by a copy
// of long runs if they have gaps. Returns each one's position in that order, or NULL for its own.
// `runs` is NULL if the reader cannot take gaps.
static const int64_t *take_channels(lowering *work, int value, int axis, operand *input,
                                    channel_runs *runs) {
    const rt_tensor *shape = shape_of(work, value);
    layout place = layout_of(work, value), axes[RT_MAX_RANK];
    if (place.home == IN_BUFFER && layout_split(&place, shape->rank, shape->dims, axes) &&
        axes[axis].count > 1) {
        const layout channels = layout_sort(&axes[axis]);
        if (axes[axis].parts[axes[axis].count - 1].stride == 1 &&
            layout_join(&place, shape->rank, axes)) {
            if (!runs || !read_in_runs(place, axes, shape, input, runs))
                *input = settle(work, work->graph.values[value].name, &place, shape, axis, true);
            int64_t *positions = ARENA_NEW(work->pool, int64_t, shape->dims[axis]);
            for (int64_t c = 0; c < shape->dims[axis]; c++)
                positions[c] = layout_index(&channels, c);
            return positions;
        }
    }
    *input = operand_of(work, value, shape, axis, true);
    return NULL;
}

// The taps of a kernel that one layer uses along an axis, and the outputs that it makes.
typedef struct {
    layer_window window;
    int64_t first_tap, tap_stride; // no tap at all if `first_tap` is negative
    int64_t first_output, output_stride, outputs;
} kernel_phase;

// Each residue of a transposed convolution's output positions is a plain convolution, by the taps
// that reach it, in reverse.
static kernel_phase phase_of(const rt_window_axis *axis, bool transposed, int64_t phase) {
    if (!transposed)
        return (kernel_phase){{axis->kernel, axis->stride, axis->dilation, axis->pad_begin},
                              0,
                              1,
                              0,
                              1,
                              axis->output};
    const int64_t common = gcd64(axis->stride, axis->dilation);
    kernel_phase result = {{1, 1, axis->dilation / common, 0},
                           axis->kernel - 1,
                           -axis->stride / common,
                           phase,
                           axis->stride,
                           divide_up(axis->output - phase, axis->stride)};
    while (result.first_tap >= 0 &&
           (phase + axis->pad_begin - result.first_tap * axis->dilation) % axis->stride)
        result.first_tap--;
    if (result.first_tap >= 0) {
        result.window.kernel = result.first_tap / -result.tap_stride + 1;
        result.window.pad =
            (result.first_tap * axis->dilation - phase - axis->pad_begin) / axis->stride;
    }
    return result;
}

typedef struct {
    const rt_tensor *weights;
    bool transposed;
    int64_t outputs, group_outputs, group_inputs;
    rt_window_axis axes[2];
    const int64_t *positions;
    channel_runs runs; // zeros if the channels are consecutive
} convolution;

static const float *phase_weights(lowering *work, const convolution *conv,
                                  const kernel_phase phases[2]) {
    const int64_t rows = phases[0].window.kernel, columns = phases[1].window.kernel,
                  inputs = conv->group_inputs;
    float *weights = ARENA_NEW(work->pool, float, conv->outputs *rows *columns *inputs);
    if (phases[0].first_tap < 0 || phases[1].first_tap < 0)
        return weights;
    for (int64_t m = 0; m < conv->outputs; m++)
        for (int64_t c = 0; c < inputs; c++) {
            const int64_t kernel =
                !conv->transposed ? m * inputs + c
                                  : (m / conv->group_outputs * inputs + c) * conv->group_outputs +
                                        m % conv->group_outputs;
            float *to =
                weights + m * rows * columns * inputs + (conv->positions ? conv->positions[c] : c);
            for (int64_t y = 0; y < rows; y++) {
                const int64_t row =
                    kernel * conv->axes[0].kernel + phases[0].first_tap + y * phases[0].tap_stride;
                for (int64_t x = 0; x < columns; x++, to += inputs)
                    *to = (float)rt_get_real(conv->weights, row * conv->axes[1].kernel +
                                                                phases[1].first_tap +
                                                                x * phases[1].tap_stride);
            }
        }
    return weights;
}

static void narrow_to_phase(layer_view *view, int axis, const kernel_phase *phase) {
    axis += view->rank - 3;
    view->offset += phase->first_output * view->strides[axis];
    view->strides[axis] *= phase->output_stride;
    view->dims[axis] = phase->outputs;
}

static void add_phases(lowering *work, const convolution *conv, const ir_layer *whole) {
    int64_t counts[2], taps = conv->axes[0].kernel * conv->axes[1].kernel;
    for (int axis = 0; axis < 2; axis++)
        counts[axis] =
            conv->transposed ? min64(conv->axes[axis].stride, conv->axes[axis].output) : 1;
    for (int64_t i = 0; i < counts[0] * counts[1]; i++) {
        const kernel_phase phases[2] = {phase_of(&conv->axes[0], conv->transposed, i / counts[1]),
                                        phase_of(&conv->axes[1], conv->transposed, i % counts[1])};
        ir_layer layer = *whole;
        layer.rows = phases[0].window;
        layer.columns = phases[1].window;
        layer.real.weights = phase_weights(work, conv, phases);
        layer.macs = phases[0].first_tap < 0 || phases[1].first_tap < 0
                         ? 0
                         : whole->macs / taps * layer.rows.kernel * layer.columns.kernel;
        for (int axis = 0; axis < 2; axis++) {
            narrow_to_phase(&layer.output, axis, &phases[axis]);
            narrow_to_phase(&layer.side, axis, &phases[axis]);
        }
        if (conv->runs.count)
            take_runs_as_kernel(&layer, conv->runs);
        add_layer(work, layer);
        if (i % counts[1] > 0)
            join_last_layers(work);
    }
}

static bool is_pointwise(const convolution *conv) {
    bool pointwise = !conv->transposed;
    for (const rt_window_axis *axis = conv->axes; axis < conv->axes + 2; axis++)
        pointwise &= axis->kernel == 1 && axis->stride == 1 && !axis->pad_begin && !axis->pad_end;
    return pointwise;
}

void lower_conv(lowering *work) {
    const rt_node *node = work->node;
    const rt_tensor *input_shape = shape_of(work, node->inputs[0]),
                    *shape = shape_of(work, node->outputs[0]);
    const rt_call call = graph_call(work->pool, &work->graph, node);
    rt_window window;
    rt_resolve_window(&call, &window);
    convolution conv = {
        .weights = shape_of(work, node->inputs[1]),
        .transposed = node->op == RT_OP_CONV_TRANSPOSE,
        .outputs = shape->dims[1],
        .group_outputs = shape->dims[1] / window.groups,
        .group_inputs = input_shape->dims[1] / window.groups,
        .axes = {window.rank == 2 ? window.axes[0] : (rt_window_axis){1, 1, 1, 1, 1, 0, 0},
                 window.axes[window.rank - 1]}};
    const bool depthwise = window.groups > 1 && conv.group_inputs == 1 && conv.group_outputs == 1;
    operand input;
    layout shuffle = {0};
    if (window.groups == 1)
        conv.positions = take_channels(work, node->inputs[0], 1, &input,
                                       is_pointwise(&conv) ? &conv.runs : NULL);
    else if (!depthwise || conv.transposed || !find_shuffle(work, &input, &shuffle))
        input = operand_of(work, node->inputs[0], input_shape, 1, true);
    draft next = draft_begin(work, depthwise ? LAYER_DEPTHWISE : LAYER_CONV, &input, input_shape,
                             shape, window.rank == 2 ? 2 : NO_AXIS, shape->rank - 1);
    draft_set_channel_axis(&next, 1);
    next.layer.groups = depthwise ? 1 : window.groups;
    next.layer.macs = graph_node_macs(&work->graph, node);
    next.layer.real.given_weight_scales = given_scales(work, &input, conv.transposed, conv.outputs);
    const rt_tensor *bias = shape_of(work, node_input(node, 2));
    if (bias) {
        next.layer.real.bias = ARENA_NEW(work->pool, float, conv.outputs);
        for (int64_t c = 0; c < conv.outputs; c++)
            next.layer.real.bias[c] = (float)rt_get_real(bias, c);
    }
    const layout place = draft_close(work, &next);
    const bool shuffled = shuffle.count && pass_shuffle_on(work, &next, &shuffle);
    const ir_layer whole = draft_to_layer(&next, &place);
    add_phases(work, &conv, &whole);
    if (shuffled)
        shuffle_constants(work->pool, &work->program->layers[work->program->layer_count - 1],
                          &shuffle);
}

static const float *matrix_weights(lowering *work, const rt_tensor *matrix, bool transposed,
                                   const int64_t *positions) {
    if (transposed && !positions && matrix->type == RT_FLOAT32)
        return matrix->data;
    const int64_t inputs = matrix->dims[transposed], outputs = matrix->dims[!transposed];
    float *weights = ARENA_NEW(work->pool, float, inputs *outputs);
    for (int64_t n = 0; n < outputs; n++)
        for (int64_t k = 0; k < inputs; k++)
            weights[n * inputs + (positions ? positions[k] : k)] =
                (float)rt_get_real(matrix, transposed ? n * inputs + k : k * outputs + n);
    return weights;
}

// The axis of a computed matrix that is to be consecutive: its outputs, unless its inputs are
// already.
static int consecutive_axis(lowering *work, const layout *place, const rt_tensor *shape) {
    const int last = shape->rank - 1;
    int order[RT_MAX_RANK];
    layout_order(place, shape, NO_AXIS, order);
    const bool by_columns = work->state->options->transposer != OFFER_NONE &&
                            place->home == IN_BUFFER && order[last] == last - 1 &&
                            shape->dims[last] > 1 && shape->dims[last - 1] > 1;
    return by_columns ? last - 1 : last;
}

// The weight loader takes whole bus beats, so each run of a computed matrix must start on one.
static operand aligned_matrix(lowering *work, int value) {
    const rt_tensor *shape = shape_of(work, value);
    layout place = layout_of(work, value);
    const int inner = consecutive_axis(work, &place, shape);
    operand matrix = {place.source, place.offset, {0}};
    bool aligned = place.home == IN_BUFFER &&
                   layout_strides(&place, shape->rank, shape->dims, matrix.strides) &&
                   matrix.strides[inner] <= 1 &&
                   (matrix.strides[inner] || shape->dims[inner] == 1) &&
                   matrix.offset % MATRIX_ROW_ALIGNMENT == 0;
    for (int axis = 0; axis < shape->rank; axis++)
        aligned &= axis == inner || matrix.strides[axis] % MATRIX_ROW_ALIGNMENT == 0;
    if (!aligned) {
        rt_tensor padded = *shape;
        int order[RT_MAX_RANK];
        padded.dims[inner] = round_up(shape->dims[inner], MATRIX_ROW_ALIGNMENT);
        order_by_strides(shape->rank, (int64_t[RT_MAX_RANK]){0}, inner, order);
        layout copy = new_buffer(work, work->graph.values[value].name, &padded, order, &place);
        layout_slice(&copy, &padded, inner, 0, 1, shape->dims[inner]);
        fill_fresh_buffer(work, &place, &copy);
        matrix = (operand){.buffer = copy.source};
        layout_strides(&copy, shape->rank, shape->dims, matrix.strides);
    }
    matrix.strides[inner] = 1;
    return matrix;
}

static layer_view matrix_view(lowering *work, int value, const rt_tensor *shape) {
    const rt_tensor *own = shape_of(work, value);
    const operand matrix = aligned_matrix(work, value);
    layer_view view = {.buffer = matrix.buffer, .rank = shape->rank, .offset = matrix.offset};
    for (int axis = 0, added = shape->rank - own->rank; axis < shape->rank; axis++) {
        view.dims[axis] = axis == shape->rank - 2 ? own->dims[own->rank - 2] : shape->dims[axis];
        view.strides[axis] = axis < added ? 0 : matrix.strides[axis - added];
    }
    return view;
}

void lower_matmul(lowering *work) {
    const rt_node *node = work->node;
    const rt_tensor *left = shape_of(work, node->inputs[0]),
                    *right = shape_of(work, node->inputs[1]);
    const rt_tensor *shape = shape_of(work, node->outputs[0]);
    const int last = shape->rank - 1;
    const bool has_weights = right->data && right->rank == 2,
               transposed = node->attributes.transpose_b;
    rt_tensor input_shape = *shape;
    input_shape.dims[last] = left->dims[left->rank - 1];
    operand input;
    const int64_t *positions = NULL;
    if (has_weights)
        positions = take_channels(work, node->inputs[0], last, &input, NULL);
    else
        input = operand_of(work, node->inputs[0], &input_shape, last, true);
    draft next = draft_begin(work, has_weights ? LAYER_CONV : LAYER_MATMUL, &input, &input_shape,
                             shape, NO_AXIS, last - 1);
    draft_set_channel_axis(&next, last);
    next.layer.macs = graph_node_macs(&work->graph, node);
    if (has_weights) {
        next.layer.real.weights = matrix_weights(work, right, transposed, positions);
        next.layer.real.given_weight_scales =
            given_scales(work, &input, !transposed, shape->dims[last]);
    } else {
        next.layer.matrix = matrix_view(work, node->inputs[1], shape);
        const layer_buffer *buffers = work->program->buffers;
        next.has_coarse_sums = buffers[input.buffer].given_scale > 0 &&
                               buffers[next.layer.matrix.buffer].given_scale > 0;
    }
    next.layer.norm.divisor = (norm_divisor)node->attributes.index;
    if (layer_normalizes(&next.layer)) {
        next.layer.norm.sum_gain = 1;
        next.divisor = input;
        next.divisor_length = input_shape.dims[last];
    }
    (has_weights ? finish_deep_sums : draft_finish)(work, &next);
}
