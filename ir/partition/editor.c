#include "ir/partition/editor.h"

#include "ir/partition/grids.h"
#include "ir/partition/host_nodes.h"

#include <assert.h>
#include <string.h>

static void *extended(arena *pool, const void *items, int count, int new_count, size_t item_bytes) {
    void *longer = arena_alloc(pool, (size_t)new_count, item_bytes);
    return items ? memcpy(longer, items, (size_t)count * item_bytes) : longer;
}

void edit_graph(placing *state, edit_pass *pass, void *context) {
    const rt_graph *old = &state->graph;
    rt_graph graph = *graph_copy_values(state->pool, old);
    editor edit = {.state = state, .builder = {.pool = state->pool, .graph = &graph}};
    bool changed = false;
    for (edit.node = old->nodes; edit.node < old->nodes + old->node_count; edit.node++) {
        const int nodes = graph.node_count;
        edit.origins = NULL;
        edit.origin_count = 0;
        edit_replaces(&edit, edit.node);
        if (!chosen_host_reason(state, edit.node) && pass(&edit, context)) {
            changed = true;
            continue;
        }
        graph.node_count = nodes;
        graph_add_node(state->pool, &graph, edit.node);
    }
    if (!changed)
        return;
    // A quantized weight's scales are still wanted, though no node reads them.
    graph_remove_dead_code(&graph);
    for (int value = 0; value < old->value_count; value++)
        graph.values[value] = old->values[value];
    state->dequantizers = extended(state->pool, state->dequantizers, old->value_count,
                                   graph.value_count, sizeof(rt_node *));
    state->graph = graph;
    state->uses = graph_uses(state->pool, &state->graph);
    state->grids = find_grids(state->pool, &state->graph);
}

const rt_node *edit_producer(const editor *edit, int value) {
    const placing *state = edit->state;
    if (value == RT_NO_VALUE || state->uses[value].producer == NO_NODE)
        return NULL;
    const rt_node *node = &state->graph.nodes[state->uses[value].producer];
    return chosen_host_reason(state, node) ? NULL : node;
}

bool edit_scalar(const editor *edit, int value, double *number) {
    const rt_tensor tensor = edit_tensor(edit, value);
    if (!tensor.data || rt_elements(&tensor) != 1)
        return false;
    *number = rt_get_real(&tensor, 0);
    return true;
}

void edit_replaces(editor *edit, const rt_node *node) {
    for (int i = 0; i < node->origin_count; i++) {
        int at = 0;
        while (at < edit->origin_count && edit->origins[at] != node->origins[i])
            at++;
        if (at == edit->origin_count)
            *ARENA_PUSH(edit->state->pool, edit->origins, edit->origin_count) = node->origins[i];
    }
}

static rt_node new_node(const editor *edit, rt_op op, int count, int *inputs) {
    return (rt_node){.op = op,
                     .name = edit->node->name,
                     .inputs = inputs,
                     .input_count = count,
                     .origins = edit->origins,
                     .origin_count = edit->for_host ? 0 : edit->origin_count};
}

int edit_add(editor *edit, rt_op op, rt_attributes attributes, int outputs, int count,
             int *inputs) {
    rt_node node = new_node(edit, op, count, inputs);
    node.attributes = attributes;
    node.outputs = ARENA_NEW(edit->state->pool, int, outputs);
    node.output_count = outputs;
    // What is made here is no larger than the core needs, and must be constant to be a weight.
    edit->builder.costs = (fold_costs){0};
    const bool added = builder_add(&edit->builder, &node, &(rt_error){0});
    assert(added);
    return node.outputs[outputs - 1];
}

int edit_again(editor *edit, const rt_node *node, int input, int value) {
    int *inputs =
        arena_copy(edit->state->pool, node->inputs, (size_t)node->input_count, sizeof(int));
    inputs[input] = value;
    editor own = *edit;
    own.node = node;
    own.origins = node->origins;
    own.origin_count = node->origin_count;
    const int result = edit_add(&own, node->op, node->attributes, 1, node->input_count, inputs);
    edit->builder = own.builder;
    return result;
}

int edit_binary(editor *edit, rt_binary function, int a, int b) {
    return EDIT(edit, RT_OP_BINARY, (rt_attributes){.function = function}, a, b);
}

int edit_number(editor *edit, double number) {
    return builder_scalar(&edit->builder, RT_FLOAT32, number);
}

int edit_reshape(editor *edit, int value, rt_tensor shape) {
    return EDIT(edit, RT_OP_RESHAPE, (rt_attributes){0}, value,
                builder_integers(&edit->builder, shape.dims, shape.rank));
}

// The last node added makes the old value itself if it can, so that tensors keep their names.
bool edit_finish_as(editor *edit, int value, int output) {
    rt_graph *graph = edit->builder.graph;
    rt_node *last = &graph->nodes[graph->node_count ? graph->node_count - 1 : 0];
    if (value >= edit->state->graph.value_count && graph->node_count && last->output_count == 1 &&
        last->outputs[0] == value) {
        last->outputs[0] = output;
        return true;
    }
    rt_node copy = new_node(edit, RT_OP_IDENTITY, 1, &value);
    copy.outputs = &output;
    copy.output_count = 1;
    graph_add_node(edit->state->pool, graph, &copy);
    return true;
}
