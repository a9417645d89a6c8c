// What the accelerator can do with one node, whatever is around it.
#pragma once

#include "ir/partition/placing.h"

// NULL if it can run the node; else why not.
const char *accelerator_refusal(const placing *state, const rt_node *node);

// Whether each row of the node's outputs depends on the same row of its inputs alone.
bool treats_rows_apart(const rt_graph *graph, const rt_node *node);

// Whether the first dimension is unknown, and the only one that is.
bool has_unknown_rows(const rt_tensor *tensor);
