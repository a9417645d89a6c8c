#include "ir/lower/filters.h"

#include "ir/lower/draft.h"
#include "ir/lower/fuse.h"
#include "ir/lower/storage.h"
#include "runtime/kernels/geometry.h"

static bool mixes_rows(const filter_row *rows, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        if (rows[i].taps > 1 || rows[i].first_weight != 1)
            return true;
    return false;
}

// A node's last filter passes the `value` that it makes, so that more can be fused into it.
static void filter_along(lowering *work, layout *place, rt_tensor *shape, int axis,
                         filter_row *rows, int64_t count, int value) {
    const int output = work->node->outputs[0];
    const char *name = work->graph.values[output].name;
    const int wanted =
        shape->rank == shape_of(work, output)->rank ? work->values[output].wanted_inner : NO_AXIS;
    const operand input = settle(work, name, place, shape, wanted, false);
    const rt_tensor input_shape = *shape;
    shape->dims[axis] = count;
    draft next = draft_begin(work, LAYER_FILTER, &input, &input_shape, shape, axis, NO_AXIS);
    next.layer.filter = rows;
    if (value != RT_NO_VALUE && rt_same_shape(shape, shape_of(work, value))) {
        draft_finish(work, &next);
        place->home = NOWHERE;
        return;
    }
    // Mixed rows lie between the input's integers, so they cannot keep a scale that it was given.
    *place = new_buffer(work, arena_format(work->pool, "%s (step)", name), shape, next.order,
                        mixes_rows(rows, count) ? NULL : place);
    add_layer(work, draft_to_layer(&next, place));
}

// How many times each input is repeated, if that is all that happens; else 0.
static int64_t repeats_of(const int64_t *sources, int64_t count, int64_t inputs) {
    for (int64_t i = 0; i < count; i++)
        if (count % inputs || sources[i] != i / (count / inputs))
            return 0;
    return count / inputs;
}

static bool is_evenly_spaced(const int64_t *sources, int64_t count) {
    for (int64_t i = 1; i < count; i++)
        if (sources[i] <= sources[i - 1] || sources[i] - sources[i - 1] != sources[1] - sources[0])
            return false;
    return true;
}

static bool select_by_view(layout *place, const rt_tensor *shape, int axis, const int64_t *sources,
                           int64_t count) {
    const int64_t repeats = repeats_of(sources, count, shape->dims[axis]);
    layout axes[RT_MAX_RANK];
    if (repeats == 1)
        return true;
    if (repeats)
        return layout_split(place, shape->rank, shape->dims, axes) &&
               layout_append(&axes[axis], (layout_part){repeats, 0}) &&
               layout_join(place, shape->rank, axes);
    return is_evenly_spaced(sources, count) &&
           layout_slice(place, shape, axis, sources[0], count > 1 ? sources[1] - sources[0] : 1,
                        count);
}

void select_along(lowering *work, layout *place, rt_tensor *shape, int axis, const int64_t *sources,
                  int64_t count, int value) {
    bool viewed = select_by_view(place, shape, axis, sources, count);
    if (!viewed && is_evenly_spaced(sources, count)) {
        settle(work, work->graph.values[work->node->inputs[0]].name, place, shape, NO_AXIS, false);
        viewed = select_by_view(place, shape, axis, sources, count);
    }
    if (viewed) {
        shape->dims[axis] = count;
        return;
    }
    filter_row *rows = ARENA_NEW(work->pool, filter_row, count);
    for (int64_t i = 0; i < count; i++)
        rows[i] = (filter_row){.start = sources[i], .taps = 1, .first_weight = 1};
    filter_along(work, place, shape, axis, rows, count, value);
}

// Unless the last filter has already placed the node's result, or what it fused.
static void place_result(lowering *work, const layout *place) {
    if (place->home != NOWHERE)
        set_layout(work, work->node->outputs[0], *place);
}

void lower_gather(lowering *work) {
    const rt_node *node = work->node;
    rt_tensor shape = *shape_of(work, node->inputs[0]);
    const rt_tensor *indices = shape_of(work, node->inputs[1]);
    const int axis = axis_from_front(node->attributes.axis, shape.rank);
    const int64_t count = rt_elements(indices);
    int64_t *sources = ARENA_NEW(work->pool, int64_t, count);
    for (int64_t i = 0; i < count; i++)
        sources[i] = (rt_get_integer(indices, i) + shape.dims[axis]) % shape.dims[axis];
    layout place = layout_of(work, node->inputs[0]);
    select_along(work, &place, &shape, axis, sources, count, node->outputs[0]);
    place_result(work, &place);
}

void lower_pad(lowering *work) {
    const rt_node *node = work->node;
    const rt_call call = graph_call(work->pool, &work->graph, node);
    rt_pad_axis pads[RT_MAX_RANK];
    rt_resolve_pad(&call, pads);
    rt_tensor shape = *call.inputs[0];
    layout place = layout_of(work, node->inputs[0]);
    int first = 0;
    while (first < shape.rank && !pads[first].begin && !pads[first].end)
        first++;
    for (int axis = shape.rank - 1; axis >= first; axis--) {
        const int64_t count = shape_of(work, node->outputs[0])->dims[axis];
        int64_t *sources = ARENA_NEW(work->pool, int64_t, count);
        for (int64_t i = 0; i < count; i++)
            sources[i] = rt_pad_source(&pads[axis], (rt_padding)node->attributes.function, i);
        select_along(work, &place, &shape, axis, sources, count,
                     axis == first ? node->outputs[0] : RT_NO_VALUE);
    }
    place_result(work, &place);
}

static void resize_along(lowering *work, layout *place, rt_tensor *shape, int axis,
                         const rt_resize_axis *resize, int value) {
    filter_row *rows = ARENA_NEW(work->pool, filter_row, resize->output);
    int64_t *sources = ARENA_NEW(work->pool, int64_t, resize->output);
    for (int64_t i = 0; i < resize->output; i++) {
        double weights[2] = {0};
        const int64_t taps =
            rt_resize_taps(&work->node->attributes, resize, i, &sources[i], weights);
        rows[i] = (filter_row){.start = sources[i],
                               .taps = weights[1] == 0 ? 1 : taps,
                               .first_weight = weights[0],
                               .other_weight = weights[1]};
    }
    if (mixes_rows(rows, resize->output))
        filter_along(work, place, shape, axis, rows, resize->output, value);
    else
        select_along(work, place, shape, axis, sources, resize->output, value);
}

// Inner axes go first: they take a descriptor for each output position, so they should see few
// rows.
void lower_resize(lowering *work) {
    const rt_node *node = work->node;
    const rt_call call = graph_call(work->pool, &work->graph, node);
    rt_resize_axis axes[RT_MAX_RANK];
    rt_resolve_resize(&call, axes);
    rt_tensor shape = *call.inputs[0];
    const int output = node->outputs[0];
    operand_of(work, node->inputs[0], &shape, work->values[output].wanted_inner, false);
    layout place = layout_of(work, node->inputs[0]);
    int first = 0;
    while (first < shape.rank && axes[first].unchanged)
        first++;
    for (int axis = shape.rank - 1; axis >= first; axis--)
        if (!axes[axis].unchanged)
            resize_along(work, &place, &shape, axis, &axes[axis],
                         axis == first ? output : RT_NO_VALUE);
    // Repeats make a view that no layer could read, so they are written out here.
    int64_t strides[RT_MAX_RANK];
    if (place.home != NOWHERE && !layout_strides(&place, shape.rank, shape.dims, strides)) {
        int order[RT_MAX_RANK];
        layout_order(&place, &shape, NO_AXIS, order);
        const layout repeated = place;
        place = destination_of(work, output, order);
        copy_into(work, &repeated, &place);
    }
    place_result(work, &place);
}
