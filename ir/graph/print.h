// The float IR as text.
#pragma once

#include "base/text.h"
#include "runtime/graph/graph.h"

// One line for each input, constant in use, node and output; the same bytes on every run.
void graph_print(text *out, const rt_graph *graph);
