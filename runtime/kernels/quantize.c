// QUANTIZE and DEQUANTIZE.
#include "runtime/kernels/kernel.h"

static bool check_scale(const rt_call *call) {
    const rt_attributes *attributes = &call->node->attributes;
    const rt_tensor *x = call->inputs[0];
    const rt_tensor *scale = call->inputs[1];
    const rt_tensor *zero = rt_input(call, 2);
    rt_copy_shape(call->outputs, x);
    if (!rt_expect_float(call, 1, "the scale") || !rt_expect_integer(call, 2, "the zero point") ||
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
    if (!check_scale(call) || !rt_attribute_type(call, RT_UINT8))
        return false;
    if (zero)
        call->outputs->type = zero->type;
    if (!rt_type_is_integer(call->outputs->type))
        return rt_reject(call, "the result must have an integer type, not %s",
                         rt_type_name(call->outputs->type));
    return true;
}

bool rt_dequantize_shape(const rt_call *call) {
    return rt_expect_integer(call, 0, "the input") && check_scale(call) &&
           rt_attribute_type(call, call->inputs[1]->type);
}

static double quantize(double x, double scale, double zero) {
    float steps =
        rintf((float)(x / scale)); // in float32, so that ties fall as they do in ONNX Runtime
    return steps + zero;
}

static double dequantize(double x, double scale, double zero) {
    return (x - zero) * scale;
}

static bool convert_elements(const rt_job *job,
                             double (*convert)(double x, double scale, double zero)) {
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
                        convert(rt_get_real(x, i), rt_get_real(scale, entry),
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
