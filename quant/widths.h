// How many bits the integers of a quantized program really need.
#pragma once

#include "quant/quantizer.h"

// Sets each buffer's `true_bits`, and each layer's `true_weight_bits`.
void record_true_widths(const quantizer *q);
