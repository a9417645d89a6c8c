// What the tiled core makes of each kind of layer.
#pragma once

#include "ir/layers/layer.h"

// A MODE of hw/descriptors/codes.def.
int layer_mode(const ir_layer *layer);

// Whether the layer's weights are bytes that a core of this precision must widen.
bool has_narrow_weights(const ir_layer *layer, int activation_bits);

// The optional units that a program needs, as core_unit bits.
unsigned units_needed(const layer_program *program);
