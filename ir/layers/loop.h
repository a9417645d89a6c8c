// Loops: layers that take their steps in turn. ir/layers/layer.h defines them.
#pragma once

#include "ir/layers/layer.h"

static inline int64_t loop_steps(const ir_layer *layer) {
    return layer->output.dims[0];
}

// The step that the loop which begins with this layer takes at its turn number `turn`.
static inline int64_t loop_step_at(const ir_layer *first, int64_t turn) {
    return first->loop.runs_backward ? loop_steps(first) - 1 - turn : turn;
}

// One step of a loop's layer, as a layer.
static inline ir_layer layer_at_step(const ir_layer *layer, int64_t step) {
    ir_layer one = *layer;
    const layer_view *views[LAYER_MAX_VIEWS];
    for (int v = layer_views(&one, views); v-- > 0;) {
        layer_view *view = (layer_view *)views[v];
        view->offset += step * view->strides[0];
        view->dims[0] = 1;
    }
    return one;
}
