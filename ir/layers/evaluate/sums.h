// The first half of a layer: each output position's window, reduced to one sum for each channel.
// The same code gathers stored integers and real numbers.
#pragma once

#include "ir/layers/layer.h"

// An output position. Offsets are those of channel 0; `input` is that of row 0 and column 0.
typedef struct {
    int64_t index; // among all the layer's positions
    int64_t row, column;
    int64_t input, output, side, matrix;
} layer_position;

typedef struct {
    const layer_position *positions;
    int64_t position_count;
    int64_t first_channel, channel_count; // at most 256
    const double *sums; // [position][channel]; exact when they are sums of integers
} sum_block;

// Called from several threads at once, and once for each output element.
typedef void sum_consumer(const void *context, const sum_block *block);

// One of `fixed` and `real` is set: it gives the buffers, and says which numbers of the layer
// apply.
typedef struct {
    const ir_layer *layer;
    int16_t *const *fixed;
    float *const *real;
} layer_operands;

void sum_layer(const layer_operands *operands, sum_consumer *consume, const void *context);
