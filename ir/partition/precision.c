#include "ir/partition/precision.h"

#include "ir/partition/given.h"
#include "ir/partition/recurrence.h"
#include "ir/partition/support.h"
#include "runtime/kernels/dispatch.h"

#include <math.h>

// A constant stands for infinity if it is this large and a maximum or a Softmax then discards it,
// or if it is huge.
static const double LARGE_MAGNITUDE = 1e3, HUGE_MAGNITUDE = 1e8;

static bool is_float(const rt_graph *graph, int value) {
    return value != RT_NO_VALUE && rt_type_is_float(graph_tensor(graph, value)->type);
}

static bool is_product(const rt_node *node) {
    return node->op == RT_OP_CONV || node->op == RT_OP_CONV_TRANSPOSE || node->op == RT_OP_MATMUL ||
           is_recurrent(node->op);
}

static bool any_marked(const bool *marks, const int *values, int count) {
    for (int i = 0; i < count; i++)
        if (values[i] != RT_NO_VALUE && marks[values[i]])
            return true;
    return false;
}

static void mark_floats(const rt_graph *graph, bool *marks, const int *values, int count) {
    for (int i = 0; i < count; i++)
        if (is_float(graph, values[i]))
            marks[values[i]] = true;
}

static bool reads_marked(const bool *marks, const rt_node *node) {
    return any_marked(marks, node->inputs, node->input_count);
}

static bool makes_marked(const bool *marks, const rt_node *node) {
    return any_marked(marks, node->outputs, node->output_count);
}

static bool *new_marks(const placing *state) {
    return ARENA_NEW(state->pool, bool, state->graph.value_count);
}

static void send_to_host(placing *state, int node, const char *reason) {
    if (!state->host_reasons[node])
        state->host_reasons[node] = reason;
}

// The input of a node whose every bit matters, or RT_NO_VALUE.
static int exact_input(const rt_node *node) {
    if (node->op == RT_OP_ROI_ALIGN || node->op == RT_OP_ROI_POOL)
        return node->inputs[1];
    if (node->op == RT_OP_RESIZE)
        return node_input(node, 2);
    const rt_type type = (rt_type)node->attributes.type;
    bool makes_indices =
        node->op == RT_OP_CAST && !rt_type_is_float(type) && rt_type_bytes(type) >= 4;
    return node->op == RT_OP_NMS || makes_indices ? node->inputs[0] : RT_NO_VALUE;
}

static bool body_needs_exact_values(const rt_node *node) {
    for (int b = 0; b < 2; b++)
        for (int n = 0; node->bodies[b] && n < node->bodies[b]->node_count; n++) {
            const rt_node *inner = &node->bodies[b]->nodes[n];
            const int input = exact_input(inner);
            if ((is_float(node->bodies[b], input) && !graph_is_constant(node->bodies[b], input)) ||
                body_needs_exact_values(inner))
                return true;
        }
    return false;
}

// Back to the convolution or product that they come from.
static void keep_coordinates(placing *state) {
    const rt_graph *graph = &state->graph;
    bool *exact = new_marks(state);
    for (int n = graph->node_count - 1; n >= 0; n--) {
        const rt_node *node = &graph->nodes[n];
        mark_floats(graph, exact, (int[]){exact_input(node)}, 1);
        if (is_product(node) || (!makes_marked(exact, node) && !body_needs_exact_values(node)))
            continue;
        send_to_host(state, n, "it computes box coordinates or indices, which stay in float");
        mark_floats(graph, exact, node->inputs, node->input_count);
    }
}

// Whether a very large input gives a very large output.
static bool passes_magnitude(const rt_node *node) {
    const int64_t function = node->attributes.function;
    if (node->op == RT_OP_UNARY)
        return function == RT_UNARY_NEG || function == RT_UNARY_AFFINE;
    if (node->op == RT_OP_BINARY)
        return function <= RT_BINARY_DIV;
    return node->op == RT_OP_WHERE || only_moves_data(node);
}

static bool takes_extremes(const rt_node *node) {
    const int64_t function = node->attributes.function;
    if (node->op == RT_OP_POOL || node->op == RT_OP_REDUCE)
        return function == RT_REDUCE_MAX || function == RT_REDUCE_MIN;
    return node->op == RT_OP_ARG_REDUCE || node->op == RT_OP_SOFTMAX ||
           is_binary(node, RT_BINARY_MAX) || is_binary(node, RT_BINARY_MIN);
}

static bool is_softmax(const rt_node *node) {
    return node->op == RT_OP_SOFTMAX;
}

static bool *find_values_before(const placing *state, bool (*is_end)(const rt_node *)) {
    bool *before = new_marks(state);
    for (int n = state->graph.node_count - 1; n >= 0; n--) {
        const rt_node *node = &state->graph.nodes[n];
        if (is_end(node) || (passes_magnitude(node) && makes_marked(before, node)))
            mark_floats(&state->graph, before, node->inputs, node->input_count);
    }
    return before;
}

static bool brings_infinity(const rt_graph *graph, const rt_node *node, bool discarded) {
    const bool chooses = is_binary(node, RT_BINARY_MAX) || is_binary(node, RT_BINARY_MIN);
    const bool arithmetic = node->op == RT_OP_BINARY && node->attributes.function <= RT_BINARY_MUL;
    if (!chooses && !arithmetic && node->op != RT_OP_WHERE && node->op != RT_OP_PAD &&
        node->op != RT_OP_CONCAT)
        return false;
    for (int i = 0; i < node->input_count; i++) {
        if (!is_float(graph, node->inputs[i]) || !graph_is_constant(graph, node->inputs[i]))
            continue;
        const rt_tensor *constant = graph_tensor(graph, node->inputs[i]);
        const int64_t count = rt_elements(constant);
        // One bound is a clamp, which needs no scale.
        for (int64_t at = 0; at < count && !(chooses && count == 1); at++)
            if (fabs(rt_get_real(constant, at)) >=
                (discarded || chooses ? LARGE_MAGNITUDE : HUGE_MAGNITUDE))
                return true;
    }
    return false;
}

// What is added to attention scores from outside the network is a mask, whatever its values.
static bool adds_outside_values(const rt_graph *graph, const rt_node *node, const bool *learned) {
    if (!is_binary(node, RT_BINARY_ADD) && !is_binary(node, RT_BINARY_SUB))
        return false;
    const int a = node->inputs[0], b = node->inputs[1];
    return learned[a] != learned[b] && !graph_is_constant(graph, learned[a] ? b : a);
}

// Whether the smallest error in an operand can change the result out of all proportion.
static bool decides(const rt_graph *graph, const rt_node *node) {
    return (node->op == RT_OP_BINARY || node->op == RT_OP_CAST) &&
           graph_tensor(graph, node->outputs[0])->type == RT_BOOL;
}

// A mask is made from inputs by arithmetic such as 1 - x, whose result must be exactly 0 before it
// meets a huge factor or a comparison. `exact` comes in with those operands marked.
static void keep_mask_sources(placing *state, bool *exact, const bool *learned) {
    const rt_graph *graph = &state->graph;
    for (int n = graph->node_count - 1; n >= 0; n--) {
        const rt_node *node = &graph->nodes[n];
        const bool makes_mask = makes_marked(exact, node) && !makes_marked(learned, node);
        if (makes_mask)
            send_to_host(state, n, "it makes a mask, which must be exact");
        if (makes_mask || decides(graph, node))
            mark_floats(graph, exact, node->inputs, node->input_count);
    }
}

// From the node that brings a stand-in for infinity, to the one that discards it.
static void keep_masks(placing *state) {
    const rt_graph *graph = &state->graph;
    const bool *before_extremes = find_values_before(state, takes_extremes);
    const bool *before_softmax = find_values_before(state, is_softmax);
    bool *learned = new_marks(state), *masked = new_marks(state), *exact = new_marks(state);
    for (int n = 0; n < graph->node_count; n++) {
        const rt_node *node = &graph->nodes[n];
        if (is_product(node) || reads_marked(learned, node))
            mark_floats(graph, learned, node->outputs, node->output_count);
        if (adds_mask(state, node))
            exact[node->inputs[1]] = true;
        if (is_product(node) || adds_mask(state, node) ||
            !(reads_marked(masked, node) ||
              brings_infinity(graph, node, makes_marked(before_extremes, node)) ||
              (makes_marked(before_softmax, node) && adds_outside_values(graph, node, learned))))
            continue;
        send_to_host(state, n,
                     "it works on a mask, whose size would leave no precision for the rest");
        if (passes_magnitude(node))
            mark_floats(graph, masked, node->outputs, node->output_count);
        // A value that is only padded or replaced keeps its own size.
        if (node->op == RT_OP_BINARY && node->attributes.function <= RT_BINARY_DIV)
            mark_floats(graph, exact, node->inputs, node->input_count);
    }
    keep_mask_sources(state, exact, learned);
}

// The one input that is not a constant, if each output element depends on one of its elements.
static int pointwise_input(const rt_graph *graph, const rt_node *node) {
    if (node->op == RT_OP_UNARY || rt_op_keeps_order(node->op) || node->op == RT_OP_EXPAND ||
        node->op == RT_OP_CAST)
        return node->inputs[0];
    if (node->op != RT_OP_BINARY)
        return RT_NO_VALUE;
    const int a = node->inputs[0], b = node->inputs[1];
    return a == b || graph_is_constant(graph, b) ? a
           : graph_is_constant(graph, a)         ? b
                                                 : RT_NO_VALUE;
}

static int divisor_of(const rt_graph *graph, const rt_node *node) {
    if (is_binary(node, RT_BINARY_DIV))
        return node->inputs[1];
    const rt_tensor *power =
        is_binary(node, RT_BINARY_POW) ? graph_tensor(graph, node->inputs[1]) : NULL;
    const bool inverts =
        power ? power->data && rt_elements(power) && rt_get_real(power, 0) < 0
              : node->op == RT_OP_UNARY && node->attributes.function == RT_UNARY_RECIPROCAL;
    return inverts ? node->inputs[0] : RT_NO_VALUE;
}

static bool is_square(const rt_graph *graph, const rt_node *node) {
    return (is_binary(node, RT_BINARY_MUL) && node->inputs[0] == node->inputs[1]) ||
           (is_binary(node, RT_BINARY_POW) && graph_is_constant(graph, node->inputs[1]));
}

// A sum of squares spans twice the digits of its terms, and dividing by it magnifies the smallest
// sums most. So it stays in float, from the squaring to the product that applies it.
static void keep_normalizations(placing *state) {
    const rt_graph *graph = &state->graph;
    bool *squared = new_marks(state), *summed = new_marks(state), *inverted = new_marks(state);
    bool *needed = new_marks(state);
    const char *reason = "it normalizes by a sum of squares, whose range is too wide for integers";
    for (int n = 0; n < graph->node_count; n++) {
        const rt_node *node = &graph->nodes[n];
        const int input = pointwise_input(graph, node), divisor = divisor_of(graph, node);
        const bool divides = any_marked(summed, &divisor, 1);
        if (is_square(graph, node) || any_marked(squared, &input, 1))
            mark_floats(graph, squared, node->outputs, node->output_count);
        if (((node->op == RT_OP_REDUCE || node->op == RT_OP_POOL) &&
             (squared[node->inputs[0]] || summed[node->inputs[0]])) ||
            any_marked(summed, &input, 1))
            mark_floats(graph, summed, node->outputs, node->output_count);
        if (divides)
            needed[divisor] = true;
        if (is_product(node) || (!divides && !reads_marked(inverted, node)))
            continue;
        send_to_host(state, n, reason);
        if (input != RT_NO_VALUE)
            mark_floats(graph, inverted, node->outputs, node->output_count);
    }
    for (int n = graph->node_count - 1; n >= 0; n--) {
        const rt_node *node = &graph->nodes[n];
        if (!makes_marked(needed, node))
            continue;
        send_to_host(state, n, reason);
        for (int i = 0; i < node->input_count; i++)
            if (any_marked(squared, &node->inputs[i], 1) || any_marked(summed, &node->inputs[i], 1))
                needed[node->inputs[i]] = true;
    }
}

// Any rounding before the model's own first one could change that one's integers.
static void keep_quantizer_sources(placing *state) {
    const rt_graph *graph = &state->graph;
    const bool *raw = find_raw_values(state->pool, graph);
    bool *exact = new_marks(state);
    for (int n = graph->node_count - 1; n >= 0; n--) {
        const rt_node *node = &graph->nodes[n];
        const bool quantizes = (node->op == RT_OP_QUANTIZE || node->op == RT_OP_THRESHOLD) &&
                               node->origin_count && raw[node->inputs[0]];
        if (makes_marked(exact, node))
            send_to_host(state, n,
                         "it comes before the model's first quantizer, and must be exact");
        if (quantizes || makes_marked(exact, node))
            mark_floats(graph, exact, node->inputs, node->input_count);
    }
}

// Probabilities near 0 and 1 would tie in 16 bits, and so lose their order.
static void keep_rankings(placing *state) {
    const rt_graph *graph = &state->graph;
    bool *ranked = new_marks(state);
    for (int n = graph->node_count - 1; n >= 0; n--) {
        const rt_node *node = &graph->nodes[n];
        const bool ranks = node->op == RT_OP_NMS || node->op == RT_OP_TOP_K ||
                           node->op == RT_OP_ARG_REDUCE || body_needs_exact_values(node);
        if (is_product(node) || (!ranks && !makes_marked(ranked, node)))
            continue;
        if (is_softmax(node))
            send_to_host(state, n, "its results are ranked, and would tie if they were rounded");
        else
            mark_floats(graph, ranked, node->inputs, node->input_count);
    }
}

void keep_wide_values_in_float(placing *state) {
    keep_quantizer_sources(state);
    keep_rankings(state);
    keep_coordinates(state);
    keep_masks(state);
    keep_normalizations(state);
    // Only a Softmax can apply a mask on the core.
    for (int n = 0; n < state->graph.node_count; n++) {
        const rt_node *node = &state->graph.nodes[n];
        if (!adds_mask(state, node))
            continue;
        const int softmax = sole_reader(&state->uses[node->outputs[0]]);
        send_to_host(state, n, state->host_reasons[softmax]);
        send_to_host(state, softmax, state->host_reasons[n]);
    }
}
