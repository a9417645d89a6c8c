// Orders the small layers of a frame. Such a layer waits about as long for the results of the one
// before it as it then works, so layers that are ready go in those gaps.
#pragma once

#include "ir/layers/layer.h"

// Leaves alone a segment that has a large layer or a loop. Its first layer stays first.
void order_small_layers(layer_program *program, const layer_segment *segment, int multipliers);
