// Imports the nodes of a graph one by one. A node that fails is replaced, and the rest go on.
#pragma once

#include "frontend/import.h"

// Imports what `slice->wanted` needs, and writes those tensors' values to `results`. False once
// the import has stopped.
bool import_slice(scope *names, const graph_slice *slice, int *results);
// The same for the whole of the scope's graph, whose inputs are bound.
bool import_subgraph(scope *names, int *results);
