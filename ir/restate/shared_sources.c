// A layer rounds its sum once. Where a model rounds one result in two ways, a stored copy would be
// rounded twice, so each quantizer gets the layer to itself.
#include "ir/partition/given.h"
#include "ir/partition/support.h"
#include "ir/restate/restater.h"

enum { LONGEST_CHAIN = 16 };

static int compute_again(restater *re, int value, int depth) {
    const int producer = re->state->uses[value].producer;
    if (producer == NO_NODE || depth == LONGEST_CHAIN)
        return value;
    rt_node node = re->state->graph.nodes[producer];
    const bool is_pointwise =
        node.op == RT_OP_UNARY || node.op == RT_OP_BINARY || node.op == RT_OP_BATCH_NORM;
    if (node.output_count != 1 || !accelerator_has_unit(node.op) || node.op == RT_OP_DEQUANTIZE)
        return value;
    node.inputs =
        arena_copy(re->edit->builder.pool, node.inputs, (size_t)node.input_count, sizeof(int));
    for (int i = 0; i < node.input_count && is_pointwise; i++)
        if (node.inputs[i] != RT_NO_VALUE &&
            sole_reader(&re->state->uses[node.inputs[i]]) != NO_NODE)
            node.inputs[i] = compute_again(re, node.inputs[i], depth + 1);
    const rt_value *known = &re->state->graph.values[value];
    int copy = graph_add_value(re->edit->builder.pool, re->edit->builder.graph, known->name,
                               known->tensor);
    node.outputs = &copy;
    graph_add_node(re->edit->builder.pool, re->edit->builder.graph, &node);
    return copy;
}

static bool round_alike(given_numbers a, given_numbers b) {
    return same_numbers(a, b) && a.rounding == b.rounding && a.low == b.low && a.high == b.high;
}

bool restate_shared_source(restater *re) {
    rt_node node = *re->node;
    if (node.op != RT_OP_QUANTIZE || re->raw[node.inputs[0]])
        return false;
    const value_uses *uses = &re->state->uses[node.inputs[0]];
    for (int i = 0; i < uses->reader_count; i++)
        if (re->state->graph.nodes[uses->readers[i]].op != RT_OP_QUANTIZE)
            return false;
    if (uses->is_output ||
        round_alike(numbers_of(&re->state->graph, &node),
                    numbers_of(&re->state->graph, &re->state->graph.nodes[uses->readers[0]])) ||
        numbers_on_grid(re->state->grids[node.inputs[0]], re->state->options->activation_bits)
                .scale > 0)
        return false;
    node.inputs =
        arena_copy(re->edit->builder.pool, node.inputs, (size_t)node.input_count, sizeof(int));
    node.inputs[0] = compute_again(re, node.inputs[0], 0);
    graph_add_node(re->edit->builder.pool, re->edit->builder.graph, &node);
    return true;
}
