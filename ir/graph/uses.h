// Who makes and who reads each value of a graph.
#pragma once

#include "ir/graph/model.h"

enum { NO_NODE = -1 };

typedef struct {
    int producer; // or NO_NODE
    int *readers; // in the graph's order, once for each use
    int reader_count;
    bool is_output;
} value_uses;

value_uses *graph_uses(arena *pool, const rt_graph *graph);

// The one node that reads a value, once, or NO_NODE.
static inline int sole_reader(const value_uses *uses) {
    return uses->reader_count == 1 && !uses->is_output ? uses->readers[0] : NO_NODE;
}
