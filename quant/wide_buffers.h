// Chooses the buffers of an 8-bit program that keep 16 bits.
#pragma once

#include "quant/quantizer.h"

// After the ranges are measured, if they are, and before the channels get their boosts.
void choose_wide_buffers(quantizer *q);
