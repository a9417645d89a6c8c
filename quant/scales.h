// Gives each buffer its scale and zero point, from its calibrated range and what its layers need.
#pragma once

#include "quant/quantizer.h"

// Every buffer's scale, zero point and constant, and every table's domain.
void assign_scales(quantizer *q);
interval representable_range(const layer_buffer *buffer, int bits);
