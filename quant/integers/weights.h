// The weights of a CONV or DEPTHWISE layer, from real numbers to integers.
#pragma once

#include "quant/quantizer.h"

// Of one output channel's weights, with the input's boosts divided out.
typedef struct {
    double largest, total; // of their magnitudes
    double of_centres;     // the real sum over the offsets of the input's channels
} weight_size;

typedef struct {
    double factor;          // given: from a real weight to its integer
    int64_t sum, magnitude; // of the integers, and of their magnitudes
    double lost;            // by rounding, from the sum over an average input
} weight_rounding;

weight_size *measure_weights(const quantizer *q, int index);

// Sets the layer's fixed weights, which fit its weight_bits. A model's own integers are kept.
void round_weights(const quantizer *q, int index, weight_rounding *channels, bool are_given);
