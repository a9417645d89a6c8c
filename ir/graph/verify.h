// The float IR's verifier.
#pragma once

#include "runtime/graph/graph.h"

// Checks numbering, order, single assignment, and recorded shapes against the shape rules. A
// failure is a fault of the compiler; `error` says where.
bool graph_verify(const rt_graph *graph, rt_error *error);
