// Equalization across layers. A buffer has one scale, so a weak channel gets few levels. Where the
// layers that write it can raise such a channel and those that read it can lower it again, they do.
#pragma once

#include "quant/quantizer.h"

// The first comes before the ranges are measured, and the second after.
void find_equalizable_buffers(quantizer *q);
void equalize(quantizer *q);
