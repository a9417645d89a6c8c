#include "ir/partition/ends.h"

#include "runtime/kernels/dispatch.h"

#include <math.h>

static bool is_number(const rt_graph *graph, int value) {
    return graph_is_constant(graph, value) && rt_elements(graph_tensor(graph, value)) == 1;
}

// Which input is not a constant.
static int data_index(const rt_graph *graph, const rt_node *node) {
    return node->op == RT_OP_BINARY && graph_is_constant(graph, node->inputs[0]);
}

static bool scales(const rt_graph *graph, const rt_node *node) {
    const int64_t function = node->attributes.function;
    if (node->op == RT_OP_UNARY)
        return function == RT_UNARY_AFFINE;
    return node->op == RT_OP_BINARY && function <= RT_BINARY_DIV &&
           is_number(graph, node->inputs[!data_index(graph, node)]) &&
           (function != RT_BINARY_DIV || data_index(graph, node) == 0);
}

static bool converts(const rt_graph *graph, const rt_node *node) {
    if (node->output_count != 1 || node->input_count == 0 || node->outputs[0] == RT_NO_VALUE)
        return false;
    const rt_type type = graph_tensor(graph, node->outputs[0])->type;
    if (node->op == RT_OP_QUANTIZE || node->op == RT_OP_DEQUANTIZE)
        return numbers_of(graph, node).scale > 0;
    if (rt_op_keeps_order(node->op))
        return true;
    if (type != RT_FLOAT32)
        return false;
    if (node->op == RT_OP_THRESHOLD) {
        const rt_tensor *thresholds = graph_tensor(graph, node->inputs[1]);
        if (!thresholds->data || thresholds->dims[0] != 1 || thresholds->dims[1] == 0)
            return false;
    } else if (node->op != RT_OP_CAST && !scales(graph, node)) {
        return false;
    }
    const port_line line = line_of_conversion(graph, node);
    return isnormal(line.gain) && isfinite(line.offset);
}

static port_line line_of_thresholds(const rt_node *node, const rt_tensor *thresholds) {
    const int64_t last = rt_elements(thresholds) - 1;
    const double first = rt_get_real(thresholds, 0), span = rt_get_real(thresholds, last) - first;
    const double gain =
        last ? node->attributes.alpha * (double)last / span : copysign(1, node->attributes.alpha);
    return (port_line){gain, node->attributes.beta + node->attributes.alpha / 2 - gain * first};
}

port_line line_of_conversion(const rt_graph *graph, const rt_node *node) {
    if (node->op == RT_OP_QUANTIZE || node->op == RT_OP_DEQUANTIZE) {
        const given_numbers numbers = numbers_of(graph, node);
        const double zero = numbers.zero_point + unsigned_lowering(graph, node);
        return node->op == RT_OP_QUANTIZE ? (port_line){1 / numbers.scale, zero}
                                          : (port_line){numbers.scale, -zero * numbers.scale};
    }
    if (node->op == RT_OP_THRESHOLD)
        return line_of_thresholds(node, graph_tensor(graph, node->inputs[1]));
    if (node->op == RT_OP_UNARY)
        return (port_line){node->attributes.alpha, node->attributes.beta};
    if (node->op != RT_OP_BINARY)
        return (port_line){1, 0};
    const int data = data_index(graph, node);
    const double constant = rt_get_real(graph_tensor(graph, node->inputs[!data]), 0);
    switch (node->attributes.function) {
    case RT_BINARY_ADD:
        return (port_line){1, constant};
    case RT_BINARY_SUB:
        return data ? (port_line){-1, constant} : (port_line){1, -constant};
    default:
        return (port_line){node->attributes.function == RT_BINARY_MUL ? constant : 1 / constant, 0};
    }
}

static bool is_input(const rt_graph *graph, int value) {
    for (int i = 0; i < graph->input_count; i++)
        if (graph->inputs[i] == value)
            return true;
    return false;
}

port_chain find_port_chain(arena *pool, const rt_graph *graph, const value_uses *uses, int value,
                           bool to_input) {
    port_chain chain = {.port = RT_NO_VALUE};
    while (to_input ? !is_input(graph, value) : !uses[value].is_output) {
        const int next = to_input ? uses[value].producer : sole_reader(&uses[value]);
        if (next == NO_NODE || !converts(graph, &graph->nodes[next]))
            return chain;
        const rt_node *node = *ARENA_PUSH(pool, chain.nodes, chain.count) = &graph->nodes[next];
        value = to_input ? node->inputs[data_index(graph, node)] : node->outputs[0];
    }
    for (int i = 0; to_input && i < chain.count / 2; i++) {
        const rt_node *early = chain.nodes[chain.count - 1 - i];
        chain.nodes[chain.count - 1 - i] = chain.nodes[i];
        chain.nodes[i] = early;
    }
    chain.port = value;
    return chain;
}

static bool holds_quantizer(const port_chain *chain) {
    for (int i = 0; i < chain->count; i++)
        if (chain->nodes[i]->op == RT_OP_QUANTIZE || chain->nodes[i]->op == RT_OP_DEQUANTIZE)
            return true;
    return false;
}

// What a quantizer on the accelerator rounds must be scaled there too.
void leave_scaling_to_ports(placing *state) {
    const rt_graph *graph = &state->graph;
    for (const rt_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        if (!converts(graph, node) || !scales(graph, node))
            continue;
        for (int to_input = 0; to_input < 2; to_input++) {
            const int from = to_input ? node->outputs[0] : node->inputs[data_index(graph, node)];
            const port_chain chain =
                find_port_chain(state->pool, graph, state->uses, from, to_input);
            for (int i = 0;
                 chain.port != RT_NO_VALUE && !holds_quantizer(&chain) && i < chain.count; i++) {
                const char **reason = &state->host_reasons[chain.nodes[i] - graph->nodes];
                *reason = *reason ? *reason : "it only scales one of the model's inputs or outputs";
            }
        }
    }
}
