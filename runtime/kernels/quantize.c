// QUANTIZE, DEQUANTIZE and THRESHOLD.
#include "runtime/kernels/kernel.h"

static bool check_scale(const rt_call *call) {
    const rt_attributes *attributes = &call->node->attributes;
    const rt_tensor *x = call->inputs[0];
    const rt_tensor *scale = call->inputs[1];
    const rt_tensor *zero = rt_input(call, 2);
    rt_copy_shape(call->outputs, x);
    if (!rt_expect_float(call, 1, "the scale") ||
        !rt_expect_range(call, "block_size", attributes->block_size, 0, RT_MAX_ELEMENTS))
        return false;
    if (zero && rt_dims_differ(rt_elements(zero), rt_elements(scale)))
        return rt_reject(call, "the zero point must have the scale's shape, %s, not %s",
                         RT_SHAPE(scale), RT_SHAPE(zero));
    if (x->rank == RT_UNKNOWN || !rt_dims_differ(rt_elements(scale), 1))
        return true;

    int axis = 0;
    if (!rt_check_axis(call, attributes->axis, x->rank, &axis))
        return false;
    if (attributes->block_size == 0)
        return rt_expect_shape(call, 1, "the scale", 1, &x->dims[axis]);
    rt_tensor blocks = *x;
    if (x->dims[axis] != RT_UNKNOWN)
        blocks.dims[axis] = rt_divide_up(x->dims[axis], attributes->block_size);
    return rt_expect_shape(call, 1, "the scale", blocks.rank, blocks.dims);
}

bool rt_quantize_shape(const rt_call *call) {
    const rt_tensor *zero = rt_input(call, 2);
    if (!check_scale(call) || !rt_attribute_type(call, RT_UINT8) ||
        !rt_expect_integer(call, 2, "the zero point") ||
        !rt_expect_range(call, "the rounding", call->node->attributes.function, 0,
                         RT_WHOLE_CEILING))
        return false;
    if (zero)
        call->outputs->type = zero->type;
    if (!rt_type_is_integer(call->outputs->type))
        return rt_reject(call, "the result must have an integer type, not %s",
                         rt_type_name(call->outputs->type));
    return true;
}

bool rt_dequantize_shape(const rt_call *call) {
    const bool is_whole = !rt_type_is_float(call->inputs[0]->type);
    return (!is_whole || rt_expect_integer(call, 0, "the input")) && check_scale(call) &&
           rt_attribute_type(call, call->inputs[1]->type);
}

static double make_whole(double x, int64_t rounding) {
    switch (rounding) {
    case RT_WHOLE_ODD:
        return rint(x - 1) + 1;
    case RT_WHOLE_HALF_UP:
        return floor(x + 0.5);
    case RT_WHOLE_HALF_DOWN:
        return ceil(x - 0.5);
    case RT_WHOLE_FLOOR:
        return floor(x);
    case RT_WHOLE_CEILING:
        return ceil(x);
    default:
        return rint(x);
    }
}

typedef double conversion(const rt_attributes *attributes, double x, double scale, double zero);

static double quantize(const rt_attributes *attributes, double x, double scale, double zero) {
    // In float32, so that ties fall as they do in ONNX Runtime.
    double whole = make_whole((float)(x / scale), attributes->function) + zero;
    if (attributes->lowest == attributes->highest)
        return whole;
    return fmin(fmax(whole, (double)attributes->lowest), (double)attributes->highest);
}

static double dequantize(const rt_attributes *attributes, double x, double scale, double zero) {
    (void)attributes;
    return (x - zero) * scale;
}

static bool convert_elements(const rt_job *job, conversion *convert) {
    const rt_tensor *x = job->call->inputs[0];
    const rt_tensor *scale = job->call->inputs[1];
    const rt_tensor *zero = rt_input(job->call, 2);
    int64_t count = rt_elements(x);
    bool single = rt_elements(scale) == 1;
    int64_t block = single ? 0 : job->attributes->block_size;
    rt_lines lines = single ? (rt_lines){.length = 1, .stride = count}
                            : rt_lines_along(x, job->attributes->axis);
    int64_t i = 0;
    for (int64_t row = 0; i < count; row++) {
        int64_t entry = row % lines.length;
        if (block)
            entry = (row / lines.length * rt_divide_up(lines.length, block) + entry / block) *
                    lines.stride;
        for (int64_t inner = 0; inner < lines.stride; inner++, i++, entry += block != 0)
            rt_set_real(job->call->outputs, i,
                        convert(job->attributes, rt_get_real(x, i), rt_get_real(scale, entry),
                                zero ? rt_get_real(zero, entry) : 0));
    }
    return true;
}

bool rt_quantize_kernel(rt_job *job) {
    return convert_elements(job, quantize);
}

bool rt_dequantize_kernel(rt_job *job) {
    return convert_elements(job, dequantize);
}

bool rt_threshold_shape(const rt_call *call) {
    const rt_tensor *x = call->inputs[0];
    rt_copy_shape(call->outputs, x);
    if (!rt_expect_float(call, 0, "the input") || !rt_expect_rank(call, 1, "the thresholds", 2, 2))
        return false;
    const int64_t rows = rt_dim(call->inputs[1], 0);
    int axis = 0;
    if (x->rank == RT_UNKNOWN || !rt_dims_differ(rows, 1))
        return true;
    return rt_check_axis(call, call->node->attributes.axis, x->rank, &axis) &&
           rt_expect_shape(call, 1, "the thresholds", 2, (int64_t[]){x->dims[axis], RT_UNKNOWN});
}

bool rt_threshold_kernel(rt_job *job) {
    const rt_tensor *x = job->call->inputs[0], *thresholds = job->call->inputs[1];
    const int64_t rows = thresholds->dims[0], count = thresholds->dims[1];
    const int64_t stride = rows == 1 ? 1 : rt_lines_along(x, job->attributes->axis).stride;
    const float *all = rt_floats(job, thresholds);
    if (!all && count)
        return false;
    for (int64_t i = 0, elements = rt_elements(x); i < elements; i++) {
        const double value = rt_get_real(x, i);
        const int64_t first = i / stride % rows * count;
        int64_t reached = 0;
        for (int64_t k = 0; k < count; k++)
            reached += value >= all[first + k];
        rt_set_real(job->call->outputs, i,
                    job->attributes->alpha * (double)reached + job->attributes->beta);
    }
    return true;
}
