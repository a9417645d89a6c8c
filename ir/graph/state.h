// State: values that one run of a graph leaves for the next. A STATE_READ node at the graph's start
// gives each of them, and a STATE_WRITE node at its end takes the next run's.
#pragma once

#include "ir/graph/model.h"
#include "runtime/graph/context.h"
#include "runtime/kernels/state.h"

// Makes output number `output` the next run's input number `input`. Neither is a port afterwards.
void model_carry_state(arena *pool, ir_model *model, int input, int output);

static inline bool graph_has_state(const rt_graph *graph) {
    return graph->node_count > 0 && graph->nodes[0].op == RT_OP_STATE_READ;
}

// At the start of a sequence.
static inline rt_state graph_new_state(arena *pool, const rt_graph *graph) {
    const int64_t bytes = rt_state_bytes(graph);
    return (rt_state){.values = arena_alloc(pool, (size_t)bytes, 1), .bytes = bytes};
}
