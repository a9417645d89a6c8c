// A gain and a bias between a model's own integers and a product go into the product's weights.
// That saves a layer, and keeps the integers as narrow as the model has them: one bit for a sign.
#include "ir/partition/host_nodes.h"
#include "ir/restate/restater.h"
#include "runtime/kernels/dispatch.h"
#include "runtime/kernels/geometry.h"

enum { LONGEST_CHAIN = 8 };

// Element i of the tensor is to be gains[c] * x + biases[c], where c is i / run % count.
typedef struct {
    double *gains, *biases;
    int64_t count, run;
    bool varies, is_biased, keeps_order;
} factors;

typedef struct {
    factors pending;
    const rt_node *nodes[LONGEST_CHAIN];
    int scalings, count; // the first so many nodes scale, and the others move values
} chain;

// One number, or one for each position on axis 1.
static bool lies_along_channels(const rt_tensor *constant, const rt_tensor *x) {
    const int axis = constant->rank - x->rank + 1;
    return constant->rank <= x->rank &&
           (rt_elements(constant) == 1 || (axis >= 0 && constant->dims[axis] == x->dims[1] &&
                                           rt_elements(constant) == x->dims[1]));
}

static bool take_scaling(const restater *re, const rt_node *node, factors *so_far) {
    const rt_attributes *with = &node->attributes;
    const rt_tensor *constant = graph_tensor(&re->state->graph, node_input(node, 1));
    const bool is_affine = node->op == RT_OP_UNARY && with->function == RT_UNARY_AFFINE;
    if (!is_affine &&
        (node->op != RT_OP_BINARY || with->function > RT_BINARY_MUL || !constant->data ||
         !lies_along_channels(constant, graph_tensor(&re->state->graph, node->inputs[0]))))
        return false;
    for (int64_t c = 0; c < so_far->count; c++) {
        const double number = is_affine ? 0 : rt_get_real(constant, c % rt_elements(constant));
        const double gain = is_affine ? with->alpha : with->function == RT_BINARY_MUL ? number : 1;
        const double sign = (with->function == RT_BINARY_ADD) - (with->function == RT_BINARY_SUB);
        so_far->gains[c] *= gain;
        so_far->biases[c] = so_far->biases[c] * gain + (is_affine ? with->beta : sign * number);
        so_far->varies |=
            so_far->gains[c] != so_far->gains[0] || so_far->biases[c] != so_far->biases[0];
        so_far->is_biased |= so_far->biases[c] != 0;
        so_far->keeps_order &= gain > 0;
    }
    return true;
}

static bool follows_axis(const factors *pending, const rt_tensor *x) {
    return !pending->varies ||
           (x->dims[1] == pending->count && rt_elements_between(x, 2, x->rank) == pending->run);
}

static bool take_move(const restater *re, const rt_node *node, factors *pending) {
    if (node->op != RT_OP_POOL)
        return rt_op_keeps_order(node->op) || (node->op == RT_OP_TRANSPOSE && !pending->varies);
    const rt_tensor *output = graph_tensor(&re->state->graph, node->outputs[0]);
    const bool passes = node->attributes.function == RT_REDUCE_MAX && pending->keeps_order &&
                        follows_axis(pending, graph_tensor(&re->state->graph, node->inputs[0]));
    pending->run = rt_elements_between(output, 2, output->rank);
    return passes;
}

static bool can_absorb(restater *re, const rt_node *node, const factors *pending) {
    const rt_tensor *x = graph_tensor(&re->state->graph, node->inputs[0]);
    const rt_tensor *weights = graph_tensor(&re->state->graph, node->inputs[1]);
    const rt_tensor *bias = graph_tensor(&re->state->graph, node_input(node, 2));
    if (!weights->data || (bias && !bias->data))
        return false;
    if (node->op == RT_OP_MATMUL)
        return weights->rank == 2 && !node->attributes.transpose_a &&
               (!pending->varies || x->dims[x->rank - 1] % (pending->count * pending->run) == 0);
    rt_window window;
    const rt_call call = graph_call(re->edit->builder.pool, &re->state->graph, node);
    rt_resolve_window(&call, &window);
    // Padding is zero after the bias, which no integer before it need stand for.
    for (int axis = 0; axis < window.rank; axis++)
        if (pending->is_biased && (window.axes[axis].pad_begin || window.axes[axis].pad_end))
            return false;
    return follows_axis(pending, x);
}

static void put_product(restater *re, int x, const factors *pending) {
    const rt_node *node = re->node;
    const rt_tensor weights = edit_tensor(re->edit, node->inputs[1]);
    const bool convolves = node->op == RT_OP_CONV,
               by_rows = convolves || node->attributes.transpose_b;
    const int64_t outputs = weights.dims[!by_rows], depth = rt_elements(&weights) / outputs;
    const int64_t taps = convolves ? depth / weights.dims[1] : pending->run;
    const int64_t group_outputs = outputs / max64(node->attributes.groups, 1);
    const int scaled = put_zeros(re, weights);
    int bias = put_zeros(re, (rt_tensor){.type = weights.type, .rank = 1, .dims = {outputs}});
    for (int64_t m = 0; m < outputs; m++) {
        double added = 0;
        for (int64_t k = 0; k < depth; k++) {
            const int64_t at = by_rows ? m * depth + k : k * outputs + m;
            const int64_t c = (m / group_outputs * depth + k) / taps % pending->count;
            added += rt_get_real(&weights, at) * pending->biases[c];
            rt_set_real(graph_tensor(re->edit->builder.graph, scaled), at,
                        rt_get_real(&weights, at) * pending->gains[c]);
        }
        rt_set_real(graph_tensor(re->edit->builder.graph, bias), m, added);
    }
    if (node_input(node, 2) != RT_NO_VALUE)
        bias = PUT(re, RT_OP_BINARY, WITH(.function = RT_BINARY_ADD), bias, node->inputs[2]);
    edit_finish_as(re->edit, PUT(re, node->op, node->attributes, x, scaled, bias),
                   node->outputs[0]);
}

// The node that takes a value as its first operand beside constants, if no other reads it.
static const rt_node *next_in_chain(const restater *re, int value) {
    const int reader = sole_reader(&re->state->uses[value]);
    const rt_node *node = reader == NO_NODE ? NULL : &re->state->graph.nodes[reader];
    if (!node || node->inputs[0] != value || node->output_count != 1 ||
        chosen_host_reason(re->state, node))
        return NULL;
    for (int i = 1; i < node->input_count; i++)
        if (node->inputs[i] != RT_NO_VALUE &&
            !graph_is_constant(&re->state->graph, node->inputs[i]))
            return NULL;
    return node;
}

// Yields the node after the chain, or NULL.
static const rt_node *follow(restater *re, arena *scratch, chain *found) {
    const rt_tensor x = edit_tensor(re->edit, re->node->inputs[0]);
    found->pending =
        (factors){ARENA_NEW(scratch, double, x.dims[1]), ARENA_NEW(scratch, double, x.dims[1]),
                  x.dims[1], rt_elements_between(&x, 2, x.rank), .keeps_order = true};
    for (int64_t c = 0; c < x.dims[1]; c++)
        found->pending.gains[c] = 1;
    const rt_node *node = re->node;
    for (; node && found->count < LONGEST_CHAIN; node = next_in_chain(re, node->outputs[0])) {
        if (found->scalings == found->count && take_scaling(re, node, &found->pending))
            found->scalings++;
        else if (!found->scalings || !take_move(re, node, &found->pending))
            break;
        found->nodes[found->count++] = node;
    }
    return found->scalings ? node : NULL;
}

bool restate_factors(restater *re) {
    const rt_node *first = re->node;
    if (first->op != RT_OP_UNARY && first->op != RT_OP_BINARY)
        return false;
    int x = first->inputs[0];
    if (edit_tensor(re->edit, x).rank < 2 || graph_is_constant(&re->state->graph, x) ||
        re->state->grids[x].step == 0)
        return false;
    arena scratch = {0};
    chain found = {0};
    const rt_node *product = follow(re, &scratch, &found);
    const bool absorbs = product && (product->op == RT_OP_CONV || product->op == RT_OP_MATMUL) &&
                         can_absorb(re, product, &found.pending);
    for (int i = 0; absorbs && i < found.count; i++) {
        re->done[found.nodes[i] - re->state->graph.nodes] = true;
        if (i >= found.scalings)
            x = edit_again(re->edit, found.nodes[i], 0, x);
    }
    if (absorbs) {
        re->done[product - re->state->graph.nodes] = true;
        editor for_product = *re->edit;
        for_product.node = product;
        for_product.origins = product->origins;
        for_product.origin_count = product->origin_count;
        put_product(&(restater){.edit = &for_product, .node = product}, x, &found.pending);
        re->edit->builder = for_product.builder;
    }
    arena_release(&scratch);
    return absorbs;
}
