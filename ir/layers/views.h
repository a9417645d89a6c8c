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

// One past the last element that the view reaches.
static inline int64_t view_end(const layer_view *view) {
    int64_t end = view->offset + 1;
    for (int axis = 0; axis < view->rank; axis++)
        end += (view->dims[axis] - 1) * view->strides[axis];
    return end;
}

static inline bool views_may_overlap(const layer_view *a, const layer_view *b) {
    return a->buffer == b->buffer && a->offset < view_end(b) && b->offset < view_end(a);
}

static inline bool layer_may_read(const ir_layer *layer, const layer_view *part) {
    const layer_view *views[LAYER_MAX_VIEWS];
    for (int v = layer_views(layer, views); v-- > 1;)
        if (views_may_overlap(views[v], part))
            return true;
    return false;
}
