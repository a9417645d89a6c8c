// Finds weaves: consecutive layers that run faster if their tiles take turns.
//
// A layer that makes more than it reads leaves the read channel idle, and one that reads more than
// it makes leaves the engine idle. In a weave, the one's loads run during the other's arithmetic.
#pragma once

#include "codegen/tiled/tiling/search.h"

// For each of the program's layers, sets whether it is in one weave with the layer before.
void find_weaves(const layer_program *program, const machine *on, const layer_options *layers,
                 bool *joins_previous);
