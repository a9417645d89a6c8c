// Spares a residual stream's normalizations their sweep for the mean.
#pragma once

#include "ir/lower/state.h"

// For the segment that has just been lowered, whose layers are the program's last.
void centre_sums(lowering *work, layer_segment *segment);
