#include "ir/lower/views.h"

#include "ir/lower/filters.h"
#include "ir/lower/storage.h"
#include "runtime/kernels/geometry.h"

#include <assert.h>

// A view that reads each input element, perhaps more than once, is the input cut into finer axes
// and then permuted. Those axes are the view's own, by falling stride.
static bool rearrange(layout *place, const rt_view *view) {
    int order[RT_VIEW_MAX_RANK];
    int64_t dims[RT_VIEW_MAX_RANK];
    layout finer[RT_VIEW_MAX_RANK], axes[RT_VIEW_MAX_RANK];
    order_by_strides(view->rank, view->strides, NO_AXIS, order);
    for (int i = 0; i < view->rank; i++)
        dims[i] = view->strides[order[i]] ? view->dims[order[i]] : 1;
    if (!layout_split(place, view->rank, dims, finer))
        return false;
    for (int i = 0; i < view->rank; i++) {
        axes[order[i]] = finer[i];
        if (!view->strides[order[i]])
            layout_append(&axes[order[i]], (layout_part){view->dims[order[i]], 0});
    }
    return layout_join(place, view->rank, axes);
}

// A TILE of many axes has more parts than a layout holds, so it goes one axis at a time.
static void tile_by_axis(lowering *work, layout *place) {
    rt_tensor shape = *shape_of(work, work->node->inputs[0]);
    const rt_tensor *tiled = shape_of(work, work->node->outputs[0]);
    for (int axis = 0; axis < shape.rank; axis++) {
        int64_t *sources = ARENA_NEW(work->pool, int64_t, tiled->dims[axis]);
        for (int64_t i = 0; i < tiled->dims[axis]; i++)
            sources[i] = i % shape.dims[axis];
        select_along(work, place, &shape, axis, sources, tiled->dims[axis], RT_NO_VALUE);
    }
}

void lower_rearrangement(lowering *work) {
    const rt_node *node = work->node;
    const rt_call call = graph_call(work->pool, &work->graph, node);
    rt_view view;
    rt_resolve_view(&call, 0, &view);
    layout place = layout_of(work, node->inputs[0]);
    if (!rearrange(&place, &view)) {
        place = flattened(work, &place);
        if (!rearrange(&place, &view)) {
            assert(node->op == RT_OP_TILE);
            tile_by_axis(work, &place);
        }
    }
    set_layout(work, node->outputs[0], place);
}

static void slice_axis(lowering *work, layout *place, rt_tensor *shape, int axis,
                       const rt_slice_axis *slice) {
    if (slice->count == shape->dims[axis] && slice->stride > 0)
        return;
    int64_t *sources = ARENA_NEW(work->pool, int64_t, slice->count);
    for (int64_t i = 0; i < slice->count; i++)
        sources[i] = slice->start + i * slice->stride;
    select_along(work, place, shape, axis, sources, slice->count, RT_NO_VALUE);
}

void lower_slice(lowering *work) {
    const rt_node *node = work->node;
    const rt_tensor *whole = shape_of(work, node->inputs[0]);
    rt_slice_axis slices[RT_MAX_RANK];
    for (int axis = 0; axis < whole->rank; axis++)
        slices[axis] = (rt_slice_axis){0, 1, whole->dims[axis]};
    if (node->op == RT_OP_SLICE) {
        const rt_call call = graph_call(work->pool, &work->graph, node);
        rt_resolve_slice(&call, slices);
    }
    const int split_axis = axis_from_front(node->attributes.axis, whole->rank);
    for (int i = 0; i < node->output_count; i++) {
        rt_tensor shape = *whole;
        layout place = layout_of(work, node->inputs[0]);
        if (node->op == RT_OP_SPLIT)
            slices[split_axis].count = shape_of(work, node->outputs[i])->dims[split_axis];
        for (int axis = 0; axis < whole->rank; axis++)
            slice_axis(work, &place, &shape, axis, &slices[axis]);
        set_layout(work, node->outputs[i], place);
        slices[split_axis].start += slices[split_axis].count;
    }
}

void lower_concat(lowering *work) {
    const rt_node *node = work->node;
    // If no part has been made in place, the whole follows the order of one that is in a buffer.
    int order[RT_MAX_RANK], model = 0;
    while (model < node->input_count - 1 && layout_of(work, node->inputs[model]).home != IN_BUFFER)
        model++;
    const layout like = layout_of(work, node->inputs[model]);
    layout_order(&like, shape_of(work, node->inputs[model]), NO_AXIS, order);
    for (int64_t i = 0, at = 0; i < node->input_count; i++) {
        const int value = node->inputs[i];
        const rt_tensor *shape = shape_of(work, value);
        const layout part =
            part_of_concat(work, node, at, shape->dims[node->attributes.axis], order);
        at += shape->dims[node->attributes.axis];
        layout place = layout_of(work, value);
        if (layout_equal(&place, &part))
            continue;
        // Only a layer clamps to the range of a quantized model's integers.
        if (place.home == IN_CONSTANT_VALUE ||
            (place.home == IN_HOST_VALUE && work->program->buffers[part.source].given_scale > 0)) {
            int part_order[RT_MAX_RANK];
            layout_order(&part, shape, NO_AXIS, part_order);
            settle(work, work->graph.values[value].name, &place, shape, part_order[shape->rank - 1],
                   false);
        }
        copy_into(work, &place, &part);
    }
}
