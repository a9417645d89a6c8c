// Finds values that one 16-bit scale cannot hold well enough, and keeps their nodes in float.
// The rules read only the graph, so that `coverage` needs no samples.
#pragma once

#include "ir/partition/placing.h"

// Gives a reason to the nodes that work on box coordinates, masks or a normalization's statistics.
void keep_wide_values_in_float(placing *state);
