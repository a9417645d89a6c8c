// Gives each buffer its scale and zero point, from its calibrated range and what its layers need.
#pragma once

#include "quant/quantizer.h"

// Every buffer's scale, zero point and constant, and every table's domain.
void assign_scales(quantizer *q);

// For each buffer, whether one of its readers cannot take a zero point out.
bool *find_symmetric_buffers(const quantizer *q);

// Whether every result is one of the input's values, zero or the padding value.
bool layer_selects_values(const ir_layer *layer);

// Whether the layer is a function from each of a quantized model's integers to another.
bool maps_given_integers(const layer_program *program, const ir_layer *layer);

interval representable_range(const layer_buffer *buffer, int bits);
