#include "ir/graph/uses.h"

value_uses *graph_uses(arena *pool, const rt_graph *graph) {
    value_uses *uses = ARENA_NEW(pool, value_uses, graph->value_count);
    const int *producers = graph_producers(pool, graph);
    for (int value = 0; value < graph->value_count; value++)
        uses[value].producer = producers[value];
    for (int n = 0; n < graph->node_count; n++) {
        const rt_node *node = &graph->nodes[n];
        for (const int *value = node->inputs; value < node->inputs + node->input_count; value++)
            if (*value != RT_NO_VALUE)
                *ARENA_PUSH(pool, uses[*value].readers, uses[*value].reader_count) = n;
    }
    for (int i = 0; i < graph->output_count; i++)
        uses[graph->outputs[i]].is_output = true;
    return uses;
}
