// A constant matrix as a graph of adders, in which the outputs share what subexpressions they can.
//
// Every node is unsigned: a difference adds the complement, and the constant that this leaves is
// kept account of. So no sign is ever extended, and an adder needs logic only where its operands
// overlap.
#pragma once

#include "codegen/stream/model/design.h"

// A node's number, perhaps complemented within its own width, and shifted left. An adder takes the
// two's complement, and an output the ones'.
typedef struct {
    int node; // -1 for zero
    int shift;
    bool inverted;
} adder_operand;

typedef struct {
    adder_operand operands[2]; // the first is not shifted; inputs have neither
    int64_t low, high;
    int bits;
    int level; // 0 for an input
    // The sum of weights times inputs that it stands for is sign * number + offset.
    int sign;
    int64_t offset;
} adder_node;

typedef struct {
    adder_operand operand;
    int64_t origin; // the weighted sum is operand + origin
} adder_output;

// The inputs are the first nodes, and a node's operands come before it.
struct adder_graph {
    adder_node *nodes;
    int node_count, input_count, levels;
    adder_output *outputs;
};

// `weights` are [output][input], and inputs run from 0 to `top`.
adder_graph *adder_graph_build(arena *pool, const int16_t *weights, int outputs, int inputs,
                               int64_t top);

// The nonzero digits of a weight's shortest signed binary form.
int signed_digits(int64_t weight);
