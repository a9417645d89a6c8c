#include "ir/restate/restater.h"

#include <assert.h>

rt_tensor value_tensor(const restater *re, int value) {
    return *graph_tensor(re->builder.graph, value);
}

value_grid grid_of(restater *re, int value) {
    if (!re->grids)
        re->grids = find_grids(re->builder.pool, re->source);
    return re->grids[value];
}

static const char *step_name(const restater *re) {
    return arena_format(re->builder.pool, "%s (step)",
                        re->source->values[re->node->outputs[0]].name);
}

void put_node(restater *re, rt_node node) {
    const int first_new = re->builder.graph->value_count;
    node.name = re->node->name;
    node.origins = re->node->origins;
    node.origin_count = re->node->origin_count;
    // What is made here is no larger than the core needs, and must be constant to be a weight.
    re->builder.costs = (fold_costs){0};
    const bool added = builder_add(&re->builder, &node, &(rt_error){0});
    assert(added);
    for (int i = 0; i < node.output_count; i++)
        if (node.outputs[i] >= first_new)
            re->builder.graph->values[node.outputs[i]].name = step_name(re);
}

int put(restater *re, rt_op op, rt_attributes attributes, const int *inputs, int count) {
    int output = RT_NO_VALUE;
    put_node(re, (rt_node){.op = op,
                           .inputs = (int *)inputs,
                           .input_count = count,
                           .outputs = &output,
                           .output_count = 1,
                           .attributes = attributes});
    return output;
}

int put_affine(restater *re, int x, double gain, double bias) {
    if (gain == 1 && bias == 0)
        return x;
    return PUT(re, RT_OP_UNARY, WITH(.function = RT_UNARY_AFFINE, .alpha = gain, .beta = bias), x);
}

int put_shaped(restater *re, int x, const rt_tensor *shape) {
    return PUT(re, RT_OP_RESHAPE, WITH(0), x,
               builder_integers(&re->builder, shape->dims, shape->rank));
}

int put_zeros(restater *re, rt_tensor shape) {
    return builder_constant(&re->builder, step_name(re), shape);
}

void finish_as(restater *re, int value, int output) {
    rt_graph *graph = re->builder.graph;
    rt_node *last = graph->node_count ? &graph->nodes[graph->node_count - 1] : NULL;
    if (value >= re->source->value_count && last && last->output_count == 1 &&
        last->outputs[0] == value) {
        last->outputs[0] = output;
        return;
    }
    rt_node same = *re->node;
    same.op = RT_OP_IDENTITY;
    same.attributes = WITH(0);
    same.inputs = &value;
    same.outputs = &output;
    same.input_count = same.output_count = 1;
    graph_add_node(re->builder.pool, graph, &same);
}
