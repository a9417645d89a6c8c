// What the accelerator can do with one node, whatever is around it.
#pragma once

#include "ir/partition/placing.h"

bool accelerator_has_unit(rt_op op);

// Softmax, the normalizations, and division by a computed tensor.
bool needs_row_unit(const rt_graph *graph, const rt_node *node);

// NULL if it can run the node; else why not.
const char *accelerator_refusal(const placing *state, const rt_node *node);

// Whether each row of the node's outputs depends on the same row of its inputs alone.
bool treats_rows_apart(const rt_graph *graph, const rt_node *node);

// Whether the first dimension is unknown, and the only one that is.
bool has_unknown_rows(const rt_tensor *tensor);

// How many of a node's first inputs are data. The rest decide its geometry, or are its weights.
int data_input_count(const rt_node *node);

// Whether it only rearranges or renames values.
bool only_moves_data(const rt_node *node);

// Whether each of its results is one of its input's values, or padding.
bool picks_input_values(const rt_node *node);

static inline bool is_constant_scalar(const rt_graph *graph, int value) {
    return graph_is_constant(graph, value) && rt_elements(graph_tensor(graph, value)) == 1;
}

// Whether the node is the sum of scores and a mask that ir/partition/masks.h has made.
bool adds_mask(const placing *state, const rt_node *node);

static inline bool is_unary(const rt_node *node, rt_unary function) {
    return node && node->op == RT_OP_UNARY && node->attributes.function == function;
}

static inline bool is_binary(const rt_node *node, rt_binary function) {
    return node && node->op == RT_OP_BINARY && node->attributes.function == function;
}
