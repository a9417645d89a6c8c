#include "ir/partition/masks.h"

#include "ir/layers/layer.h"
#include "ir/partition/editor.h"
#include "ir/partition/support.h"
#include "runtime/kernels/dispatch.h"

#include <math.h>

// A constant of this magnitude stands for infinity.
static const double LARGE_MAGNITUDE = 1e3;
// A row of a mask that lies wholly below this leaves a float nothing of the scores, so it gives
// equal weights. Any other row that is wholly masked gives the Softmax of its scores.
static const double SWAMPING_MASK = -1e6;
static const double REPLACING_MASK = -1e30;
enum { LONGEST_CHAIN = 32 };

typedef struct {
    int mask, axis, rank, prepared;
    int64_t length;
} prepared_mask;

typedef struct {
    editor *edit;
    bool *learned; // by value: it comes from a product
    bool *large;   // a large constant has gone into it since
    prepared_mask *prepared;
    int prepared_count;
} mask_search;

// A value, as scores + mask.
typedef struct {
    int scores, mask; // the mask may be RT_NO_VALUE
} split;

static bool holds_large_value(const rt_tensor *tensor) {
    for (int64_t i = 0,
                 count = tensor->data && rt_type_is_float(tensor->type) ? rt_elements(tensor) : 0;
         i < count; i++)
        if (fabs(rt_get_real(tensor, i)) >= LARGE_MAGNITUDE)
            return true;
    return false;
}

static void trace_values(const placing *state, mask_search *search) {
    const rt_graph *graph = &state->graph;
    search->learned = ARENA_NEW(state->pool, bool, graph->value_count);
    search->large = ARENA_NEW(state->pool, bool, graph->value_count);
    for (const rt_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        const bool is_product = graph_node_macs(graph, node) > 0;
        const bool passes = node->op == RT_OP_BINARY || node->op == RT_OP_UNARY ||
                            node->op == RT_OP_WHERE || node->op == RT_OP_TRILU ||
                            only_moves_data(node);
        bool learned = is_product, large = false;
        for (const int *input = node->inputs; input < node->inputs + node->input_count; input++) {
            if (*input == RT_NO_VALUE)
                continue;
            if (passes && node->op != RT_OP_GATHER && graph_is_constant(graph, *input))
                search->large[*input] = holds_large_value(graph_tensor(graph, *input));
            learned |= search->learned[*input];
            large |= passes && search->large[*input];
        }
        for (const int *output = node->outputs; output < node->outputs + node->output_count;
             output++)
            if (*output != RT_NO_VALUE) {
                search->learned[*output] = learned;
                search->large[*output] = large;
            }
    }
}

// What is added to scores from outside the network is a mask, whatever its values.
static bool is_mask(const mask_search *search, int term, int other) {
    const rt_tensor own = edit_tensor(search->edit, term), rest = edit_tensor(search->edit, other);
    if (search->learned[term] || rest.data || !rt_shape_is_known(&own))
        return false;
    if (search->learned[other])
        return search->large[term] || !own.data;
    return search->large[term]
               ? !search->large[other] || rt_elements(&own) <= rt_elements(&rest)
               : !own.data && !search->large[other] && rt_elements(&own) < rt_elements(&rest);
}

static bool is_minus_infinity(const editor *edit, int value) {
    const rt_node *node = edit_producer(edit, value);
    const rt_tensor tensor =
        edit_tensor(edit, node && node->op == RT_OP_EXPAND ? node->inputs[0] : value);
    for (int64_t i = 0; tensor.data && i < rt_elements(&tensor); i++)
        if (!(rt_get_real(&tensor, i) <= -LARGE_MAGNITUDE))
            return false;
    return tensor.data != NULL;
}

static bool has_shape_of(const editor *edit, int value, int other) {
    const rt_tensor a = edit_tensor(edit, value), b = edit_tensor(edit, other);
    return a.type == b.type && rt_same_shape(&a, &b);
}

static int expanded(editor *edit, int value, const rt_tensor *shape) {
    return EDIT(edit, RT_OP_EXPAND, (rt_attributes){0}, value,
                builder_integers(&edit->builder, shape->dims, shape->rank));
}

static split split_value(mask_search *search, int value, int depth);

// A node that masks the scores at its input `at`. The result has no mask if it is no such node.
static split split_masking(mask_search *search, const rt_node *node, int at, int depth) {
    editor *edit = search->edit;
    const int scores = node->inputs[at];
    const bool selects = node->op == RT_OP_WHERE && at > 0 && !search->learned[node->inputs[0]] &&
                         !edit_tensor(edit, scores).data &&
                         is_minus_infinity(edit, node->inputs[3 - at]);
    const bool subtracts = is_binary(node, RT_BINARY_SUB) && at == 0;
    if (!selects && !((subtracts || is_binary(node, RT_BINARY_ADD)) &&
                      is_mask(search, node->inputs[1 - at], scores)))
        return (split){scores, RT_NO_VALUE};
    split parts = split_value(search, scores, depth + 1);
    edit_replaces(edit, node);
    edit->for_host = true;
    if (selects) {
        int inputs[3] = {node->inputs[0]};
        inputs[at] = parts.mask == RT_NO_VALUE ? edit_number(edit, 0) : parts.mask;
        inputs[3 - at] = edit_number(edit, REPLACING_MASK);
        parts.mask = edit_add(edit, RT_OP_WHERE, (rt_attributes){0}, 1, 3, inputs);
    } else if (parts.mask == RT_NO_VALUE && !subtracts) {
        parts.mask = node->inputs[1 - at];
    } else {
        parts.mask = edit_again(edit, node, at,
                                parts.mask == RT_NO_VALUE ? edit_number(edit, 0) : parts.mask);
    }
    edit->for_host = false;
    return parts;
}

// A node that masked scores pass through, at its input `at`.
static split split_passing(mask_search *search, const rt_node *node, int at, int depth) {
    editor *edit = search->edit;
    double factor = 0;
    const bool scales =
        (is_binary(node, RT_BINARY_MUL) || (is_binary(node, RT_BINARY_DIV) && at == 0)) &&
        edit_scalar(edit, node->inputs[1 - at], &factor) && factor > 0;
    const bool adds = is_binary(node, RT_BINARY_ADD) || (is_binary(node, RT_BINARY_SUB) && at == 0);
    const bool bounds =
        (is_binary(node, RT_BINARY_MAX) && is_minus_infinity(edit, node->inputs[1 - at])) ||
        (is_unary(node, RT_UNARY_CLIP) && node->attributes.alpha <= -LARGE_MAGNITUDE &&
         node->attributes.beta >= LARGE_MAGNITUDE);
    const bool reshapes = rt_op_keeps_order(node->op) && at == 0;
    if (!scales && !adds && !bounds && !reshapes)
        return (split){RT_NO_VALUE, RT_NO_VALUE};
    split parts = split_value(search, node->inputs[at], depth + 1);
    if (parts.mask == RT_NO_VALUE)
        return parts;
    if (bounds)
        edit_replaces(edit, node);
    else
        parts.scores = edit_again(edit, node, at, parts.scores);
    edit->for_host = true;
    const rt_tensor before = edit_tensor(edit, node->inputs[at]);
    if (scales)
        parts.mask = edit_again(edit, node, at, parts.mask);
    else if (reshapes)
        parts.mask = edit_reshape(edit, expanded(edit, parts.mask, &before),
                                  edit_tensor(edit, node->outputs[0]));
    edit->for_host = false;
    return parts;
}

static split split_value(mask_search *search, int value, int depth) {
    const editor *edit = search->edit;
    const rt_node *node = edit_producer(edit, value);
    if (!node || depth == LONGEST_CHAIN || sole_reader(&edit->state->uses[value]) == NO_NODE)
        return (split){value, RT_NO_VALUE};
    for (int i = 0; i < 2 * node->input_count; i++) {
        const int at = i % node->input_count, input = node->inputs[at];
        if (input == RT_NO_VALUE ||
            (!rt_op_keeps_order(node->op) && !has_shape_of(edit, input, value)))
            continue;
        const split parts = (i == at ? split_masking : split_passing)(search, node, at, depth);
        if (parts.mask != RT_NO_VALUE)
            return parts;
    }
    return (split){value, RT_NO_VALUE};
}

// Softmax ignores what a row has in common, so each row may be raised until it peaks at 0.
static int prepare(mask_search *search, int mask, const rt_tensor *scores, int axis) {
    editor *edit = search->edit;
    const prepared_mask *known = search->prepared;
    for (int i = 0; i < search->prepared_count; i++)
        if (known[i].mask == mask && known[i].axis == axis && known[i].rank == scores->rank &&
            known[i].length == scores->dims[axis])
            return known[i].prepared;
    rt_tensor row = *scores;
    for (int i = 0; i < row.rank; i++)
        row.dims[i] = i == axis ? row.dims[i] : 1;
    edit->for_host = true;
    int value = expanded(edit, mask, &row);
    int peak =
        EDIT(edit, RT_OP_REDUCE, ((rt_attributes){.function = RT_REDUCE_MAX, .keep_dims = true}),
             value, builder_integers(&edit->builder, (int64_t[]){axis}, 1));
    peak = edit_binary(edit, RT_BINARY_MAX, peak, edit_number(edit, SWAMPING_MASK));
    value =
        EDIT(edit, RT_OP_UNARY, ((rt_attributes){.function = RT_UNARY_CLIP, .alpha = MASK_FLOOR}),
             edit_binary(edit, RT_BINARY_SUB, value, peak));
    edit->for_host = false;
    placing *state = edit->state;
    *ARENA_PUSH(state->pool, search->prepared, search->prepared_count) =
        (prepared_mask){mask, axis, scores->rank, value, scores->dims[axis]};
    *ARENA_PUSH(state->pool, state->masks, state->mask_count) = value;
    return value;
}

static bool restate_softmax(editor *edit, void *context) {
    mask_search *search = context;
    const rt_node *node = edit->node;
    if (node->op != RT_OP_SOFTMAX || node->attributes.function != RT_SOFTMAX_PLAIN)
        return false;
    const rt_tensor shape = edit_tensor(edit, node->inputs[0]);
    if (shape.type != RT_FLOAT32 || !rt_shape_is_known(&shape) ||
        accelerator_refusal(edit->state, node))
        return false;
    search->edit = edit;
    const split parts = split_value(search, node->inputs[0], 0);
    if (parts.mask == RT_NO_VALUE)
        return false;
    const int mask = prepare(search, parts.mask, &shape,
                             (int)((node->attributes.axis + shape.rank) % shape.rank));
    return edit_finish(edit, EDIT(edit, RT_OP_SOFTMAX, node->attributes,
                                  edit_binary(edit, RT_BINARY_ADD, parts.scores, mask)));
}

// Where(IsNaN(p), 0, p) zeroes the rows that are wholly masked by -infinity. The scores are finite,
// so the mask alone says which those are. The factor is applied after a product, if one follows.
static int living_rows(mask_search *search, const rt_node *node) {
    editor *edit = search->edit;
    const rt_node *test =
        node && node->op == RT_OP_WHERE ? edit_producer(edit, node->inputs[0]) : NULL;
    const rt_node *softmax = test ? edit_producer(edit, node->inputs[2]) : NULL;
    double zero = 1;
    if (!softmax || softmax->op != RT_OP_SOFTMAX ||
        softmax->attributes.function != RT_SOFTMAX_PLAIN || !is_unary(test, RT_UNARY_IS_NAN) ||
        test->inputs[0] != node->inputs[2] || !edit_scalar(edit, node->inputs[1], &zero) ||
        zero != 0 || !has_shape_of(edit, node->inputs[2], node->outputs[0]))
        return RT_NO_VALUE;
    const rt_tensor shape = edit_tensor(edit, softmax->inputs[0]);
    const rt_node *sum = edit_producer(edit, softmax->inputs[0]);
    if (shape.type != RT_FLOAT32 || !rt_shape_is_known(&shape))
        return RT_NO_VALUE;
    if (!search->large[softmax->inputs[0]] && !is_binary(sum, RT_BINARY_ADD))
        return edit_number(edit, 1);
    if (!is_binary(sum, RT_BINARY_ADD) || search->large[sum->inputs[0]] ||
        !search->learned[sum->inputs[0]] || search->learned[sum->inputs[1]])
        return RT_NO_VALUE;
    rt_tensor ones = shape;
    for (int axis = 0; axis < ones.rank; axis++)
        ones.dims[axis] = 1;
    edit->for_host = true;
    int value =
        EDIT(edit, RT_OP_REDUCE, ((rt_attributes){.function = RT_REDUCE_MAX, .keep_dims = true}),
             expanded(edit, sum->inputs[1], &ones),
             builder_integers(&edit->builder, &softmax->attributes.axis, 1));
    value = EDIT(edit, RT_OP_CAST, (rt_attributes){.type = RT_FLOAT32},
                 edit_binary(edit, RT_BINARY_GREATER, value, edit_number(edit, -INFINITY)));
    edit->for_host = false;
    return value;
}

static int times_rows(editor *edit, int value, int factors) {
    const rt_tensor tensor = edit_tensor(edit, factors);
    bool all_live = tensor.data != NULL;
    for (int64_t i = 0; all_live && i < rt_elements(&tensor); i++)
        all_live = rt_get_real(&tensor, i) == 1;
    return all_live ? value : edit_binary(edit, RT_BINARY_MUL, value, factors);
}

static bool restate_guard(editor *edit, void *context) {
    mask_search *search = context;
    search->edit = edit;
    const rt_node *node = edit->node;
    const bool multiplies =
        node->op == RT_OP_MATMUL && node->input_count == 2 && !node->attributes.transpose_a &&
        edit_tensor(edit, node->inputs[0]).rank > 1 && edit_tensor(edit, node->inputs[1]).rank > 1;
    const rt_node *guard = multiplies ? edit_producer(edit, node->inputs[0]) : node;
    const int living = living_rows(search, guard);
    if (living == RT_NO_VALUE)
        return false;
    const rt_tensor factors = edit_tensor(edit, living);
    if (multiplies && factors.rank && factors.dims[factors.rank - 1] > 1)
        return false;
    const int value = multiplies ? edit_again(edit, node, 0, guard->inputs[2]) : guard->inputs[2];
    edit->origins = guard->origins;
    edit->origin_count = guard->origin_count;
    return edit_finish(edit, times_rows(edit, value, living));
}

void restate_masks(placing *state) {
    mask_search search = {0};
    trace_values(state, &search);
    edit_graph(state, restate_guard, &search);
    trace_values(state, &search);
    edit_graph(state, restate_softmax, &search);
}
