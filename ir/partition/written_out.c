#include "ir/partition/written_out.h"

#include "ir/partition/editor.h"
#include "runtime/kernels/dispatch.h"
#include "runtime/kernels/geometry.h"

#include <math.h>
#include <string.h>

// A floor under a root counts as part of the sum under it, if it is no more than this.
static const double NEGLIGIBLE_ROOT = 1.001e-5;
// It keeps a row of zeros at zero.
static const double LEAST_EPSILON = 1e-30;
enum { LONGEST_CHAIN = 16 };

typedef struct {
    bool axes[RT_MAX_RANK];
} axis_set;

// gain * (the sum of the squares of `terms` over the axes + epsilon) ^ power
typedef struct {
    int terms;
    axis_set over;
    double gain, epsilon, power;
} square_sum;

static bool is_plain(const editor *edit, int value) {
    const rt_tensor tensor = edit_tensor(edit, value);
    return tensor.type == RT_FLOAT32 && rt_shape_is_known(&tensor) && rt_elements(&tensor) > 0;
}

// The input of a REDUCE of that kind, or RT_NO_VALUE.
static int reduced_input(editor *edit, const rt_node *node, rt_reduction kind, axis_set *over) {
    if (!node || node->op != RT_OP_REDUCE || node->attributes.function != kind ||
        !is_plain(edit, node->inputs[0]) ||
        (node_input(node, 1) != RT_NO_VALUE && !edit_tensor(edit, node->inputs[1]).data))
        return RT_NO_VALUE;
    const rt_call call = graph_call(edit->state->pool, &edit->state->graph, node);
    *over = (axis_set){0};
    rt_resolve_reduction(&call, over->axes);
    for (int axis = 0; axis < call.inputs[0]->rank; axis++)
        over->axes[axis] &= call.inputs[0]->dims[axis] > 1;
    return node->inputs[0];
}

static rt_tensor kept_shape(rt_tensor shape, const axis_set *over) {
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = over->axes[axis] ? 1 : shape.dims[axis];
    return shape;
}

// Whether a statistic of `terms` broadcasts back over the elements that it was taken from.
static bool lines_up(const editor *edit, int statistic, int terms, const axis_set *over) {
    const rt_tensor own = edit_tensor(edit, statistic),
                    kept = kept_shape(edit_tensor(edit, terms), over);
    bool same = own.rank <= kept.rank && rt_elements(&own) == rt_elements(&kept);
    for (int back = 1; same && back <= own.rank; back++)
        same = own.dims[own.rank - back] == kept.dims[kept.rank - back];
    return same;
}

static int before_expansion(const editor *edit, int value) {
    const rt_node *node = edit_producer(edit, value);
    return node && node->op == RT_OP_EXPAND ? node->inputs[0] : value;
}

// The tensor that a value is a reduction of, in a shape that broadcasts back over it; or
// RT_NO_VALUE.
static int statistic_of(editor *edit, int value, rt_reduction kind, axis_set *over) {
    value = before_expansion(edit, value);
    const rt_node *node = edit_producer(edit, value);
    while (node && rt_op_keeps_order(node->op))
        node = edit_producer(edit, node->inputs[0]);
    const int terms = reduced_input(edit, node, kind, over);
    if (terms == RT_NO_VALUE || !lines_up(edit, value, terms, over))
        return RT_NO_VALUE;
    edit_replaces(edit, node);
    return terms;
}

// The x of x - statistic(x), over just those axes; or RT_NO_VALUE.
static int before_centring(editor *edit, int value, rt_reduction kind, const axis_set *over) {
    const rt_node *node = edit_producer(edit, value);
    const int origins = edit->origin_count;
    axis_set own;
    if (is_binary(node, RT_BINARY_SUB) &&
        statistic_of(edit, node->inputs[1], kind, &own) == node->inputs[0] &&
        memcmp(&own, over, sizeof own) == 0) {
        edit_replaces(edit, node);
        return node->inputs[0];
    }
    edit->origin_count = origins;
    return RT_NO_VALUE;
}

static int squared_value(editor *edit, int value) {
    const rt_node *node = edit_producer(edit, value);
    double power = 0;
    if (!(is_binary(node, RT_BINARY_MUL) && node->inputs[0] == node->inputs[1]) &&
        !(is_binary(node, RT_BINARY_POW) && edit_scalar(edit, node->inputs[1], &power) &&
          power == 2))
        return RT_NO_VALUE;
    edit_replaces(edit, node);
    const rt_node *before = edit_producer(edit, node->inputs[0]);
    return (is_unary(before, RT_UNARY_ABS) ? before : node)->inputs[0];
}

static bool start_sum(editor *edit, const rt_node *node, square_sum *sum) {
    const rt_reduction kind = (rt_reduction)node->attributes.function;
    *sum = (square_sum){.gain = 1, .power = kind == RT_REDUCE_L2 ? 0.5 : 1};
    sum->terms = reduced_input(edit, node, kind, &sum->over);
    if (sum->terms == RT_NO_VALUE || kind == RT_REDUCE_L2 || kind == RT_REDUCE_SUM_SQUARE)
        return sum->terms != RT_NO_VALUE;
    const rt_tensor all = edit_tensor(edit, sum->terms), kept = kept_shape(all, &sum->over);
    if (kind == RT_REDUCE_MEAN)
        sum->gain = (double)rt_elements(&kept) / (double)rt_elements(&all);
    sum->terms = squared_value(edit, sum->terms);
    return (kind == RT_REDUCE_MEAN || kind == RT_REDUCE_SUM) && sum->terms != RT_NO_VALUE &&
           edit_tensor(edit, sum->terms).rank == all.rank;
}

static bool raise(square_sum *sum, double power) {
    sum->gain = pow(sum->gain, power);
    sum->power *= power;
    return true;
}

// A floor that is added, or that replaces whatever is smaller.
static bool add_floor(square_sum *sum, double floor, bool adds) {
    const double under_root = pow(floor / sum->gain, 1 / sum->power);
    sum->epsilon += under_root;
    return floor >= 0 && sum->power > 0 &&
           ((adds && sum->power == 1) || pow(floor, 0.5 / sum->power) <= NEGLIGIBLE_ROOT);
}

static bool apply_unary(const rt_attributes *unary, square_sum *sum) {
    switch (unary->function) {
    case RT_UNARY_SQRT:
        return raise(sum, 0.5);
    case RT_UNARY_RECIPROCAL:
        return raise(sum, -1);
    case RT_UNARY_CLIP:
        return unary->beta > 1e30 && add_floor(sum, unary->alpha, false);
    default:
        return false;
    }
}

// `reversed` says that the constant is the first operand.
static bool apply_constant(int64_t function, double constant, bool reversed, square_sum *sum) {
    if (function == RT_BINARY_ADD || function == RT_BINARY_MAX)
        return add_floor(sum, constant, function == RT_BINARY_ADD);
    if (function == RT_BINARY_POW)
        return !reversed && raise(sum, constant);
    if (function == RT_BINARY_DIV && reversed)
        raise(sum, -1);
    sum->gain *= function == RT_BINARY_DIV && !reversed ? 1 / constant : constant;
    return (function == RT_BINARY_MUL || function == RT_BINARY_DIV) && constant > 0;
}

// Where(x == 0, constant, x) divides a row of zeros as well as x does.
static bool replaces_zero(const editor *edit, const rt_node *node) {
    const rt_node *test = node->op == RT_OP_WHERE ? edit_producer(edit, node->inputs[0]) : NULL;
    double zero = 1, other = 0;
    return test && is_binary(test, RT_BINARY_EQUAL) && test->inputs[0] == node->inputs[2] &&
           edit_scalar(edit, test->inputs[1], &zero) && zero == 0 &&
           edit_scalar(edit, node->inputs[1], &other) && other != 0;
}

static bool find_sum(editor *edit, int value, int depth, square_sum *sum) {
    const rt_node *node = edit_producer(edit, value);
    if (!node || depth == LONGEST_CHAIN || !is_plain(edit, value))
        return false;
    edit_replaces(edit, node);
    if (node->op == RT_OP_REDUCE)
        return start_sum(edit, node, sum);
    if (rt_op_keeps_order(node->op) || replaces_zero(edit, node))
        return find_sum(edit, node->inputs[node->op == RT_OP_WHERE ? 2 : 0], depth + 1, sum);
    if (node->op == RT_OP_UNARY)
        return find_sum(edit, node->inputs[0], depth + 1, sum) &&
               apply_unary(&node->attributes, sum);
    double constant = 0;
    for (int i = 0; node->op == RT_OP_BINARY && i < 2; i++)
        if (edit_scalar(edit, node->inputs[i], &constant))
            return find_sum(edit, node->inputs[1 - i], depth + 1, sum) &&
                   apply_constant(node->attributes.function, constant, i == 0, sum);
    return false;
}

// NORMALIZE works on the last axes, so the others are moved in front of them and back.
static int normalize(editor *edit, int value, const axis_set *over, rt_attributes attributes,
                     bool wants_factor) {
    const int rank = edit_tensor(edit, value).rank;
    int64_t *order = ARENA_NEW(edit->state->pool, int64_t, 2 * rank), *undone = order + rank;
    int count = 0;
    for (int reduced = 0; reduced < 2; reduced++) {
        attributes.axis = count;
        for (int axis = 0; axis < rank; axis++)
            if (over->axes[axis] == reduced)
                order[undone[axis] = count++] = axis;
    }
    value = EDIT(edit, RT_OP_TRANSPOSE, ((rt_attributes){.axes = {order, rank}}), value);
    value = edit_add(edit, RT_OP_NORMALIZE, attributes, wants_factor ? 3 : 1, 1, &value);
    return EDIT(edit, RT_OP_TRANSPOSE, ((rt_attributes){.axes = {undone, rank}}), value);
}

static int scaled(editor *edit, int value, double gain) {
    return fabs(gain - 1) < 1e-12
               ? value
               : edit_binary(edit, RT_BINARY_MUL, value, edit_number(edit, gain));
}

// `power` is the one with which the statistic divides `other` by a root.
static bool restate_quotient(editor *edit, int other, int statistic, double power) {
    square_sum sum;
    statistic = before_expansion(edit, statistic);
    if (!find_sum(edit, statistic, 0, &sum) || sum.power != power || !isnormal(sum.gain) ||
        !lines_up(edit, statistic, sum.terms, &sum.over))
        return false;
    const rt_tensor all = edit_tensor(edit, sum.terms), kept = kept_shape(all, &sum.over);
    const rt_tensor result = edit_tensor(edit, edit->node->outputs[0]);
    const double length = (double)rt_elements(&all) / (double)rt_elements(&kept);
    const double gain = pow(sum.gain, power < 0 ? 1 : -1) / sqrt(length);
    if (length == 1)
        return false;
    rt_attributes attributes = {.epsilon = fmax(sum.epsilon / length, LEAST_EPSILON)};
    const int uncentred = before_centring(edit, sum.terms, RT_REDUCE_MEAN, &sum.over);
    const bool is_own = other == sum.terms ||
                        (uncentred != RT_NO_VALUE &&
                         before_centring(edit, other, RT_REDUCE_MEAN, &sum.over) == uncentred);
    attributes.uncentered = !is_own || uncentred == RT_NO_VALUE;
    int value = normalize(edit, attributes.uncentered ? sum.terms : uncentred, &sum.over,
                          attributes, !is_own);
    value = scaled(edit, value, gain);
    if (!is_own)
        value = edit_binary(edit, RT_BINARY_MUL, other, value);
    const rt_tensor made = edit_tensor(edit, value);
    return rt_same_shape(&made, &result) && edit_finish(edit, value);
}

static bool restate_softmax(editor *edit) {
    const rt_node *node = edit->node, *power = edit_producer(edit, node->inputs[0]);
    axis_set over;
    if (!is_unary(power, RT_UNARY_EXP) ||
        statistic_of(edit, node->inputs[1], RT_REDUCE_SUM, &over) != node->inputs[0])
        return false;
    int count = 0;
    rt_attributes attributes = {0};
    for (int axis = 0; axis < RT_MAX_RANK; axis++) {
        count += over.axes[axis];
        attributes.axis = over.axes[axis] ? axis : attributes.axis;
    }
    const rt_tensor own = edit_tensor(edit, node->inputs[0]),
                    result = edit_tensor(edit, node->outputs[0]);
    if (count != 1 || !rt_same_shape(&own, &result))
        return false;
    edit_replaces(edit, power);
    const int scores = before_centring(edit, power->inputs[0], RT_REDUCE_MAX, &over);
    return edit_finish(edit, EDIT(edit, RT_OP_SOFTMAX, attributes,
                                  scores == RT_NO_VALUE ? power->inputs[0] : scores));
}

// No table could follow the logarithm of a small probability.
static bool restate_log_softmax(editor *edit) {
    const rt_node *softmax = edit_producer(edit, edit->node->inputs[0]);
    if (!softmax || softmax->op != RT_OP_SOFTMAX ||
        softmax->attributes.function != RT_SOFTMAX_PLAIN)
        return false;
    rt_attributes attributes = softmax->attributes;
    attributes.function = RT_SOFTMAX_LOG;
    edit_replaces(edit, softmax);
    return edit_finish(edit, EDIT(edit, RT_OP_SOFTMAX, attributes, softmax->inputs[0]));
}

static bool restate_node(editor *edit, void *context) {
    (void)context;
    const rt_node *node = edit->node;
    if (is_unary(node, RT_UNARY_LOG))
        return restate_log_softmax(edit);
    const bool divides = is_binary(node, RT_BINARY_DIV);
    if ((!divides && !is_binary(node, RT_BINARY_MUL)) || !is_plain(edit, node->outputs[0]))
        return false;
    const int origins = edit->origin_count;
    for (int i = divides; i < 2; i++) {
        if (!edit_scalar(edit, node->inputs[1 - i], &(double){0}) &&
            restate_quotient(edit, node->inputs[1 - i], node->inputs[i], divides ? 0.5 : -0.5))
            return true;
        edit->origin_count = origins;
    }
    return divides && restate_softmax(edit);
}

void restate_written_out(placing *state) {
    edit_graph(state, restate_node, NULL);
}
