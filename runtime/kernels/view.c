// Operators whose outputs are strided walks over their input.
#include "runtime/kernels/kernel.h"

static bool read_permutation(const rt_call *call, rt_list *order) {
    const rt_tensor *x = call->inputs[0];
    int given = call->node->attributes.axes.count;
    if (given != 0 && given != x->rank)
        return rt_reject(call, "the permutation has %d axes, but the input has shape %s", given,
                         RT_SHAPE(x));
    if (!rt_attribute_axes(call, x->rank, order))
        return false;
    for (int axis = 0; given == 0 && axis < x->rank; axis++)
        order->values[axis] = x->rank - 1 - axis;
    return true;
}

bool rt_transpose_shape(const rt_call *call) {
    const rt_tensor *x = call->inputs[0];
    int given = call->node->attributes.axes.count;
    rt_list order;
    if (x->rank == RT_UNKNOWN)
        return given == 0 || rt_set_rank(call, call->outputs, given);
    if (!read_permutation(call, &order))
        return false;
    call->outputs->rank = x->rank;
    for (int axis = 0; axis < x->rank; axis++)
        call->outputs->dims[axis] = x->dims[order.values[axis]];
    return true;
}

static rt_view permute(const rt_view *view, const int64_t *order) {
    rt_view result = *view;
    for (int axis = 0; axis < view->rank; axis++) {
        result.dims[axis] = view->dims[order[axis]];
        result.strides[axis] = view->strides[order[axis]];
    }
    return result;
}

static rt_slice_axis slice_axis(int64_t dim, int64_t start, int64_t end, int64_t step) {
    step = rt_clamp(step, -RT_MAX_ELEMENTS, RT_MAX_ELEMENTS);
    // Exporters write the largest integer for "to the end", whichever way the slice runs.
    if (step < 0 && (end == INT64_MAX || end == INT32_MAX))
        end = INT64_MIN;
    start += start < 0 ? dim : 0;
    end += end < 0 ? dim : 0;
    start = rt_clamp(start, 0, step > 0 ? dim : dim - 1);
    end = step > 0 ? rt_clamp(end, 0, dim) : rt_clamp(end, -1, dim - 1);
    int64_t count = rt_divide_up(step > 0 ? end - start : start - end, rt_max(step, -step));
    if (count <= 0)
        return (rt_slice_axis){.stride = 1};
    return (rt_slice_axis){.start = start, .stride = count > 1 ? step : 1, .count = count};
}

// Counts are RT_UNKNOWN where they depend on something unknown.
bool rt_resolve_slice(const rt_call *call, rt_slice_axis result[RT_MAX_RANK]) {
    const rt_tensor *x = call->inputs[0];
    rt_list starts, ends, axes, steps;
    if (!rt_read_list(call, 1, "starts", &starts) || !rt_read_list(call, 2, "ends", &ends) ||
        !rt_read_list(call, 3, "axes", &axes) || !rt_read_list(call, 4, "steps", &steps))
        return false;
    if (axes.count == 0)
        axes = starts.count == RT_UNKNOWN ? starts : rt_first_axes(starts.count);
    if (rt_dims_differ(starts.count, axes.count) || rt_dims_differ(ends.count, axes.count) ||
        (steps.count != 0 && rt_dims_differ(steps.count, axes.count)))
        return rt_reject(call, "starts, ends, axes and steps must have one length");
    for (int axis = 0; axis < x->rank; axis++)
        result[axis] =
            (rt_slice_axis){.stride = 1, .count = axes.known ? x->dims[axis] : RT_UNKNOWN};
    if (!axes.known)
        return true;
    if (!rt_check_axes(call, &axes, x->rank, NULL))
        return false;
    for (int i = 0; i < axes.count; i++) {
        int64_t axis = axes.values[i];
        int64_t step = steps.known && steps.count ? steps.values[i] : 1;
        if (step == 0)
            return rt_reject(call, "a step must not be 0");
        if (starts.known && ends.known && steps.known && x->dims[axis] != RT_UNKNOWN)
            result[axis] = slice_axis(x->dims[axis], starts.values[i], ends.values[i], step);
        else
            result[axis].count = RT_UNKNOWN;
    }
    return true;
}

bool rt_slice_shape(const rt_call *call) {
    rt_tensor *y = call->outputs;
    rt_slice_axis axes[RT_MAX_RANK] = {0};
    y->rank = call->inputs[0]->rank;
    if (y->rank != RT_UNKNOWN && !rt_resolve_slice(call, axes))
        return false;
    for (int axis = 0; axis < y->rank; axis++)
        y->dims[axis] = axes[axis].count;
    return true;
}

static int64_t part_size(const rt_call *call, int64_t dim, int part) {
    const rt_tensor *sizes = rt_optional(call, 1);
    if (sizes)
        return rt_values_are_known(sizes) ? rt_get_integer(sizes, part) : RT_UNKNOWN;
    int64_t each = rt_divide_up(dim, call->node->output_count);
    return dim == RT_UNKNOWN ? RT_UNKNOWN : rt_clamp(dim - part * each, 0, each);
}

bool rt_split_shape(const rt_call *call) {
    const rt_tensor *x = call->inputs[0];
    const rt_tensor *sizes = rt_optional(call, 1);
    int64_t parts = call->node->output_count;
    int axis = 0;
    if (sizes && rt_shape_is_known(sizes) &&
        (!rt_expect_integer(call, 1, "the sizes") ||
         !rt_expect_shape(call, 1, "the sizes, one for each output,", 1, &parts)))
        return false;
    if (x->rank == RT_UNKNOWN)
        return true;
    if (!rt_check_axis(call, call->node->attributes.axis, x->rank, &axis))
        return false;
    bool listed = sizes && rt_values_are_known(sizes);
    int64_t total = 0;
    for (int part = 0; part < parts; part++) {
        int64_t size = part_size(call, x->dims[axis], part);
        if (listed && !rt_expect_range(call, "a part's size", size, 0, RT_MAX_ELEMENTS))
            return false;
        rt_copy_shape(&call->outputs[part], x);
        call->outputs[part].dims[axis] = size;
        total += size;
    }
    if (listed && rt_dims_differ(total, x->dims[axis]))
        return rt_reject(call, "the parts add up to %lld, but axis %d of shape %s has size %lld",
                         (long long)total, axis, RT_SHAPE(x), (long long)x->dims[axis]);
    return true;
}

static bool expanded_shape(const rt_call *call, rt_tensor *y) {
    rt_list shape;
    rt_tensor wanted = {0};
    if (!rt_read_list(call, 1, "the shape", &shape) || !rt_set_rank(call, &wanted, shape.count))
        return false;
    for (int axis = 0; shape.known && axis < shape.count; axis++) {
        if (shape.values[axis] == RT_UNKNOWN_ELEMENT)
            continue;
        if (!rt_expect_range(call, "a dimension", shape.values[axis], 0, RT_MAX_ELEMENTS))
            return false;
        wanted.dims[axis] = shape.values[axis];
    }
    rt_copy_shape(y, call->inputs[0]);
    return rt_broadcast(y, &wanted) ||
           rt_reject(call, "shape %s cannot be expanded to %s", RT_SHAPE(y), RT_SHAPE(&wanted));
}

bool rt_expand_shape(const rt_call *call) {
    return expanded_shape(call, call->outputs);
}

bool rt_tile_shape(const rt_call *call) {
    const rt_tensor *x = call->inputs[0];
    rt_list repeats;
    if (!rt_read_list(call, 1, "repeats", &repeats))
        return false;
    if (rt_dims_differ(repeats.count, x->rank))
        return rt_reject(call, "there are %d repeats, but the input has shape %s", repeats.count,
                         RT_SHAPE(x));
    rt_set_rank(call, call->outputs, x->rank);
    for (int axis = 0; repeats.known && axis < x->rank; axis++) {
        if (!rt_expect_range(call, "a repeat", repeats.values[axis], 0, RT_MAX_ELEMENTS))
            return false;
        call->outputs->dims[axis] = rt_dim_product(x->dims[axis], repeats.values[axis]);
    }
    return true;
}

// Each of the last three axes is either multiplied or divided.
static bool move_blocks(const rt_call *call, bool to_space) {
    const rt_tensor *x = call->inputs[0];
    int64_t block = call->node->attributes.block_size;
    if (!rt_expect_rank(call, 0, "the input", 4, 4) ||
        !rt_expect_range(call, "blocksize", block, 1, 1 << 10))
        return false;
    rt_set_rank(call, call->outputs, 4);
    call->outputs->dims[0] = rt_dim(x, 0);
    for (int axis = 1; axis < 4; axis++) {
        int64_t dim = rt_dim(x, axis);
        int64_t factor = axis == 1 ? block * block : block;
        bool divides = (axis == 1) == to_space;
        if (dim == RT_UNKNOWN)
            continue;
        if (divides && dim % factor != 0)
            return rt_reject(call,
                             "with blocksize %lld, axis %d of shape %s must be a multiple of %lld",
                             (long long)block, axis, RT_SHAPE(x), (long long)factor);
        call->outputs->dims[axis] = divides ? dim / factor : dim * factor;
    }
    return true;
}

bool rt_depth_to_space_shape(const rt_call *call) {
    return move_blocks(call, true);
}

bool rt_space_to_depth_shape(const rt_call *call) {
    return move_blocks(call, false);
}

static rt_view block_view(const rt_call *call) {
    const int64_t *dims = call->inputs[0]->dims;
    int64_t block = call->node->attributes.block_size;
    int64_t depth = dims[1] / (block * block);
    const struct {
        rt_tensor split;
        int64_t order[6];
    } forms[] = {
        {{.rank = 6, .dims = {dims[0], block, block, depth, dims[2], dims[3]}}, {0, 3, 4, 1, 5, 2}},
        {{.rank = 6, .dims = {dims[0], depth, block, block, dims[2], dims[3]}}, {0, 1, 4, 2, 5, 3}},
        {{.rank = 6, .dims = {dims[0], dims[1], dims[2] / block, block, dims[3] / block, block}},
         {0, 3, 5, 1, 2, 4}},
    };
    int form = call->node->op == RT_OP_SPACE_TO_DEPTH ? 2 : call->node->attributes.column_major;
    rt_view dense = rt_dense_view(&forms[form].split);
    return permute(&dense, forms[form].order);
}

static bool apply_slice(const rt_call *call, rt_view *view) {
    rt_slice_axis axes[RT_MAX_RANK] = {0};
    if (!rt_resolve_slice(call, axes))
        return false;
    for (int axis = 0; axis < view->rank; axis++) {
        view->offset += axes[axis].start * view->strides[axis];
        view->strides[axis] *= axes[axis].stride;
        view->dims[axis] = axes[axis].count;
    }
    return true;
}

static void apply_split(const rt_call *call, int output, rt_view *view) {
    int axis = rt_axis(call->node->attributes.axis, view->rank);
    for (int part = 0; part < output; part++)
        view->offset += part_size(call, view->dims[axis], part) * view->strides[axis];
    view->dims[axis] = part_size(call, view->dims[axis], output);
}

static void apply_tile(const rt_call *call, rt_view *view) {
    for (int axis = view->rank - 1; axis >= 0; axis--) {
        view->dims[2 * axis + 1] = view->dims[axis];
        view->strides[2 * axis + 1] = view->strides[axis];
        view->dims[2 * axis] = rt_get_integer(call->inputs[1], axis);
        view->strides[2 * axis] = 0;
    }
    view->rank *= 2;
}

bool rt_resolve_view(const rt_call *call, int output, rt_view *view) {
    rt_list order;
    rt_tensor expanded;
    *view = rt_dense_view(call->inputs[0]);
    switch (call->node->op) {
    case RT_OP_TRANSPOSE:
        if (!read_permutation(call, &order))
            return false;
        *view = permute(view, order.values);
        return true;
    case RT_OP_SLICE:
        return apply_slice(call, view);
    case RT_OP_SPLIT:
        apply_split(call, output, view);
        return true;
    case RT_OP_EXPAND:
        if (!expanded_shape(call, &expanded))
            return false;
        *view = rt_broadcast_view(call->inputs[0], &expanded);
        return true;
    case RT_OP_TILE:
        apply_tile(call, view);
        return true;
    default:
        *view = block_view(call);
        return true;
    }
}

bool rt_view_kernel(rt_job *job) {
    const rt_call *call = job->call;
    rt_view view;
    if (!rt_resolve_view(call, 0, &view))
        return false;
    rt_copy_view(call->outputs, call->inputs[0], &view);
    // Each further part of a SPLIT begins where the one before it ends.
    for (int part = 1; part < call->node->output_count; part++) {
        int axis = rt_axis(job->attributes->axis, view.rank);
        view.offset += view.dims[axis] * view.strides[axis];
        view.dims[axis] = call->outputs[part].dims[axis];
        rt_copy_view(&call->outputs[part], call->inputs[0], &view);
    }
    return true;
}
