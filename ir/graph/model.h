// A model in the float IR, with the ONNX nodes that it came from. Everything lives in one arena.
// Constants may share their data, so nothing writes to it.
#pragma once

#include "base/text.h"
#include "runtime/graph/graph.h"

// One ONNX node. Those of subgraphs and local functions follow the node that holds or calls them.
typedef struct {
    const char *name;     // as in the file; "Conv_12" for a node without one
    const char *op;       // "Conv"
    const char *location; // "models/net.py:41" where the exporter recorded it, else NULL
    int64_t macs;         // a size that is known only at run time counts as 1

    // Why it cannot be imported, or NULL. A CUSTOM node stands in for it, and must never run.
    const char *unsupported;
    // For reports, or NULL: why no IR node names it as an origin ("computed at compile time"), or
    // that its shapes are hidden behind an unsupported node.
    const char *remark;
} model_origin;

typedef struct {
    const char *path;
    rt_graph *graph;           // its inputs have their ONNX names, and known shapes
    const char **output_names; // one for each output, since an output's value may have another
    model_origin *origins;     // what rt_node.origins counts in
    int origin_count;
    int unsupported_count;
} ir_model;

// "node 'stem' (Conv, net.py:41)", for messages.
const char *model_describe_origin(arena *pool, const ir_model *model, int origin);
// The same for the first origin of an IR node.
const char *model_describe_node(arena *pool, const ir_model *model, const rt_node *node);

static inline const rt_tensor *graph_tensor(const rt_graph *graph, int value) {
    return value == RT_NO_VALUE ? NULL : &graph->values[value].tensor;
}

static inline bool graph_is_constant(const rt_graph *graph, int value) {
    return value != RT_NO_VALUE && graph->values[value].tensor.data;
}

// RT_NO_VALUE past the end of the list.
static inline int node_input(const rt_node *node, int index) {
    return index < node->input_count ? node->inputs[index] : RT_NO_VALUE;
}

// These two grow arrays that only they have allocated, so pointers to values and nodes go stale.
// A tensor with data makes a constant. The node's lists of values and origins are copied.
int graph_add_value(arena *pool, rt_graph *graph, const char *name, rt_tensor tensor);
rt_node *graph_add_node(arena *pool, rt_graph *graph, const rt_node *node);

// The graph with the same values and no nodes, ready for those two.
rt_graph *graph_copy_values(arena *pool, const rt_graph *source);

// A node with copies of its operands' tensors, for rt_infer, rt_execute and
// runtime/kernels/geometry.h.
rt_call graph_call(arena *pool, const rt_graph *graph, const rt_node *node);

// For each value, the number of the node that makes it, or -1.
int *graph_producers(arena *pool, const rt_graph *graph);

// Of a convolution, a matrix product or a recurrent layer; 0 for other nodes.
int64_t graph_node_macs(const rt_graph *graph, const rt_node *node);

// Removes the nodes that no output depends on, in bodies too, and drops the data of constants that
// nothing reads. Values keep their numbers.
void graph_remove_dead_code(rt_graph *graph);
