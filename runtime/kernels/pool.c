// POOL.
#include "runtime/kernels/kernel.h"

#include <float.h>

bool rt_pool_shape(const rt_call *call) {
    const rt_tensor *x = call->inputs[0];
    int64_t function = call->node->attributes.function;
    bool sums = function == RT_REDUCE_MEAN || function == RT_REDUCE_L1 || function == RT_REDUCE_L2;
    if (!sums && function != RT_REDUCE_MAX)
        return rt_reject(call, "a pool cannot use reduction number %lld", (long long)function);
    if (sums && call->node->output_count > 1)
        return rt_reject(call, "only a max pool gives indices");
    if ((sums && !rt_expect_float(call, 0, "the input")) ||
        !rt_expect_rank(call, 0, "the input", 3, 2 + RT_MAX_SPATIAL))
        return false;
    if (x->rank != RT_UNKNOWN && !rt_window_shape(call, x->dims[1]))
        return false;
    if (call->node->output_count > 1) {
        call->outputs[1] = call->outputs[0];
        call->outputs[1].type = RT_INT64;
    }
    return true;
}

// The part of one window that lies in the input, along one axis.
typedef struct {
    int64_t first, end, stride;
    int64_t counted; // the taps that a mean divides by
} extent;

static extent extent_of(const rt_window_axis *axis, int64_t position, bool count_padding) {
    int64_t start = position * axis->stride - axis->pad_begin;
    int64_t first_tap = rt_clamp(rt_divide_up(-start, axis->dilation), 0, axis->kernel);
    int64_t end_tap =
        rt_clamp(rt_divide_up(axis->input - start, axis->dilation), first_tap, axis->kernel);
    int64_t padded_taps =
        rt_min(rt_divide_up(axis->input + axis->pad_end - start, axis->dilation), axis->kernel);
    return (extent){.first = start + first_tap * axis->dilation,
                    .end = start + end_tap * axis->dilation,
                    .stride = axis->dilation,
                    .counted = count_padding ? padded_taps : end_tap - first_tap};
}

typedef struct {
    const rt_job *job;
    rt_window window;
    extent *extents[RT_MAX_SPATIAL]; // for each output position along each axis
    double *plane;
    int64_t plane_size;
} pooling;

// `where` gets the position of a maximum in the plane, or -1.
static double pool_window(const pooling *pool, const extent *depth, const extent *height,
                          const extent *width, int64_t *where) {
    int64_t function = pool->job->attributes->function;
    double result = function == RT_REDUCE_MAX ? -FLT_MAX : 0;
    int64_t best = -1;
    for (int64_t z = depth->first; z < depth->end; z += depth->stride) {
        for (int64_t y = height->first; y < height->end; y += height->stride) {
            int64_t row = (z * pool->window.axes[1].input + y) * pool->window.axes[2].input;
            for (int64_t x = width->first; x < width->end; x += width->stride) {
                double value = pool->plane[row + x];
                if (function != RT_REDUCE_MAX) {
                    result += function == RT_REDUCE_MEAN ? value
                              : function == RT_REDUCE_L1 ? fabs(value)
                                                         : value * value;
                    continue;
                }
                bool wins = value > result || best < 0 || isnan(value);
                result = wins ? value : result;
                best = wins ? row + x : best;
            }
        }
    }
    *where = best;
    if (function == RT_REDUCE_MEAN)
        return result /
               fmax((double)depth->counted * (double)height->counted * (double)width->counted, 1);
    return function == RT_REDUCE_L2 ? sqrt(result) : result;
}

static int64_t flat_index(const pooling *pool, int64_t plane, int64_t where) {
    const rt_window_axis *axes = pool->window.axes;
    if (where < 0)
        return -1;
    if (pool->job->attributes->column_major) {
        int64_t row = where / axes[2].input;
        where = (where % axes[2].input * axes[1].input + row % axes[1].input) * axes[0].input +
                row / axes[1].input;
    }
    return plane * pool->plane_size + where;
}

static void pool_plane(const pooling *pool, int64_t plane) {
    const rt_call *call = pool->job->call;
    const rt_window_axis *axes = pool->window.axes;
    int64_t out = plane * axes[0].output * axes[1].output * axes[2].output;
    rt_load_reals(call->inputs[0], plane * pool->plane_size, 1, pool->plane_size, pool->plane);
    for (int64_t z = 0; z < axes[0].output; z++) {
        for (int64_t y = 0; y < axes[1].output; y++) {
            for (int64_t x = 0; x < axes[2].output; x++, out++) {
                int64_t where = 0;
                rt_set_real(call->outputs, out,
                            pool_window(pool, &pool->extents[0][z], &pool->extents[1][y],
                                        &pool->extents[2][x], &where));
                if (call->node->output_count > 1)
                    rt_set_integer(&call->outputs[1], out, flat_index(pool, plane, where));
            }
        }
    }
}

bool rt_pool_kernel(rt_job *job) {
    const rt_tensor *x = job->call->inputs[0];
    pooling pool = {.job = job,
                    .window = rt_window_3d(job->call),
                    .plane_size = rt_elements_between(x, 2, x->rank)};
    pool.plane = rt_scratch(job, pool.plane_size, sizeof(double));
    if (!pool.plane)
        return false;
    for (int i = 0; i < RT_MAX_SPATIAL; i++) {
        const rt_window_axis *axis = &pool.window.axes[i];
        pool.extents[i] = rt_scratch(job, axis->output, sizeof(extent));
        if (!pool.extents[i])
            return false;
        for (int64_t position = 0; position < axis->output; position++)
            pool.extents[i][position] =
                extent_of(axis, position, job->attributes->count_include_pad);
    }
    for (int64_t plane = 0; plane < x->dims[0] * x->dims[1]; plane++)
        pool_plane(&pool, plane);
    return true;
}
