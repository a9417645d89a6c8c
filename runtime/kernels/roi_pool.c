// ROI_POOL. Bins are found in float32, as ONNX Runtime finds them.
#include "runtime/kernels/kernel.h"

enum { MOST_BINS = 1 << 16, REGION_NUMBERS = 5 };

bool rt_roi_pool_shape(const rt_call *call) {
    const rt_integers bins = call->node->attributes.output_shape;
    const rt_tensor *x = call->inputs[0];
    if (!rt_expect_float(call, 0, "the input") || !rt_expect_rank(call, 0, "the input", 4, 4) ||
        !rt_expect_float(call, 1, "the regions") ||
        !rt_expect_shape(call, 1, "the regions", 2, (int64_t[]){RT_UNKNOWN, REGION_NUMBERS}) ||
        !rt_expect_range(call, "the length of pooled_shape", bins.count, 2, 2) ||
        !rt_expect_range(call, "the pooled height", bins.values[0], 1, MOST_BINS) ||
        !rt_expect_range(call, "the pooled width", bins.values[1], 1, MOST_BINS))
        return false;
    *call->outputs = (rt_tensor){
        .type = x->type,
        .rank = 4,
        .dims = {rt_dim(call->inputs[1], 0), rt_dim(x, 1), bins.values[0], bins.values[1]}};
    return true;
}

typedef struct {
    int64_t start, end;
} span;

static float corner(const rt_job *job, int64_t index) {
    const float scaled =
        (float)rt_get_real(job->call->inputs[1], index) * (float)job->attributes->alpha;
    return roundf(fminf(fmaxf(scaled, -0x1p30F), 0x1p30F));
}

// `axis` is 0 for rows and 1 for columns; a region is its image, x1, y1, x2, y2.
static span bin_span(const rt_job *job, int64_t region, int axis, int64_t bin) {
    const float first = corner(job, REGION_NUMBERS * region + 2 - axis);
    const float last = corner(job, REGION_NUMBERS * region + 4 - axis);
    const float length = fmaxf(last - first + 1, 1) / (float)job->call->outputs->dims[2 + axis];
    const int64_t size = job->call->inputs[0]->dims[2 + axis];
    return (span){rt_clamp((int64_t)(first + floorf((float)bin * length)), 0, size),
                  rt_clamp((int64_t)(first + ceilf((float)(bin + 1) * length)), 0, size)};
}

static double pool_bin(const rt_tensor *x, int64_t plane, span rows, span columns) {
    double most = rows.start < rows.end && columns.start < columns.end ? -INFINITY : 0;
    for (int64_t row = rows.start; row < rows.end; row++)
        for (int64_t column = columns.start; column < columns.end; column++)
            most = fmax(most, rt_get_real(x, (plane * x->dims[2] + row) * x->dims[3] + column));
    return most;
}

bool rt_roi_pool_kernel(rt_job *job) {
    const rt_tensor *x = job->call->inputs[0], *y = job->call->outputs;
    const int64_t channels = y->dims[1], bins = y->dims[2] * y->dims[3];
    for (int64_t region = 0; region < y->dims[0]; region++) {
        const int64_t image = rt_get_integer(job->call->inputs[1], REGION_NUMBERS * region);
        if (image < 0 || image >= x->dims[0])
            return rt_fail(job->call->error, RT_ERROR_VALUE,
                           "batch index %lld is out of range for shape %s", (long long)image,
                           RT_SHAPE(x));
        for (int64_t bin = 0; bin < bins; bin++) {
            const span rows = bin_span(job, region, 0, bin / y->dims[3]);
            const span columns = bin_span(job, region, 1, bin % y->dims[3]);
            for (int64_t channel = 0; channel < channels; channel++)
                rt_set_real(y, (region * channels + channel) * bins + bin,
                            pool_bin(x, image * channels + channel, rows, columns));
        }
    }
    return true;
}
