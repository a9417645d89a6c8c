// Finds the buffers that nothing but a maximum pool reads.
//
// Their lowest values never come out of the pool, so they may be clipped at no loss. Such a buffer
// is calibrated on the pool's results, which at 8 bits can save half its integers.
#pragma once

#include "quant/quantizer.h"

// After find_channels. Sets each buffer's `pooled_by`.
void find_pooled_buffers(quantizer *q);
