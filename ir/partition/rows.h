// Which nodes the core's row unit takes: Softmax, the normalizations, and division by a computed
// tensor.
#pragma once

#include "ir/partition/placing.h"

// Finds the host's nodes and forms the segments, with the row unit if the core has it or it is
// worth its area. The graph may be restated for it.
void place_nodes(placing *state);

// Whether a segment has a node for the row unit between two products, so that without the unit it
// would be cut in two.
bool rows_join_products(const placing *state);
