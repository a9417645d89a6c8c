// The float IR: a graph of operators over numbered values. All pointers are borrowed.
#pragma once

#include "runtime/graph/ops.h"

enum {
    RT_NO_VALUE = -1,    // an optional input that is absent, or an output that is not wanted
    RT_MAX_NESTING = 32, // of bodies within bodies
};

typedef struct rt_graph rt_graph;

// A graph input, a constant, or the output of exactly one node. Unused values are harmless.
typedef struct {
    const char *name; // never NULL; need not be unique
    rt_tensor tensor; // what is known at compile time; `data` is not NULL for constants, even empty
} rt_value;

struct rt_node {
    rt_op op;
    const char *name;      // never NULL
    int *inputs, *outputs; // numbers of values in the node's own graph, or RT_NO_VALUE
    int input_count, output_count;
    rt_attributes attributes;
    rt_graph *bodies[2]; // IF: then and else. LOOP: the body
    rt_tensor *declared; // SEGMENT and CUSTOM: one for each output, without data
    int *origins;        // for the compiler, and not stored: the ONNX nodes whose work this does
    int origin_count;
};

// Nodes are in running order. An output may be any value, an input or a constant too, and may be
// listed twice.
struct rt_graph {
    rt_value *values;
    rt_node *nodes;
    int *inputs, *outputs;
    int value_count, node_count, input_count, output_count;
};

// A node with its operands: what shape rules, kernels and hooks are given.
typedef struct {
    const rt_node *node;
    const rt_tensor *const *inputs; // node->input_count of them; NULL where absent
    rt_tensor *outputs;             // node->output_count of them, wanted or not
    rt_error *error;
} rt_call;

// NULL if the input is absent.
static inline const rt_tensor *rt_input(const rt_call *call, int index) {
    return index < call->node->input_count ? call->inputs[index] : NULL;
}
