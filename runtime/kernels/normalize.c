// SOFTMAX, BATCH_NORM, NORMALIZE and LRN.
#include "runtime/kernels/kernel.h"

static bool keeps_shape_along_axis(const rt_call *call, int *axis) {
    const rt_tensor *x = call->inputs[0];
    rt_copy_shape(call->outputs, x);
    return rt_expect_float(call, 0, "the input") &&
           (x->rank == RT_UNKNOWN ||
            rt_check_axis(call, call->node->attributes.axis, x->rank, axis));
}

bool rt_softmax_shape(const rt_call *call) {
    int axis = 0;
    return rt_expect_range(call, "the kind of softmax", call->node->attributes.function, 0,
                           RT_SOFTMAX_HARD) &&
           keeps_shape_along_axis(call, &axis);
}

static void softmax_line(rt_softmax kind, double *values, int64_t length) {
    int64_t best = 0;
    for (int64_t i = 1; i < length; i++)
        if (values[i] > values[best])
            best = i;
    double peak = values[best];
    double sum = 0;
    for (int64_t i = 0; i < length; i++) {
        double power = kind == RT_SOFTMAX_HARD ? i == best : exp(values[i] - peak);
        values[i] = kind == RT_SOFTMAX_LOG ? values[i] - peak : power;
        sum += power;
    }
    double log_sum = log(sum);
    for (int64_t i = 0; i < length; i++)
        values[i] = kind == RT_SOFTMAX_LOG ? values[i] - log_sum : values[i] / sum;
}

bool rt_softmax_kernel(rt_job *job) {
    const rt_tensor *x = job->call->inputs[0];
    rt_lines lines = rt_lines_along(x, job->attributes->axis);
    double *values = rt_scratch(job, lines.length, sizeof(double));
    for (int64_t line = 0; values && line < lines.count; line++) {
        int64_t start = rt_line_start(&lines, line);
        rt_load_reals(x, start, lines.stride, lines.length, values);
        softmax_line((rt_softmax)job->attributes->function, values, lines.length);
        rt_store_reals(job->call->outputs, start, lines.stride, lines.length, values);
    }
    return values != NULL;
}

static bool keeps_shape_with_channels(const rt_call *call) {
    rt_copy_shape(call->outputs, call->inputs[0]);
    return rt_expect_float(call, 0, "the input") &&
           rt_expect_rank(call, 0, "the input", 2, RT_MAX_RANK);
}

bool rt_batch_norm_shape(const rt_call *call) {
    const char *const names[] = {"the scale", "the bias", "the mean", "the variance"};
    if (!keeps_shape_with_channels(call))
        return false;
    int64_t channels = rt_dim(call->inputs[0], 1);
    for (int i = 0; i < 4; i++)
        if (!rt_expect_float(call, i + 1, names[i]) ||
            !rt_expect_shape(call, i + 1, names[i], 1, &channels))
            return false;
    return true;
}

bool rt_batch_norm_kernel(rt_job *job) {
    const rt_tensor *const *inputs = job->call->inputs;
    const rt_tensor *x = inputs[0];
    int64_t size = rt_elements_between(x, 2, x->rank);
    double *values = rt_scratch(job, size, sizeof(double));
    for (int64_t plane = 0; values && plane < x->dims[0] * x->dims[1]; plane++) {
        int64_t channel = plane % x->dims[1];
        double gain = rt_get_real(inputs[1], channel) /
                      sqrt(rt_get_real(inputs[4], channel) + job->attributes->epsilon);
        double bias = rt_get_real(inputs[2], channel);
        double mean = rt_get_real(inputs[3], channel);
        rt_load_reals(x, plane * size, 1, size, values);
        for (int64_t i = 0; i < size; i++)
            values[i] = (values[i] - mean) * gain + bias;
        rt_store_reals(job->call->outputs, plane * size, 1, size, values);
    }
    return values != NULL;
}

bool rt_normalize_shape(const rt_call *call) {
    const rt_tensor *x = call->inputs[0];
    int first = 0;
    if (!keeps_shape_along_axis(call, &first) || !rt_expect_broadcast(call, 1, "the scale", x) ||
        !rt_expect_broadcast(call, 2, "the bias", x))
        return false;
    for (int i = 1; i < call->node->output_count; i++) {
        call->outputs[i].type = RT_FLOAT32;
        rt_copy_shape(&call->outputs[i], x);
        for (int axis = first; axis < x->rank; axis++)
            call->outputs[i].dims[axis] = 1;
    }
    return true;
}

typedef struct {
    double mean, inverse_deviation;
} moments;

static moments moments_of(const rt_job *job, int64_t first, int64_t count) {
    const rt_tensor *x = job->call->inputs[0];
    double sum = 0;
    for (int64_t i = 0; !job->attributes->uncentered && i < count; i++)
        sum += rt_get_real(x, first + i);
    double mean = sum / (double)rt_max(count, 1);
    double squares = 0;
    for (int64_t i = 0; i < count; i++) {
        double deviation = rt_get_real(x, first + i) - mean;
        squares += deviation * deviation;
    }
    return (moments){mean, 1 / sqrt(squares / (double)rt_max(count, 1) + job->attributes->epsilon)};
}

bool rt_normalize_kernel(rt_job *job) {
    const rt_call *call = job->call;
    const rt_tensor *x = call->inputs[0];
    const rt_tensor *scale = rt_input(call, 1);
    const rt_tensor *bias = rt_input(call, 2);
    rt_tensor groups = *x;
    for (int axis = rt_axis(job->attributes->axis, x->rank); axis < x->rank; axis++)
        groups.dims[axis] = 1;
    int64_t group_count = rt_elements(&groups);
    int64_t size = rt_elements(x) / group_count;
    moments *table = rt_scratch(job, group_count, sizeof *table);
    if (!table)
        return false;
    for (int64_t group = 0; group < group_count; group++) {
        table[group] = moments_of(job, group * size, size);
        for (int i = 1; i < call->node->output_count; i++)
            rt_set_real(&call->outputs[i], group,
                        i == 1 ? table[group].mean : table[group].inverse_deviation);
    }
    rt_walk walk;
    for (rt_walk_broadcast(&walk, x, &groups, scale, bias); walk.length; rt_walk_next(&walk)) {
        for (int64_t i = 0; i < walk.length; i++) {
            const moments *own = &table[rt_walk_at(&walk, 0, i)];
            double value = (rt_get_real(x, walk.position + i) - own->mean) * own->inverse_deviation;
            value *= scale ? rt_get_real(scale, rt_walk_at(&walk, 1, i)) : 1;
            value += bias ? rt_get_real(bias, rt_walk_at(&walk, 2, i)) : 0;
            rt_set_real(call->outputs, walk.position + i, value);
        }
    }
    return true;
}

bool rt_lrn_shape(const rt_call *call) {
    return keeps_shape_with_channels(call) &&
           rt_expect_range(call, "size", call->node->attributes.block_size, 1, RT_MAX_ELEMENTS);
}

bool rt_lrn_kernel(rt_job *job) {
    const rt_attributes *attributes = job->attributes;
    const rt_tensor *x = job->call->inputs[0];
    int64_t size = attributes->block_size;
    rt_lines lines = rt_lines_along(x, 1);
    double *values = rt_scratch(job, lines.length, sizeof(double));
    for (int64_t line = 0; values && line < lines.count; line++) {
        int64_t start = rt_line_start(&lines, line);
        rt_load_reals(x, start, lines.stride, lines.length, values);
        for (int64_t channel = 0; channel < lines.length; channel++) {
            double squares = 0;
            int64_t last = rt_min(channel + size / 2, lines.length - 1);
            for (int64_t i = rt_max(channel - (size - 1) / 2, 0); i <= last; i++)
                squares += values[i] * values[i];
            double base = attributes->epsilon + attributes->alpha * squares / (double)size;
            rt_set_real(job->call->outputs, start + channel * lines.stride,
                        values[channel] / pow(base, attributes->beta));
        }
    }
    return values != NULL;
}
