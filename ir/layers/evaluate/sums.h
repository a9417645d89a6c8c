// The first half of a layer: each output position's window, reduced to one sum for each channel.
// The same code gathers stored integers and real numbers.
#pragma once

#include "ir/layers/views.h"

// An output position. Offsets are those of channel 0; `input` is that of row 0 and column 0.
typedef struct {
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

static inline int64_t layer_taps(const ir_layer *layer) {
    return layer->rows.kernel * layer->columns.kernel;
}

// The terms in one sum of a CONV, MATMUL or DEPTHWISE layer.
static inline int64_t layer_depth(const ir_layer *layer) {
    if (layer->kind == LAYER_DEPTHWISE)
        return layer_taps(layer);
    return layer_taps(layer) * (view_channels(&layer->input) / layer->groups);
}

static inline bool layer_has_weights(const ir_layer *layer) {
    return layer->kind == LAYER_CONV || layer->kind == LAYER_DEPTHWISE;
}

static inline int64_t tap_position(const layer_window *window, int64_t output, int64_t tap) {
    return output * window->stride + tap * window->dilation - window->pad;
}

static inline bool layer_reads_padding(const ir_layer *layer) {
    const layer_window *rows = &layer->rows;
    const layer_window *columns = &layer->columns;
    int64_t last_row = tap_position(rows, view_rows(&layer->output) - 1, rows->kernel - 1);
    int64_t last_column =
        tap_position(columns, view_columns(&layer->output) - 1, columns->kernel - 1);
    return layer->kind != LAYER_FILTER &&
           (rows->pad > 0 || columns->pad > 0 || last_row >= view_rows(&layer->input) ||
            last_column >= view_columns(&layer->input));
}
