// Stores a host graph, for runtime/graph/graph_file.h to read.
#pragma once

#include "base/text.h"
#include "runtime/graph/graph.h"

// Appends the file to `out`, the same bytes every time. Nodes keep their order. Values that
// nothing uses are left out, so the others may get new numbers.
void graph_write(const rt_graph *graph, text *out);
