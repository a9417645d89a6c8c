// Walks a view as runs along its last axis:
//
//     for (view_run run = view_first_run(view); run.count; view_next_run(&run))
#pragma once

#include "ir/layers/layer.h"

typedef struct {
    int64_t offset, stride, count; // the count is 0 once the walk has ended
    const layer_view *view;
    int64_t index[VIEW_MAX_RANK];
} view_run;

static inline view_run view_first_run(const layer_view *view) {
    view_run run = {.offset = view->offset, .count = view_elements(view), .view = view};
    if (view->rank > 0 && run.count > 0) {
        run.count = view->dims[view->rank - 1];
        run.stride = view->strides[view->rank - 1];
    }
    return run;
}

static inline void view_next_run(view_run *run) {
    const layer_view *view = run->view;
    for (int axis = view->rank - 2; axis >= 0; axis--) {
        run->offset += view->strides[axis];
        if (++run->index[axis] < view->dims[axis])
            return;
        run->offset -= view->strides[axis] * view->dims[axis];
        run->index[axis] = 0;
    }
    run->count = 0;
}

static inline int64_t view_channel_stride(const layer_view *view) {
    return view->strides[view->rank - 1];
}

enum { LAYER_MAX_VIEWS = 4 };

// The output comes first. Yields how many there are.
static inline int layer_views(const ir_layer *layer, const layer_view *views[LAYER_MAX_VIEWS]) {
    int count = 0;
    views[count++] = &layer->output;
    views[count++] = &layer->input;
    if (layer->side_op != SIDE_NONE)
        views[count++] = &layer->side;
    if (layer->kind == LAYER_MATMUL)
        views[count++] = &layer->matrix;
    return count;
}

// The factor on one element of an equalized buffer.
static inline double buffer_boost(const layer_buffer *buffer, int64_t element) {
    return buffer->boosts ? buffer->boosts[element % buffer->boost_count] : 1;
}
