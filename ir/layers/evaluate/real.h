// One layer, evaluated in real numbers.
//
// `buffers` is indexed by buffer number, and holds the constant buffers too.
#pragma once

#include "ir/layers/interval.h"
#include "ir/layers/layer.h"

// What a layer's output does not show of the values on the way to it.
typedef struct {
    double peak;      // the largest magnitude of gain * sum + bias; infinite if one was NaN
    interval clamped; // after the clamp, and so the input of the function
} layer_extent;

layer_extent evaluate_real_layer(const ir_layer *layer, float *const *buffers);

// The real numbers of one output channel.
typedef struct {
    double gain, bias, slope;
} channel_real;

channel_real layer_channel(const ir_layer *layer, int64_t channel);
