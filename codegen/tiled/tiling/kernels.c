#include "codegen/tiled/tiling/kernels.h"

#include "base/numbers.h"

#include <string.h>

// With scaling of its own for each of `channels`, which repeat the layer's, and no weights yet.
static ir_layer *copy_of(arena *pool, const ir_layer *layer, int64_t channels) {
    ir_layer *copy = arena_copy(pool, layer, 1, sizeof *layer);
    copy->fixed.channel_count = channels;
    copy->fixed.channels = ARENA_NEW(pool, channel_scaling, channels);
    for (int64_t c = 0; c < channels; c++)
        copy->fixed.channels[c] = layer->fixed.channels[c % layer->fixed.channel_count];
    return copy;
}

// Yields the first tap that is kept.
static int64_t trim_window(layer_window *window, int64_t inputs, int64_t outputs) {
    int64_t first = 0;
    while (first < window->kernel - 1 && tap_position(window, outputs - 1, first) < 0)
        first++;
    while (first < window->kernel - 1 && tap_position(window, 0, window->kernel - 1) >= inputs)
        window->kernel--;
    window->kernel -= first;
    window->pad -= first * window->dilation;
    return first;
}

const ir_layer *without_idle_taps(arena *pool, const ir_layer *layer) {
    if (!layer_has_weights(layer))
        return layer;
    layer_window rows = layer->rows, columns = layer->columns;
    const int64_t top = trim_window(&rows, view_rows(&layer->input), view_rows(&layer->output));
    const int64_t left =
        trim_window(&columns, view_columns(&layer->input), view_columns(&layer->output));
    if (rows.kernel * columns.kernel == layer_taps(layer))
        return layer;
    const int64_t channels = view_channels(&layer->output);
    const int64_t inputs = layer_depth(layer) / layer_taps(layer);
    ir_layer *trimmed = copy_of(pool, layer, channels);
    trimmed->rows = rows;
    trimmed->columns = columns;
    int16_t *kept = ARENA_NEW(pool, int16_t, channels * layer_depth(trimmed));
    trimmed->fixed.weights = kept;
    for (int64_t i = 0; i < channels * layer_depth(layer); i++) {
        const int64_t tap = i / inputs % layer_taps(layer);
        const int64_t y = tap / layer->columns.kernel - top, x = tap % layer->columns.kernel - left;
        if (y >= 0 && y < rows.kernel && x >= 0 && x < columns.kernel)
            *kept++ = layer->fixed.weights[i];
        else
            trimmed->fixed.channels[i / layer_depth(layer)].bias +=
                (int64_t)layer->fixed.weights[i] * layer->fixed.pad_value;
    }
    return trimmed;
}

static bool has_dense_rows(const layer_view *view) {
    return (view_channels(view) == 1 || view_channel_stride(view) == 1) &&
           view->strides[view->rank - 2] == view_channels(view);
}

bool is_worth_folding(const ir_layer *layer, const core_config *core, int64_t pixels) {
    enum { MOST_BLOCKS = 3 };
    const int64_t channels = view_channels(&layer->output);
    return layer_has_weights(layer) && layer_mixes_channels(layer) && layer->groups == 1 &&
           layer->columns.dilation == 1 && view_columns(&layer->output) % pixels == 0 &&
           channels * pixels / 2 % core->output_lanes != 0 &&
           channels * pixels <= MOST_BLOCKS * (int64_t)core->output_lanes &&
           has_dense_rows(&layer->output) &&
           (layer->side_op == SIDE_NONE || has_dense_rows(&layer->side));
}

static void fold_view(layer_view *view, int64_t pixels) {
    view->dims[view->rank - 2] /= pixels;
    view->strides[view->rank - 2] *= pixels;
    view->dims[view->rank - 1] *= pixels;
    view->strides[view->rank - 1] = 1;
}

const ir_layer *with_pixels_folded(arena *pool, const ir_layer *layer, int64_t pixels) {
    const int64_t channels = view_channels(&layer->output), inputs = view_channels(&layer->input);
    const int64_t rows = layer->rows.kernel, run = layer->columns.kernel * inputs;
    ir_layer *folded = copy_of(pool, layer, pixels * channels);
    folded->columns.kernel += (pixels - 1) * layer->columns.stride;
    folded->columns.stride *= pixels;
    fold_view(&folded->output, pixels);
    if (layer->side_op != SIDE_NONE)
        fold_view(&folded->side, pixels);
    int16_t *weights = ARENA_NEW(pool, int16_t, pixels * channels * layer_depth(folded));
    folded->fixed.weights = weights;
    for (int64_t pixel = 0; pixel < pixels; pixel++)
        for (int64_t row = 0; row < channels * rows;
             row++, weights += folded->columns.kernel * inputs)
            memcpy(weights + pixel * layer->columns.stride * inputs,
                   layer->fixed.weights + row * run, (size_t)run * sizeof *weights);
    return folded;
}
