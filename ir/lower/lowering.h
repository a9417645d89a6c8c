// Turns the accelerator's nodes into layers.
#pragma once

#include "ir/lower/state.h"

// Returns each segment's ports.
segment_ports *lower_segments(const placing *state, layer_program *program,
                              node_placement *placements);
