#include "ir/graph/state.h"

#include <string.h>

static void remove_item(void *items, int count, int index, size_t item_bytes) {
    char *gap = (char *)items + (size_t)index * item_bytes;
    memmove(gap, gap + item_bytes, (size_t)(count - index - 1) * item_bytes);
}

// They do the work of no ONNX node, so they have no origins.
void model_carry_state(arena *pool, ir_model *model, int input, int output) {
    rt_graph *graph = model->graph;
    int before = graph->inputs[input], after = graph->outputs[output];
    const rt_value start = graph->values[before];
    const rt_attributes place = {.index = rt_state_bytes(graph),
                                 .carried = rt_bytes(&start.tensor)};
    const rt_node read = *graph_add_node(
        pool, graph,
        &(rt_node){.op = RT_OP_STATE_READ,
                   .name = start.name,
                   .outputs = &before,
                   .output_count = 1,
                   .attributes = place,
                   .declared = arena_copy(pool, &start.tensor, 1, sizeof(rt_tensor))});
    int earlier_reads = 0;
    while (graph->nodes[earlier_reads].op == RT_OP_STATE_READ &&
           earlier_reads < graph->node_count - 1)
        earlier_reads++;
    memmove(graph->nodes + earlier_reads + 1, graph->nodes + earlier_reads,
            (size_t)(graph->node_count - 1 - earlier_reads) * sizeof read);
    graph->nodes[earlier_reads] = read;
    int written = graph_add_value(pool, graph, "", (rt_tensor){.type = RT_BOOL});
    graph_add_node(pool, graph,
                   &(rt_node){.op = RT_OP_STATE_WRITE,
                              .name = model->output_names[output],
                              .inputs = &after,
                              .input_count = 1,
                              .outputs = &written,
                              .output_count = 1,
                              .attributes = place});
    remove_item(graph->inputs, graph->input_count--, input, sizeof(int));
    remove_item((void *)model->output_names, graph->output_count, output, sizeof(char *));
    remove_item(graph->outputs, graph->output_count--, output, sizeof(int));
}
