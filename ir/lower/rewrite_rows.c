#include "ir/lower/rewrite_rows.h"

#include "ir/partition/support.h"
#include "runtime/kernels/dispatch.h"

#include <assert.h>
#include <math.h>

// Below this an exponential is less than a hundredth of a step of 16 bits.
static const double LEAST_EXPONENT = -15;
// The sums of a longer product would lose more digits undivided than its input would divided.
enum { LONGEST_UNDIVIDED = 1 << 15 };

typedef struct {
    norm_centre centre;
    norm_divisor divisor;
    int axis;
    double gain, epsilon;
} row_step;

static int step(rewriter *re, row_step what, int output, int input, int over, int mask) {
    const rt_attributes attributes = {.function = what.centre,
                                      .index = what.divisor,
                                      .axis = what.axis,
                                      .alpha = what.gain,
                                      .epsilon = what.epsilon};
    return add(re, RT_OP_NORMALIZE, attributes, output, 3, (int[]){input, over, mask});
}

static int like(rewriter *re, int value) {
    return new_value(re, tensor_of(re, value));
}

static int unary(rewriter *re, rt_unary function, double alpha, double beta, int output,
                 int input) {
    return add(re, RT_OP_UNARY, (rt_attributes){.function = function, .alpha = alpha, .beta = beta},
               output, 1, &input);
}

static int exponential(rewriter *re, int output, int distances) {
    return unary(re, RT_UNARY_EXP, 0, 0, output,
                 unary(re, RT_UNARY_CLIP, LEAST_EXPONENT, 0, like(re, distances), distances));
}

// gain / sqrt(epsilon + the sum of a row's squares), with one element for each row.
static int inverse_root(rewriter *re, int rows, int axis, double gain, double epsilon) {
    rt_tensor shape = tensor_of(re, rows);
    shape.dims[axis] = 1;
    const int one = new_constant(re, RT_FLOAT64, (rt_tensor){0});
    *doubles_of(re, one) = 1;
    return step(re, (row_step){CENTRE_NONE, DIVISOR_ROOT, axis, gain, epsilon},
                new_value(re, shape), one, rows, RT_NO_VALUE);
}

// The product of two computed tensors that alone reads the rows of a value, or NO_NODE.
static int product_of_rows(const rewriter *re, int value, int64_t length) {
    const placing *state = re->work->state;
    for (int reader; (reader = sole_reader(&re->uses[value])) != NO_NODE &&
                     state->segments[reader] == re->segment;) {
        const rt_node *node = &state->graph.nodes[reader];
        assert(node);
        const rt_tensor shape = tensor_of(re, value);
        if (shape.rank < 1 || shape.dims[shape.rank - 1] != length)
            break;
        if (node->op == RT_OP_MATMUL)
            return node->inputs[0] == value && !node->attributes.transpose_a &&
                           !graph_is_constant(re->graph, node->inputs[1])
                       ? reader
                       : NO_NODE;
        if (!rt_op_keeps_order(node->op))
            break;
        value = node->outputs[0];
    }
    return NO_NODE;
}

// The exponentials peak at 1 in every row, so they keep their digits however flat the row is.
// Before a product they are therefore left as they are, and the product divides its own results.
static void rewrite_softmax(rewriter *re, int axis) {
    const placing *state = re->work->state;
    const int output = re->node->outputs[0], producer = re->uses[re->node->inputs[0]].producer;
    const rt_node *sum = producer != NO_NODE && adds_mask(state, &state->graph.nodes[producer])
                             ? &state->graph.nodes[producer]
                             : NULL;
    const int distances =
        step(re, (row_step){CENTRE_MAXIMUM, DIVISOR_NONE, axis, 1, 0}, like_output(re),
             (sum ? sum : re->node)->inputs[0], RT_NO_VALUE, sum ? sum->inputs[1] : RT_NO_VALUE);
    const rt_tensor shape = tensor_of(re, output);
    const int product = axis == shape.rank - 1 && shape.dims[axis] <= LONGEST_UNDIVIDED
                            ? product_of_rows(re, output, shape.dims[axis])
                            : NO_NODE;
    const int powers = exponential(re, like_output(re), distances);
    if (product != NO_NODE) {
        re->undivided[product] = true;
        re->graph->nodes[re->graph->node_count - 1].outputs[0] = output;
        re->graph->values[output].name =
            arena_format(re->pool, "%s (undivided)", re->graph->values[output].name);
        return;
    }
    const int shares = step(re, (row_step){CENTRE_NONE, DIVISOR_SUM, axis, 1, 0}, like_output(re),
                            powers, powers, RT_NO_VALUE);
    unary(re, RT_UNARY_CLIP, 0, 1, output, shares);
}

// The sum is taken over the squares of exp(x / 2), which reach twice as far down as exp(x) would.
// The inverse of its root is also in a narrow enough range for a table to take the logarithm.
static void rewrite_log_softmax(rewriter *re, int axis) {
    const int input = re->node->inputs[0];
    if (tensor_of(re, input).dims[axis] == 1) { // the logarithm's table would have no width
        unary(re, RT_UNARY_AFFINE, 0, 0, re->node->outputs[0], input);
        return;
    }
    const int roots = exponential(re, like_output(re),
                                  step(re, (row_step){CENTRE_MAXIMUM, DIVISOR_NONE, axis, 0.5, 0},
                                       like_output(re), input, RT_NO_VALUE, RT_NO_VALUE));
    int level = inverse_root(re, roots, axis, 1, 0);
    level = unary(re, RT_UNARY_CLIP, 1 / sqrt((double)tensor_of(re, input).dims[axis]), 1,
                  like(re, level), level);
    level = unary(re, RT_UNARY_LOG, 0, 0, like(re, level), level);
    level = unary(re, RT_UNARY_AFFINE, 2, 0, like(re, level), level);
    const int distances = step(re, (row_step){CENTRE_MAXIMUM, DIVISOR_NONE, axis, 1, 0},
                               like_output(re), input, RT_NO_VALUE, RT_NO_VALUE);
    binary(re, RT_BINARY_ADD, re->node->outputs[0], distances, level);
}

static bool is_wanted(const rewriter *re, int output) {
    const int value = output < re->node->output_count ? re->node->outputs[output] : RT_NO_VALUE;
    return value != RT_NO_VALUE && (re->uses[value].reader_count || re->uses[value].is_output);
}

static void rewrite_statistics(rewriter *re, int rows, int axis, row_step whole) {
    rt_tensor kept = tensor_of(re, rows);
    kept.dims[axis] = 1;
    if (is_wanted(re, 1)) {
        int64_t *axes = ARENA_NEW(re->pool, int64_t, 1);
        *axes = axis;
        const rt_attributes mean = {
            .function = RT_REDUCE_MEAN, .axes = {axes, 1}, .keep_dims = true};
        const int means = add(re, RT_OP_REDUCE, mean, new_value(re, kept), 1, &rows);
        reshape(re, re->node->outputs[1],
                whole.centre ? means : unary(re, RT_UNARY_AFFINE, 0, 0, like(re, means), means));
    }
    if (!is_wanted(re, 2))
        return;
    if (whole.centre)
        rows = step(re, (row_step){CENTRE_MEAN, DIVISOR_NONE, axis, 1, 0}, like(re, rows), rows,
                    RT_NO_VALUE, RT_NO_VALUE);
    reshape(re, re->node->outputs[2], inverse_root(re, rows, axis, whole.gain, whole.epsilon));
}

static void rewrite_normalize(rewriter *re, int first) {
    const rt_node *node = re->node;
    const rt_tensor shape = tensor_of(re, node->inputs[0]);
    const int64_t length = rt_elements_between(&shape, first, shape.rank);
    rt_tensor flat = shape;
    int axis = first;
    while (axis < shape.rank - 1 && shape.dims[axis] == 1)
        axis++;
    for (int later = axis; later < shape.rank; later++)
        flat.dims[later] = later == axis ? length : 1;
    const bool merges = !rt_same_shape(&flat, &shape);
    const int rows = merges ? reshape(re, new_value(re, flat), node->inputs[0]) : node->inputs[0];
    const row_step whole = {node->attributes.uncentered ? CENTRE_NONE : CENTRE_MEAN, DIVISOR_ROOT,
                            axis, sqrt((double)length), node->attributes.epsilon * (double)length};
    rewrite_statistics(re, rows, axis, whole);
    if (!is_wanted(re, 0))
        return;
    int value = step(re, whole, like(re, rows), rows, RT_NO_VALUE, RT_NO_VALUE);
    if (merges)
        value = reshape(re, like_output(re), value);
    for (int i = 1; i < node->input_count; i++)
        if (node->inputs[i] != RT_NO_VALUE)
            value = binary(re, i == 1 ? RT_BINARY_MUL : RT_BINARY_ADD, like_output(re), value,
                           node->inputs[i]);
    re->graph->nodes[re->graph->node_count - 1].outputs[0] = node->outputs[0];
}

// The divisor is a sum of one element, and a row is the axis that it is repeated along, if any.
static void rewrite_division(rewriter *re) {
    step(re, (row_step){CENTRE_NONE, DIVISOR_SUM, NO_AXIS, 1, 0}, re->node->outputs[0],
         re->node->inputs[0], re->node->inputs[1], RT_NO_VALUE);
}

void rewrite_rows(rewriter *re) {
    const rt_node *node = re->node;
    const int axis = axis_from_front(node->attributes.axis, tensor_of(re, node->inputs[0]).rank);
    if (node->op == RT_OP_BINARY)
        rewrite_division(re);
    else if (node->op == RT_OP_NORMALIZE)
        rewrite_normalize(re, axis);
    else if (node->attributes.function == RT_SOFTMAX_LOG)
        rewrite_log_softmax(re, axis);
    else
        rewrite_softmax(re, axis);
}
