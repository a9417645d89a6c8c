#include "ir/partition/given.h"

#include "base/numbers.h"
#include "ir/partition/support.h"

#include <math.h>

static rt_type integer_type(const rt_graph *graph, const rt_node *node) {
    return graph_tensor(graph, node->op == RT_OP_QUANTIZE ? node->outputs[0] : node->inputs[0])
        ->type;
}

int32_t unsigned_lowering(const rt_graph *graph, const rt_node *node) {
    const rt_type type = integer_type(graph, node);
    return type == RT_UINT8 ? 1 << 7 : type == RT_UINT16 ? 1 << 15 : 0;
}

given_numbers numbers_of(const rt_graph *graph, const rt_node *node) {
    const rt_attributes *with = &node->attributes;
    const int zero_point = node_input(node, 2);
    const rt_type type = integer_type(graph, node);
    const int bits = 8 * (int)rt_type_bytes(type);
    if (!is_constant_scalar(graph, node->inputs[1]) || !rt_type_is_integer(type) || bits > 16 ||
        (zero_point != RT_NO_VALUE && (!is_constant_scalar(graph, zero_point) ||
                                       rt_type_is_float(graph_tensor(graph, zero_point)->type))))
        return (given_numbers){0};
    const int32_t lowered = unsigned_lowering(graph, node), half = 1 << (bits - 1);
    given_numbers numbers = {rt_get_real(graph_tensor(graph, node->inputs[1]), 0),
                             -lowered,
                             -half,
                             half - 1,
                             bits,
                             (rt_whole)with->function};
    if (zero_point != RT_NO_VALUE)
        numbers.zero_point += (int32_t)rt_get_integer(graph_tensor(graph, zero_point), 0);
    if (with->lowest != with->highest) {
        numbers.low = (int32_t)clamp64(with->lowest - lowered, -half, half - 1);
        numbers.high = (int32_t)clamp64(with->highest - lowered, -half, half - 1);
    }
    return numbers.scale > 0 && isfinite(numbers.scale) ? numbers : (given_numbers){0};
}

const bool *find_raw_values(arena *pool, const rt_graph *graph) {
    bool *raw = ARENA_NEW(pool, bool, graph->value_count);
    for (int i = 0; i < graph->input_count; i++)
        raw[graph->inputs[i]] = true;
    for (const rt_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        bool stays =
            node->op == RT_OP_UNARY || node->op == RT_OP_BINARY || node->op == RT_OP_BATCH_NORM ||
            (only_moves_data(node) && node->op != RT_OP_QUANTIZE && node->op != RT_OP_DEQUANTIZE);
        for (int i = 0; i < node->input_count; i++)
            stays &= node->inputs[i] == RT_NO_VALUE || raw[node->inputs[i]] ||
                     graph_is_constant(graph, node->inputs[i]);
        for (int i = 0; i < node->output_count; i++)
            if (node->outputs[i] != RT_NO_VALUE)
                raw[node->outputs[i]] = stays;
    }
    return raw;
}
