// What the parts of ir/lower/rewrite.h share: they add nodes that stand for one of the model's.
#pragma once

#include "ir/lower/state.h"

// A value that is an unbroken stretch of another along one axis.
typedef struct {
    int whole, axis;
    int cut_in; // the segment that cuts it, plus one
    int64_t start;
} piece;

typedef struct {
    lowering *work;
    arena *pool;
    rt_graph *graph;
    const value_uses *uses; // in the model's own graph
    const rt_node *node;    // the one being rewritten
    int segment;
    piece *pieces;   // by value of the model's own graph
    bool *undivided; // by node of that graph: a MATMUL that has to divide by the sum of its input's
                     // rows
} rewriter;

static inline rt_tensor tensor_of(const rewriter *re, int value) {
    return re->graph->values[value].tensor;
}

static inline int new_value(rewriter *re, rt_tensor shape) {
    shape.data = NULL;
    const int output = re->node->outputs[0];
    const char *name =
        arena_format(re->pool, "%s (step)",
                     output == RT_NO_VALUE ? re->node->name : re->graph->values[output].name);
    return graph_add_value(re->pool, re->graph, name, shape);
}

static inline int new_constant(rewriter *re, rt_type type, rt_tensor shape) {
    const int value = new_value(re, shape);
    rt_tensor *tensor = &re->graph->values[value].tensor;
    tensor->type = type;
    tensor->data = arena_alloc(re->pool, (size_t)rt_bytes(tensor), 1);
    return value;
}

static inline int integer_list(rewriter *re, const int64_t *values, int count) {
    const int value = new_constant(re, RT_INT64, (rt_tensor){.rank = 1, .dims = {count}});
    for (int i = 0; i < count; i++)
        rt_set_integer(graph_tensor(re->graph, value), i, values[i]);
    return value;
}

static inline double *doubles_of(const rewriter *re, int value) {
    return tensor_of(re, value).data;
}

static inline void keep(rewriter *re, const rt_node *node) {
    int count = re->graph->node_count;
    *ARENA_PUSH(re->pool, re->work->segments, count) = re->segment;
    graph_add_node(re->pool, re->graph, node);
}

// Adds a node like the one being rewritten, and returns its output.
static inline int add(rewriter *re, rt_op op, rt_attributes attributes, int output, int count,
                      int *inputs) {
    rt_node node = *re->node;
    node.op = op;
    node.attributes = attributes;
    node.inputs = inputs;
    node.input_count = count;
    node.outputs = &output;
    node.output_count = 1;
    keep(re, &node);
    return output;
}

static inline int binary(rewriter *re, rt_binary function, int output, int a, int b) {
    return add(re, RT_OP_BINARY, (rt_attributes){.function = function}, output, 2, (int[]){a, b});
}

static inline int reshape(rewriter *re, int output, int input) {
    return add(re, RT_OP_IDENTITY, (rt_attributes){0}, output, 1, &input);
}

static inline int like_output(rewriter *re) {
    return new_value(re, tensor_of(re, re->node->outputs[0]));
}
