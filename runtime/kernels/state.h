// The memory in which a graph's STATE_WRITE nodes leave values for its next run.
#pragma once

#include "runtime/graph/graph.h"

// The `function` of both nodes of a state: where a driver keeps it.
enum { RT_STATE_ON_HOST = 0, RT_STATE_ON_DEVICE = 1 };

// The size of rt_context.state for the graph, a multiple of 8.
int64_t rt_state_bytes(const rt_graph *graph);
