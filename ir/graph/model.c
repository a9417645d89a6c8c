#include "ir/graph/model.h"

#include "base/numbers.h"

#include <stdlib.h>

const char *model_describe_origin(arena *pool, const ir_model *model, int origin) {
    const model_origin *node = &model->origins[origin];
    if (node->location)
        return arena_format(pool, "node '%s' (%s, %s)", node->name, node->op, node->location);
    return arena_format(pool, "node '%s' (%s)", node->name, node->op);
}

const char *model_describe_node(arena *pool, const ir_model *model, const rt_node *node) {
    if (node->origin_count)
        return model_describe_origin(pool, model, node->origins[0]);
    return arena_format(pool, "node '%s' (%s)", node->name, rt_op_name(node->op));
}

int graph_add_value(arena *pool, rt_graph *graph, const char *name, rt_tensor tensor) {
    *ARENA_PUSH(pool, graph->values, graph->value_count) = (rt_value){name, tensor};
    return graph->value_count - 1;
}

rt_node *graph_add_node(arena *pool, rt_graph *graph, const rt_node *node) {
    rt_node copy = *node;
    copy.inputs = arena_copy(pool, node->inputs, (size_t)node->input_count, sizeof(int));
    copy.outputs = arena_copy(pool, node->outputs, (size_t)node->output_count, sizeof(int));
    copy.origins = arena_copy(pool, node->origins, (size_t)node->origin_count, sizeof(int));
    rt_node *added = ARENA_PUSH(pool, graph->nodes, graph->node_count);
    *added = copy;
    return added;
}

rt_graph *graph_copy_values(arena *pool, const rt_graph *source) {
    rt_graph *graph = arena_copy(pool, source, 1, sizeof *graph);
    graph->values = NULL;
    graph->nodes = NULL;
    graph->value_count = graph->node_count = 0;
    for (int i = 0; i < source->value_count; i++)
        graph_add_value(pool, graph, source->values[i].name, source->values[i].tensor);
    return graph;
}

rt_call graph_call(arena *pool, const rt_graph *graph, const rt_node *node) {
    const rt_tensor **inputs = ARENA_NEW(pool, const rt_tensor *, node->input_count);
    rt_tensor *outputs = ARENA_NEW(pool, rt_tensor, node->output_count);
    for (int i = 0; i < node->input_count; i++)
        if (node->inputs[i] != RT_NO_VALUE)
            inputs[i] = arena_copy(pool, graph_tensor(graph, node->inputs[i]), 1, sizeof **inputs);
    for (int i = 0; i < node->output_count; i++)
        if (node->outputs[i] != RT_NO_VALUE)
            outputs[i] = *graph_tensor(graph, node->outputs[i]);
    return (rt_call){node, inputs, outputs, ARENA_NEW(pool, rt_error, 1)};
}

int *graph_producers(arena *pool, const rt_graph *graph) {
    int *producers = ARENA_NEW(pool, int, graph->value_count);
    for (int value = 0; value < graph->value_count; value++)
        producers[value] = -1;
    for (int number = 0; number < graph->node_count; number++) {
        const rt_node *node = &graph->nodes[number];
        for (int i = 0; i < node->output_count; i++)
            if (node->outputs[i] != RT_NO_VALUE)
                producers[node->outputs[i]] = number;
    }
    return producers;
}

// The product of the known dimensions from `first` up to `end`.
static double known_size(const rt_tensor *tensor, int first, int end) {
    double size = 1;
    for (int axis = (int)max64(first, 0); axis < min64(end, tensor->rank); axis++)
        if (tensor->dims[axis] != RT_UNKNOWN)
            size *= (double)tensor->dims[axis];
    return size;
}

static double known_elements(const rt_tensor *tensor) {
    return known_size(tensor, 0, RT_MAX_RANK);
}

static double matmul_depth(const rt_node *node, const rt_tensor *a, const rt_tensor *b) {
    int a_axis = a->rank - (node->attributes.transpose_a && a->rank > 1 ? 2 : 1);
    int b_axis = b->rank - (node->attributes.transpose_b || b->rank == 1 ? 1 : 2);
    double from_a = known_size(a, a_axis, a_axis + 1);
    return from_a != 1 ? from_a : known_size(b, b_axis, b_axis + 1);
}

static double count_macs(const rt_graph *graph, const rt_node *node) {
    const rt_tensor *x = graph_tensor(graph, node_input(node, 0));
    const rt_tensor *weights = graph_tensor(graph, node_input(node, 1));
    const rt_tensor *y = node->output_count ? graph_tensor(graph, node->outputs[0]) : NULL;
    if (!x || !weights)
        return 0;
    switch (node->op) {
    case RT_OP_CONV:
        return y ? known_elements(y) * known_size(weights, 1, RT_MAX_RANK) : 0;
    case RT_OP_CONV_TRANSPOSE:
        return known_elements(x) * known_size(weights, 1, RT_MAX_RANK);
    case RT_OP_MATMUL:
        return y ? known_elements(y) * matmul_depth(node, x, weights) : 0;
    case RT_OP_LSTM:
    case RT_OP_GRU:
    case RT_OP_RNN:
        return known_size(x, 0, 2) *
               (known_elements(weights) + known_elements(graph_tensor(graph, node->inputs[2])));
    default:
        return 0;
    }
}

int64_t graph_node_macs(const rt_graph *graph, const rt_node *node) {
    // Capped so that the sum over any model fits in 63 bits.
    const double most = 0x1p43;
    double macs = count_macs(graph, node);
    return (int64_t)(macs < most ? macs : most);
}

static void mark_live(bool *live, const int *values, int count) {
    for (int i = 0; i < count; i++)
        if (values[i] != RT_NO_VALUE)
            live[values[i]] = true;
}

static bool is_live(const bool *live, const rt_node *node) {
    if (node->op == RT_OP_REQUIRE || node->op == RT_OP_STATE_READ || node->op == RT_OP_STATE_WRITE)
        return true;
    for (int i = 0; i < node->output_count; i++)
        if (node->outputs[i] != RT_NO_VALUE && live[node->outputs[i]])
            return true;
    return false;
}

void graph_remove_dead_code(rt_graph *graph) {
    arena scratch = {0};
    bool *live = ARENA_NEW(&scratch, bool, graph->value_count);
    mark_live(live, graph->outputs, graph->output_count);
    for (int number = graph->node_count - 1; number >= 0; number--)
        if (is_live(live, &graph->nodes[number]))
            mark_live(live, graph->nodes[number].inputs, graph->nodes[number].input_count);

    int kept = 0;
    for (int number = 0; number < graph->node_count; number++) {
        const rt_node *node = &graph->nodes[number];
        if (!is_live(live, node))
            continue;
        for (int i = 0; i < COUNT_OF(node->bodies); i++)
            if (node->bodies[i])
                graph_remove_dead_code(node->bodies[i]);
        graph->nodes[kept++] = *node;
    }
    graph->node_count = kept;
    for (int value = 0; value < graph->value_count; value++)
        if (!live[value])
            graph->values[value].tensor.data = NULL;
    arena_release(&scratch);
}
