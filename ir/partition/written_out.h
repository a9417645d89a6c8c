// Restates normalizations and Softmax that a model writes out as NORMALIZE and SOFTMAX nodes, since
// their sums are too wide to be stored between layers.
#pragma once

#include "ir/partition/placing.h"

void restate_written_out(placing *state);
