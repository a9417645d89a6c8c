// The nodes at a model's ends that only rename, scale or quantize its values, all alike. A
// streaming core makes them part of its ports' number formats.
#pragma once

#include "ir/partition/given.h"
#include "ir/partition/placing.h"

typedef struct {
    const rt_node **nodes; // in the order in which they run
    int count;
    int port; // the model's input or output that they reach, or RT_NO_VALUE
} port_chain;

// Follows such nodes from a value back to an input, or on to an output.
port_chain find_port_chain(arena *pool, const rt_graph *graph, const value_uses *uses, int value,
                           bool to_input);

typedef struct {
    double gain, offset;
} port_line;

// Of one of a chain's nodes, rounding apart.
port_line line_of_conversion(const rt_graph *graph, const rt_node *node);

// Takes scaling at the ends off the accelerator, where it would be a layer or coarsen one.
void leave_scaling_to_ports(placing *state);
