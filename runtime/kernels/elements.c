// Working memory, and ways through a tensor's elements, that kernels share.
#include "runtime/kernels/kernel.h"

void *rt_scratch(rt_job *job, int64_t count, size_t item_bytes) {
    int64_t bytes = rt_min(rt_dim_product(count, (int64_t)item_bytes), INT64_MAX - RT_ALIGNMENT);
    void **link = rt_allocate(job->context, bytes + RT_ALIGNMENT, 1, job->call->error);
    if (!link)
        return NULL;
    *link = job->scratch;
    job->scratch = link;
    return (char *)link + RT_ALIGNMENT;
}

float *rt_float_room(rt_job *job, const rt_tensor *output) {
    if (output->type == RT_FLOAT32 && output->data)
        return output->data;
    return rt_scratch(job, rt_elements(output), sizeof(float));
}

static rt_tensor as_floats(const rt_tensor *tensor, float *values) {
    rt_tensor floats = *tensor;
    floats.type = RT_FLOAT32;
    floats.data = values;
    return floats;
}

const float *rt_floats(rt_job *job, const rt_tensor *tensor) {
    rt_tensor floats = as_floats(tensor, rt_float_room(job, tensor));
    if (floats.data && floats.data != tensor->data)
        rt_convert(tensor, &floats);
    return floats.data;
}

void rt_store_floats(const rt_tensor *output, float *values) {
    rt_tensor floats = as_floats(output, values);
    if (values != output->data)
        rt_convert(&floats, output);
}

// Inlined with a constant size, so that each memcpy becomes one move.
static inline void copy_strided(char *to, const char *from, int64_t stride, int64_t count,
                                int64_t bytes) {
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * bytes, from + i * stride * bytes, (size_t)bytes);
}

void rt_copy_elements(const rt_tensor *to, int64_t to_index, const rt_tensor *from,
                      int64_t from_index, int64_t from_step, int64_t count) {
    if (count == 0)
        return;
    int64_t bytes = (int64_t)rt_type_bytes(to->type);
    char *target = (char *)to->data + to_index * bytes;
    const char *source = (const char *)from->data + from_index * bytes;
    if (from_step == 1)
        memcpy(target, source, (size_t)(count * bytes));
    else if (bytes == 4)
        copy_strided(target, source, from_step, count, 4);
    else
        copy_strided(target, source, from_step, count, bytes);
}

void rt_load_reals(const rt_tensor *tensor, int64_t index, int64_t stride, int64_t count,
                   double *values) {
    const float *floats = tensor->type == RT_FLOAT32 ? tensor->data : NULL;
    for (int64_t i = 0; i < count; i++, index += stride)
        values[i] = floats ? floats[index] : rt_get_real(tensor, index);
}

void rt_store_reals(const rt_tensor *tensor, int64_t index, int64_t stride, int64_t count,
                    const double *values) {
    float *floats = tensor->type == RT_FLOAT32 ? tensor->data : NULL;
    for (int64_t i = 0; i < count; i++, index += stride) {
        if (floats)
            floats[index] = (float)values[i];
        else
            rt_set_real(tensor, index, values[i]);
    }
}

uint64_t rt_order_key(const rt_tensor *tensor, int64_t index) {
    const uint64_t sign = UINT64_C(1) << 63;
    if (!rt_type_is_float(tensor->type))
        return (uint64_t)rt_get_integer(tensor, index) ^ (tensor->type == RT_UINT64 ? 0 : sign);
    double value = rt_get_real(tensor, index) + 0.0; // the sum makes -0 into 0
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return isnan(value) ? UINT64_MAX : bits & sign ? ~bits : bits | sign;
}

rt_lines rt_lines_along(const rt_tensor *tensor, int64_t axis) {
    int along = rt_axis(axis, tensor->rank);
    int64_t stride = rt_elements_between(tensor, along + 1, tensor->rank);
    return (rt_lines){.count = rt_elements_between(tensor, 0, along) * stride,
                      .length = tensor->dims[along],
                      .stride = stride};
}

rt_view rt_dense_view(const rt_tensor *tensor) {
    rt_view view = {.rank = tensor->rank};
    int64_t stride = 1;
    for (int axis = tensor->rank - 1; axis >= 0; axis--) {
        view.dims[axis] = tensor->dims[axis];
        view.strides[axis] = stride;
        stride *= tensor->dims[axis];
    }
    return view;
}

rt_view rt_broadcast_view(const rt_tensor *tensor, const rt_tensor *target) {
    rt_view dense = rt_dense_view(tensor);
    rt_view view = {.rank = target->rank};
    for (int axis = 0; axis < target->rank; axis++) {
        int own = axis - (target->rank - tensor->rank);
        view.dims[axis] = target->dims[axis];
        view.strides[axis] = own >= 0 && dense.dims[own] != 1 ? dense.strides[own] : 0;
    }
    return view;
}

// The walk's own axes run from the innermost out, and join neighbours where every view allows it.
void rt_walk_start(rt_walk *walk, const rt_view *views, int view_count) {
    *walk = (rt_walk){.dims = {1}};
    for (int axis = views->rank - 1; axis >= 0; axis--) {
        int64_t dim = views->dims[axis];
        if (dim == 0)
            return;
        if (dim == 1)
            continue;
        int last = walk->rank - 1;
        bool joins = last >= 0;
        for (int v = 0; joins && v < view_count; v++)
            joins = views[v].strides[axis] == walk->strides[last][v] * walk->dims[last];
        if (joins) {
            walk->dims[last] *= dim;
            continue;
        }
        for (int v = 0; v < view_count; v++)
            walk->strides[walk->rank][v] = views[v].strides[axis];
        walk->dims[walk->rank++] = dim;
    }
    for (int v = 0; v < view_count; v++) {
        walk->offsets[v] = views[v].offset;
        walk->steps[v] = walk->strides[0][v];
    }
    walk->length = rt_min(walk->dims[0], RT_RUN_LENGTH);
}

void rt_walk_next(rt_walk *walk) {
    int64_t advance = walk->length;
    walk->position += advance;
    walk->length = 0;
    for (int axis = 0; axis < walk->rank; axis++, advance = 1) {
        bool wraps = walk->index[axis] + advance == walk->dims[axis];
        int64_t move = wraps ? -walk->index[axis] : advance;
        walk->index[axis] += move;
        for (int v = 0; v < RT_WALK_VIEWS; v++)
            walk->offsets[v] += move * walk->strides[axis][v];
        if (!wraps) {
            walk->length = rt_min(walk->dims[0] - walk->index[0], RT_RUN_LENGTH);
            return;
        }
    }
}

void rt_walk_broadcast(rt_walk *walk, const rt_tensor *target, const rt_tensor *a,
                       const rt_tensor *b, const rt_tensor *c) {
    const rt_tensor scalar = {0};
    const rt_view views[] = {rt_broadcast_view(a ? a : &scalar, target),
                             rt_broadcast_view(b ? b : &scalar, target),
                             rt_broadcast_view(c ? c : &scalar, target)};
    rt_walk_start(walk, views, RT_WALK_VIEWS);
}

void rt_copy_view(const rt_tensor *to, const rt_tensor *from, const rt_view *view) {
    rt_walk walk;
    for (rt_walk_start(&walk, view, 1); walk.length; rt_walk_next(&walk))
        rt_copy_elements(to, walk.position, from, walk.offsets[0], walk.steps[0], walk.length);
}
