// CONCAT and PAD.
#include "runtime/kernels/kernel.h"

// Exporters join an empty list of shape 0 to tensors of any shape, and ONNX Runtime allows it. A
// list of unknown length may turn out to be one.
static bool is_placeholder(const rt_call *call, const rt_tensor *part) {
    return part->rank == 1 && part->dims[0] <= 0 && call->outputs->rank > 1;
}

bool rt_concat_shape(const rt_call *call) {
    rt_tensor *y = call->outputs;
    const rt_tensor *model = call->inputs[0];
    for (int i = 1; i < call->node->input_count; i++) {
        if (!rt_expect_same_type(call, 0, i))
            return false;
        if (call->inputs[i]->rank > model->rank)
            model = call->inputs[i];
    }
    int axis = 0;
    rt_copy_shape(y, model);
    if (y->rank == RT_UNKNOWN)
        return true;
    if (!rt_check_axis(call, call->node->attributes.axis, y->rank, &axis))
        return false;

    int64_t total = 0;
    y->dims[axis] = RT_UNKNOWN;
    for (int i = 0; i < call->node->input_count; i++) {
        const rt_tensor *part = call->inputs[i];
        if (is_placeholder(call, part))
            continue;
        if (!rt_shapes_agree(part, y))
            return rt_reject(call,
                             "shapes %s and %s cannot be joined along axis %d: all their other "
                             "dimensions must be equal",
                             RT_SHAPE(model), RT_SHAPE(part), axis);
        for (int other = 0; other < y->rank; other++)
            if (other != axis && y->dims[other] == RT_UNKNOWN)
                y->dims[other] = rt_dim(part, other);
        int64_t size = rt_dim(part, axis);
        total = total == RT_UNKNOWN || size == RT_UNKNOWN ? RT_UNKNOWN : total + size;
    }
    y->dims[axis] = total;
    return true;
}

bool rt_concat_kernel(rt_job *job) {
    const rt_tensor *y = job->call->outputs;
    int64_t rows = rt_elements_between(y, 0, rt_axis(job->attributes->axis, y->rank));
    int64_t row_length = rt_elements(y) / rows;
    int64_t column = 0;
    for (int i = 0; i < job->call->node->input_count; i++) {
        const rt_tensor *part = job->call->inputs[i];
        int64_t length = rt_elements(part) / rows;
        for (int64_t row = 0; row < rows; row++)
            rt_copy_elements(y, row * row_length + column, part, row * length, 1, length);
        column += length;
    }
    return true;
}

bool rt_resolve_pad(const rt_call *call, rt_pad_axis result[RT_MAX_RANK]) {
    const rt_tensor *x = call->inputs[0];
    rt_list pads, axes;
    if (!rt_read_list(call, 1, "pads", &pads) || !rt_read_list(call, 3, "axes", &axes))
        return false;
    if (axes.count == 0)
        axes = rt_first_axes(x->rank);
    if (!rt_check_axes(call, &axes, x->rank, NULL))
        return false;
    if (pads.count != 2 * axes.count)
        return rt_reject(call, "pads has %d values, but %d axes need %d", pads.count, axes.count,
                         2 * axes.count);
    for (int i = 0; i < pads.count; i++)
        if (!rt_expect_range(call, "a pad", pads.values[i], -RT_MAX_ELEMENTS, RT_MAX_ELEMENTS))
            return false;
    for (int axis = 0; axis < x->rank; axis++)
        result[axis] = (rt_pad_axis){.input = x->dims[axis]};
    for (int i = 0; i < axes.count; i++) {
        result[axes.values[i]].begin = pads.values[i];
        result[axes.values[i]].end = pads.values[axes.count + i];
    }
    return true;
}

// Cropping comes first, and padding draws on what is left.
static int64_t kept_size(const rt_pad_axis *axis) {
    return axis->input + rt_min(axis->begin, 0) + rt_min(axis->end, 0);
}

int64_t rt_pad_source(const rt_pad_axis *axis, rt_padding mode, int64_t position) {
    int64_t kept = kept_size(axis);
    int64_t cropped = rt_max(-axis->begin, 0);
    int64_t at = position - rt_max(axis->begin, 0);
    if (at >= 0 && at < kept)
        return cropped + at;
    if (mode == RT_PAD_CONSTANT || kept <= 0)
        return -1;
    if (mode == RT_PAD_EDGE || kept == 1)
        return cropped + rt_clamp(at, 0, kept - 1);
    int64_t period = mode == RT_PAD_WRAP ? kept : 2 * (kept - 1);
    at = (at % period + period) % period;
    return cropped + (at < kept ? at : period - at);
}

bool rt_pad_shape(const rt_call *call) {
    const rt_tensor *x = call->inputs[0];
    const rt_tensor *listed = rt_input(call, 3);
    int64_t mode = call->node->attributes.function;
    rt_pad_axis axes[RT_MAX_RANK] = {0};
    if (!rt_expect_range(call, "the mode", mode, 0, RT_PAD_WRAP) ||
        (rt_optional(call, 2) && !rt_expect_single(call, 2, "the padding value")))
        return false;
    rt_set_rank(call, call->outputs, x->rank);
    if (x->rank == RT_UNKNOWN || !rt_values_are_known(call->inputs[1]) ||
        (listed && !rt_values_are_known(listed)))
        return true;
    if (!rt_resolve_pad(call, axes))
        return false;
    for (int i = 0; i < x->rank; i++) {
        if (axes[i].input == RT_UNKNOWN)
            continue;
        int64_t size = axes[i].input + axes[i].begin + axes[i].end;
        if (size < 0 || (size > 0 && mode != RT_PAD_CONSTANT && kept_size(&axes[i]) <= 0))
            return rt_reject(call, "pads of %lld and %lld leave nothing of axis %d of shape %s",
                             (long long)axes[i].begin, (long long)axes[i].end, i, RT_SHAPE(x));
        call->outputs->dims[i] = size;
    }
    return true;
}

typedef struct {
    const rt_tensor *x, *y;
    rt_tensor value;
    rt_padding mode;
    rt_pad_axis axes[RT_MAX_RANK];
} padding;

// Fills the output's block at `to` from the input's at `from`; both span the axes from `axis` on.
static void pad_block(const padding *pad, int axis, int64_t to, int64_t from) {
    const rt_pad_axis *along = &pad->axes[axis];
    int64_t to_size = rt_elements_between(pad->y, axis + 1, pad->y->rank);
    int64_t from_size = rt_elements_between(pad->x, axis + 1, pad->x->rank);
    for (int64_t position = 0; position < pad->y->dims[axis]; position++) {
        int64_t source = rt_pad_source(along, pad->mode, position);
        if (source < 0) {
            rt_copy_elements(pad->y, to + position * to_size, &pad->value, 0, 0, to_size);
        } else if (axis + 1 < pad->y->rank) {
            pad_block(pad, axis + 1, to + position * to_size, from + source * from_size);
        } else {
            int64_t run = position == rt_max(along->begin, 0) ? kept_size(along) : 1;
            rt_copy_elements(pad->y, to + position, pad->x, from + source, 1, run);
            position += run - 1;
        }
    }
}

bool rt_pad_kernel(rt_job *job) {
    padding pad = {.x = job->call->inputs[0],
                   .y = job->call->outputs,
                   .mode = (rt_padding)job->attributes->function};
    if (pad.x->rank == 0)
        return rt_copy_kernel(job);
    pad.value = (rt_tensor){.type = pad.x->type, .data = rt_scratch(job, 1, sizeof(int64_t))};
    if (!pad.value.data || !rt_resolve_pad(job->call, pad.axes))
        return false;
    rt_set_integer(&pad.value, 0, 0);
    if (rt_optional(job->call, 2))
        rt_convert(rt_optional(job->call, 2), &pad.value);
    pad_block(&pad, 0, 0, 0);
    return true;
}
