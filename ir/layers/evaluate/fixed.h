// One layer, evaluated in integers, to the bit.
//
// `buffers` is indexed by buffer number, and holds the constant buffers too.
#pragma once

#include "ir/layers/layer.h"

// One int16_t an element, at either precision.
// Yields how many of its results were clipped.
int64_t evaluate_fixed_layer(const ir_layer *layer, int activation_bits, int16_t *const *buffers);
