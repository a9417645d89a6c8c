// Gives the channels of a buffer scales and offsets of their own, so that a small one gets about as
// many integers as a large one.
#pragma once

#include "quant/quantizer.h"

// After measure_ranges. Sets the buffers' `channels`.
void equalize(quantizer *q);
