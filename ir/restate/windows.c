// Windows that the core's two axes and stored weights cannot express. Stacking an axis's taps along
// the channels leaves that axis no window, so it can join the batch. With every axis stacked, a
// convolution is a matrix product, whose weights may be computed.
#include "ir/restate/restater.h"
#include "runtime/kernels/geometry.h"

enum { CHANNELS = 1, DEPTH = 2 };

static int permuted(restater *re, int x, const int64_t *order, int rank) {
    int64_t *axes = arena_copy(re->edit->builder.pool, order, (size_t)rank, sizeof *order);
    return PUT(re, RT_OP_TRANSPOSE, WITH(.axes = {axes, rank}), x);
}

static int with_axis_split(restater *re, int x, int axis, int64_t outer) {
    rt_tensor shape = edit_tensor(re->edit, x);
    for (int i = shape.rank++; i > axis; i--)
        shape.dims[i] = shape.dims[i - 1];
    shape.dims[axis] = outer;
    shape.dims[axis + 1] /= outer;
    return edit_reshape(re->edit, x, shape);
}

static int padded(restater *re, int x, int axis, int64_t before, int64_t after) {
    if (!before && !after)
        return x;
    return PUT(re, RT_OP_PAD, WITH(0), x, LIST(re, before, after), RT_NO_VALUE, LIST(re, axis));
}

// Each group of the axis `channels` gets its channels once for each tap.
static int stack_taps(restater *re, int x, int axis, const rt_window_axis *window, int channels,
                      int64_t groups) {
    x = padded(re, x, axis, window->pad_begin, window->pad_end);
    rt_tensor shape = edit_tensor(re->edit, x);
    if (groups > 1)
        x = with_axis_split(re, x, channels, groups);
    const int moved = groups > 1;
    int *taps = ARENA_NEW(re->edit->builder.pool, int, window->kernel);
    for (int64_t tap = 0; tap < window->kernel; tap++) {
        // A negative dilation takes the taps in reverse.
        const int64_t first =
            window->dilation > 0 ? tap * window->dilation : window->kernel - 1 - tap;
        taps[tap] = PUT(re, RT_OP_SLICE, WITH(0), x, LIST(re, first),
                        LIST(re, first + (window->output - 1) * window->stride + 1),
                        LIST(re, axis + moved), LIST(re, window->stride));
    }
    shape.dims[channels] *= window->kernel;
    shape.dims[axis] = window->output;
    return edit_reshape(re->edit,
                        edit_add(re->edit, RT_OP_CONCAT, WITH(.axis = channels + moved), 1,
                                 (int)window->kernel, taps),
                        shape);
}

// A transposed convolution is a plain one over its input with zeros between the elements.
static int spread(restater *re, int x, int axis, rt_window_axis *window) {
    rt_tensor shape = edit_tensor(re->edit, x);
    const int64_t span = (window->kernel - 1) * window->dilation;
    shape.dims[axis] *= window->stride;
    x = padded(re, with_axis_split(re, x, axis, window->input), axis + 1, 0, window->stride - 1);
    window->pad_begin = span - window->pad_begin;
    window->pad_end = window->output + span - window->pad_begin - shape.dims[axis];
    window->stride = 1;
    return edit_reshape(re->edit, x, shape);
}

typedef struct {
    int x, weights;
} operands;

static operands stack_axis(restater *re, operands both, int axis, const rt_window *window) {
    const bool transposed = re->node->op == RT_OP_CONV_TRANSPOSE;
    rt_window_axis along = window->axes[axis - DEPTH];
    const rt_window_axis whole = {
        .output = 1, .kernel = along.kernel, .stride = 1, .dilation = transposed ? -1 : 1};
    if (transposed)
        both.x = spread(re, both.x, axis, &along);
    both.x = stack_taps(re, both.x, axis, &along, CHANNELS, window->groups);
    both.weights = stack_taps(re, both.weights, axis, &whole, transposed ? 0 : CHANNELS,
                              transposed ? window->groups : 1);
    return both;
}

static int depth_into_batch(restater *re, int x) {
    const rt_tensor was = edit_tensor(re->edit, x);
    return edit_reshape(
        re->edit, permuted(re, x, (int64_t[]){0, 2, 1, 3, 4}, 5),
        (rt_tensor){.rank = 4,
                    .dims = {was.dims[0] * was.dims[2], was.dims[1], was.dims[3], was.dims[4]}});
}

static int depth_from_batch(restater *re, int x, int64_t batch) {
    return permuted(re, with_axis_split(re, x, 0, batch), (int64_t[]){0, 2, 1, 3, 4}, 5);
}

// The node's own attributes, for two other axes.
static rt_attributes over_axes(restater *re, const rt_window_axis axes[2]) {
    const bool transposed = re->node->op == RT_OP_CONV_TRANSPOSE;
    rt_attributes with = re->node->attributes;
    int64_t *numbers = ARENA_NEW(re->edit->builder.pool, int64_t, 10);
    with.auto_pad = RT_AUTO_PAD_NONE;
    with.output_padding = with.output_shape = (rt_integers){0};
    with.kernel = (rt_integers){numbers, 2};
    with.strides = (rt_integers){numbers + 2, 2};
    with.dilations = (rt_integers){numbers + 4, 2};
    with.pads = (rt_integers){numbers + 6, 4};
    for (int i = 0; i < 2; i++) {
        numbers[i] = axes[i].kernel;
        numbers[2 + i] = axes[i].stride;
        numbers[4 + i] = axes[i].dilation;
        numbers[6 + i] = transposed ? max64(axes[i].pad_begin, 0) : axes[i].pad_begin;
        numbers[8 + i] = transposed ? max64(axes[i].pad_end, 0) : axes[i].pad_end;
    }
    return with;
}

static int add_bias(restater *re, int x) {
    const int bias = node_input(re->node, 2);
    if (bias == RT_NO_VALUE)
        return x;
    rt_tensor shape = {.rank = edit_tensor(re->edit, x).rank - 1};
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = axis ? 1 : edit_tensor(re->edit, x).dims[CHANNELS];
    return PUT(re, RT_OP_BINARY, WITH(.function = RT_BINARY_ADD), x,
               edit_reshape(re->edit, bias, shape));
}

static int convolve_volume(restater *re, const rt_window *window) {
    const rt_node *node = re->node;
    const operands both =
        stack_axis(re, (operands){node->inputs[0], node->inputs[1]}, DEPTH, window);
    const int weights = PUT(re, RT_OP_SQUEEZE, WITH(0), both.weights, LIST(re, DEPTH));
    const rt_window_axis *plane = &window->axes[1];
    // Negative padding adds positions that only the bias reaches.
    bool grows = false;
    for (int i = 0; i < 2; i++)
        grows |= plane[i].pad_begin < 0 || plane[i].pad_end < 0;
    const int bias = node_input(node, 2);
    const bool adds_after = grows || !graph_is_constant(&re->state->graph, bias);
    int x = PUT(re, node->op, over_axes(re, plane), depth_into_batch(re, both.x), weights,
                adds_after ? RT_NO_VALUE : bias);
    for (int i = 0; i < 2; i++)
        x = padded(re, x, 2 + i, max64(-plane[i].pad_begin, 0), max64(-plane[i].pad_end, 0));
    x = depth_from_batch(re, x, edit_tensor(re->edit, node->inputs[0]).dims[0]);
    return adds_after ? add_bias(re, x) : x;
}

static int convolve_by_product(restater *re, const rt_window *window) {
    const rt_node *node = re->node;
    const rt_tensor output = edit_tensor(re->edit, node->outputs[0]);
    operands both = {node->inputs[0], node->inputs[1]};
    for (int axis = DEPTH; axis < output.rank; axis++)
        both = stack_axis(re, both, axis, window);
    const int64_t groups = window->groups, outputs = output.dims[CHANNELS] / groups;
    const int64_t terms = edit_tensor(re->edit, both.x).dims[CHANNELS] / groups;
    const bool transposed = node->op == RT_OP_CONV_TRANSPOSE;
    const int patches =
        edit_reshape(re->edit, both.x,
                     (rt_tensor){.rank = 4,
                                 .dims = {output.dims[0], groups, terms,
                                          rt_elements_between(&output, DEPTH, output.rank)}});
    const int matrix = edit_reshape(
        re->edit, both.weights,
        (rt_tensor){.rank = 3,
                    .dims = {groups, transposed ? terms : outputs, transposed ? outputs : terms}});
    const int product = PUT(re, RT_OP_MATMUL, WITH(.transpose_a = transposed), matrix, patches);
    return add_bias(re, edit_reshape(re->edit, product, output));
}

// A maximum or a mean over a box is one over its planes, and then one over its depth.
static int pool_volume(restater *re, const rt_window *window) {
    const rt_tensor output = edit_tensor(re->edit, re->node->outputs[0]);
    int x = PUT(re, RT_OP_POOL, over_axes(re, &window->axes[1]),
                depth_into_batch(re, re->node->inputs[0]));
    x = depth_from_batch(re, x, output.dims[0]);
    rt_tensor planes = edit_tensor(re->edit, x);
    planes.dims[3] *= planes.dims[4];
    planes.rank = 4;
    const rt_window_axis axes[2] = {window->axes[0], {.kernel = 1, .stride = 1, .dilation = 1}};
    return edit_reshape(re->edit,
                        PUT(re, RT_OP_POOL, over_axes(re, axes), edit_reshape(re->edit, x, planes)),
                        output);
}

static bool is_used(const restater *re, int value) {
    return value != RT_NO_VALUE &&
           (re->state->uses[value].reader_count || re->state->uses[value].is_output);
}

bool restate_window(restater *re) {
    const rt_node *node = re->node;
    const int64_t function = node->attributes.function;
    const bool convolves = node->op == RT_OP_CONV || node->op == RT_OP_CONV_TRANSPOSE;
    const bool pools = node->op == RT_OP_POOL &&
                       (function == RT_REDUCE_MAX || function == RT_REDUCE_MEAN) &&
                       !(node->output_count > 1 && is_used(re, node->outputs[1]));
    if (!pools &&
        !(convolves && rt_shape_is_known(graph_tensor(&re->state->graph, node->inputs[1]))))
        return false;
    rt_window window;
    const rt_call call = graph_call(re->edit->builder.pool, &re->state->graph, node);
    rt_resolve_window(&call, &window);
    int result;
    if (convolves && !graph_is_constant(&re->state->graph, node->inputs[1]))
        result = convolve_by_product(re, &window);
    else if (window.rank == 3)
        result = pools ? pool_volume(re, &window) : convolve_volume(re, &window);
    else if (convolves && node_input(node, 2) != RT_NO_VALUE &&
             !graph_is_constant(&re->state->graph, node->inputs[2]))
        result = add_bias(re, edit_add(re->edit, node->op, node->attributes, 1, 2, node->inputs));
    else
        return false;
    edit_finish_as(re->edit, result, node->outputs[0]);
    return true;
}
