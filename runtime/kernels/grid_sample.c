// GRID_SAMPLE. Positions are found in float32, so that nearest rounds as ONNX Runtime does.
#include "runtime/kernels/kernel.h"

enum { MOST_AXES = 3, MOST_TAPS_AN_AXIS = 4, MOST_TAPS = 64 };

bool rt_grid_sample_shape(const rt_call *call) {
    const rt_attributes *attributes = &call->node->attributes;
    const rt_tensor *x = call->inputs[0], *grid = call->inputs[1];
    if (!rt_expect_float(call, 0, "the input") || !rt_expect_float(call, 1, "the grid") ||
        !rt_expect_rank(call, 0, "the input", 3, 2 + MOST_AXES) ||
        !rt_expect_range(call, "the mode", attributes->function, 0, RT_RESIZE_CUBIC) ||
        !rt_expect_range(call, "the padding", attributes->padding, 0, RT_PAD_EDGE))
        return false;
    if (x->rank == RT_UNKNOWN)
        return true;
    int64_t dims[] = {x->dims[0], RT_UNKNOWN, RT_UNKNOWN, RT_UNKNOWN, RT_UNKNOWN};
    dims[x->rank - 1] = x->rank - 2;
    if (!rt_expect_shape(call, 1, "the grid", x->rank, dims))
        return false;
    rt_copy_shape(call->outputs, x);
    for (int axis = 2; axis < x->rank; axis++) {
        if (x->dims[axis] == 0)
            return rt_reject(call, "the input, of shape %s, has no pixels to sample", RT_SHAPE(x));
        call->outputs->dims[axis] = rt_dim(grid, axis - 1);
    }
    return true;
}

typedef struct {
    int count;
    int64_t offsets[MOST_TAPS];
    double weights[MOST_TAPS];
} taps;

static double pixel_position(int64_t coordinates, float given, int64_t size) {
    if (coordinates == RT_COORDINATES_ALIGN_CORNERS)
        return (given + 1) / 2 * (float)(size - 1);
    if (coordinates == RT_COORDINATES_HALF_PIXEL)
        return ((given + 1) * (float)size - 1) / 2;
    return given;
}

// The pixel that stands for `index`, or -1 for a zero.
static int64_t padded_index(const rt_attributes *attributes, int64_t index, int64_t size) {
    if (attributes->padding == RT_PAD_CONSTANT)
        return index >= 0 && index < size ? index : -1;
    if (attributes->padding == RT_PAD_EDGE || size == 1)
        return rt_clamp(index, 0, size - 1);
    const int64_t repeats_edge = attributes->coordinates != RT_COORDINATES_ALIGN_CORNERS;
    const int64_t period = 2 * (size - 1 + repeats_edge);
    index = (index % period + period) % period;
    return index < size ? index : period - repeats_edge - index;
}

static double tap_weight(int64_t mode, double distance) {
    const double a = -0.75;
    if (mode != RT_RESIZE_CUBIC)
        return mode == RT_RESIZE_LINEAR ? 1 - distance : 1;
    return distance <= 1 ? ((a + 2) * distance - (a + 3)) * distance * distance + 1
                         : ((a * distance - 5 * a) * distance + 8 * a) * distance - 4 * a;
}

// Combines the taps so far with those of one more axis.
static void add_axis(const rt_attributes *attributes, double position, int64_t size, taps *all) {
    const int64_t mode = attributes->function;
    const int count = mode == RT_RESIZE_CUBIC    ? MOST_TAPS_AN_AXIS
                      : mode == RT_RESIZE_LINEAR ? 2
                                                 : 1;
    position = fmin(fmax(position, -0x1p50), 0x1p50); // NaN becomes far outside too
    const int64_t first =
        (int64_t)(count == 1 ? rint(position) : floor(position)) - (count - 1) / 2;
    const taps before = *all;
    all->count = 0;
    for (int64_t at = first; at < first + count; at++) {
        const int64_t index = padded_index(attributes, at, size);
        const double weight = tap_weight(mode, fabs(position - (double)at));
        for (int i = 0; index >= 0 && i < before.count; i++) {
            all->offsets[all->count] = before.offsets[i] * size + index;
            all->weights[all->count++] = before.weights[i] * weight;
        }
    }
}

bool rt_grid_sample_kernel(rt_job *job) {
    const rt_tensor *x = job->call->inputs[0], *output = job->call->outputs;
    const float *images = rt_floats(job, x), *grid = rt_floats(job, job->call->inputs[1]);
    float *y = rt_float_room(job, output);
    if (!images || !grid || !y)
        return false;
    const int axes = x->rank - 2;
    const int64_t channels = x->dims[1], pixels = rt_elements_between(x, 2, x->rank);
    const int64_t points = rt_elements_between(output, 2, output->rank);
    taps found = {0};
    for (int64_t point = 0; point < x->dims[0] * points; point++) {
        found.count = 1;
        found.offsets[0] = 0;
        found.weights[0] = 1;
        for (int axis = 0; axis < axes; axis++) {
            const int64_t size = x->dims[2 + axis];
            const float given = grid[point * axes + axes - 1 - axis];
            add_axis(job->attributes, pixel_position(job->attributes->coordinates, given, size),
                     size, &found);
        }
        for (int64_t channel = 0; channel < channels; channel++) {
            const int64_t plane = point / points * channels + channel;
            double sum = 0;
            for (int i = 0; i < found.count; i++)
                sum += found.weights[i] * images[plane * pixels + found.offsets[i]];
            y[plane * points + point % points] = (float)sum;
        }
    }
    rt_store_floats(output, y);
    return true;
}
