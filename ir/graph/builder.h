// Adds nodes to a graph, inferring their shapes and folding what is known at compile time.
#pragma once

#include "ir/graph/model.h"

typedef struct value_facts value_facts;

// Of the results folded so far: their size, and by how much they have outgrown their operands.
typedef struct {
    int64_t bytes, growth_bytes;
} fold_costs;

// Fill in the first two fields and leave the rest zero. The graph may already have values and
// nodes, from graph_add_value and graph_add_node.
typedef struct {
    arena *pool;
    rt_graph *graph;

    value_facts *facts; // by value
    int fact_count;
    fold_costs costs;
} graph_builder;

// Makes a value for each of `node->output_count` outputs, and writes their numbers to
// `node->outputs`. When they can be computed now they are constants, and when the node would change
// nothing its output is its input; in both cases no node is added. Results far larger than their
// operands are not folded. Nor is DEQUANTIZE, so that a weight keeps its integers and scales.
// False, with `error` set, if the operator cannot take these operands.
bool builder_add(graph_builder *builder, const rt_node *node, rt_error *error);

// A constant with zeroed data, for the caller to fill at once. `shape` gives type and dimensions.
int builder_constant(graph_builder *builder, const char *name, rt_tensor shape);
int builder_scalar(graph_builder *builder, rt_type type, double value);
int builder_integers(graph_builder *builder, const int64_t *values, int count); // an int64 list
