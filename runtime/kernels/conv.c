// CONV and CONV_TRANSPOSE, as matrix products over the windows of a bounded number of positions.
#include "runtime/kernels/kernel.h"

enum { COLUMN_BUDGET_FLOATS = 1 << 20 };

bool rt_conv_shape(const rt_call *call) {
    const rt_tensor *x = call->inputs[0];
    const rt_tensor *w = call->inputs[1];
    bool transposed = call->node->op == RT_OP_CONV_TRANSPOSE;
    if (!rt_expect_float(call, 0, "the input") || !rt_expect_same_type(call, 0, 1) ||
        !rt_expect_same_type(call, 0, 2) ||
        !rt_expect_rank(call, 0, "the input", 3, 2 + RT_MAX_SPATIAL) ||
        !rt_expect_rank(call, 1, "the weights", 3, 2 + RT_MAX_SPATIAL) ||
        !rt_expect_range(call, "group", call->node->attributes.groups, 0, RT_MAX_ELEMENTS))
        return false;
    if (rt_dims_differ(x->rank, w->rank))
        return rt_reject(
            call, "the input, of shape %s, must have as many axes as the weights, of shape %s",
            RT_SHAPE(x), RT_SHAPE(w));

    int64_t groups = rt_max(call->node->attributes.groups, 1);
    int64_t leading = rt_dim(w, 0);
    int64_t grouped = rt_dim_product(rt_dim(w, 1), groups);
    int64_t in_channels = transposed ? leading : grouped;
    int64_t out_channels = transposed ? grouped : leading;
    if (rt_dims_differ(rt_dim(x, 1), in_channels))
        return rt_reject(call,
                         "the input, of shape %s, has %lld channels, but weights of shape %s with "
                         "group %lld need %lld",
                         RT_SHAPE(x), (long long)rt_dim(x, 1), RT_SHAPE(w), (long long)groups,
                         (long long)in_channels);
    if (leading != RT_UNKNOWN && leading % groups != 0)
        return rt_reject(call,
                         "group %lld must divide the first dimension of the weights, of shape %s",
                         (long long)groups, RT_SHAPE(w));
    if (!rt_expect_shape(call, 2, "the bias", 1, &out_channels))
        return false;
    if (x->rank != RT_UNKNOWN)
        return rt_window_shape(call, out_channels);
    rt_set_rank(call, call->outputs, w->rank);
    call->outputs->dims[1] = out_channels;
    return true;
}

// One group of a convolution. Windows lie on the grid, one for each position. A transposed
// convolution has the same geometry, with its input as the positions and its output as the grid.
typedef struct {
    rt_window_axis axes[RT_MAX_SPATIAL]; // `input` is the grid's size, `output` the positions'
    bool transposed;
    int64_t grid_channels, position_channels;
    int64_t grid_size, positions, taps;
    int64_t block;  // positions at a time
    float *columns; // a row for each grid channel and tap, a column for each position
} conv_plan;

// Between one row of `columns` and one channel of the grid, for part of one row of positions.
// `line` is NULL where the windows' tap lies outside the grid.
static void move_run(const conv_plan *plan, float *line, int64_t first_x, float *run,
                     int64_t length) {
    const rt_window_axis *axis = &plan->axes[2];
    if (!line) {
        if (!plan->transposed)
            memset(run, 0, (size_t)length * sizeof *run);
        return;
    }
    int64_t begin = rt_clamp(rt_divide_up(-first_x, axis->stride), 0, length);
    int64_t end = rt_clamp(rt_divide_up(axis->input - first_x, axis->stride), begin, length);
    if (plan->transposed) {
        for (int64_t i = begin; i < end; i++)
            line[first_x + i * axis->stride] += run[i];
        return;
    }
    memset(run, 0, (size_t)begin * sizeof *run);
    memset(run + end, 0, (size_t)(length - end) * sizeof *run);
    if (axis->stride == 1 && begin < end)
        memcpy(run + begin, line + first_x + begin, (size_t)(end - begin) * sizeof *run);
    else
        for (int64_t i = begin; i < end; i++)
            run[i] = line[first_x + i * axis->stride];
}

static int64_t tap_position(const rt_window_axis *axis, int64_t position, int64_t tap) {
    return position * axis->stride + tap * axis->dilation - axis->pad_begin;
}

static void move_tap(const conv_plan *plan, float *grid, int64_t tap, int64_t first,
                     int64_t count) {
    const rt_window_axis *depth = &plan->axes[0];
    const rt_window_axis *height = &plan->axes[1];
    const rt_window_axis *width = &plan->axes[2];
    int64_t tap_row = tap / width->kernel;
    for (int64_t done = 0; done < count;) {
        int64_t row = (first + done) / width->output;
        int64_t column = (first + done) % width->output;
        int64_t length = rt_min(width->output - column, count - done);
        int64_t z = tap_position(depth, row / height->output, tap_row / height->kernel);
        int64_t y = tap_position(height, row % height->output, tap_row % height->kernel);
        int64_t x = tap_position(width, column, tap % width->kernel);
        bool inside = z >= 0 && z < depth->input && y >= 0 && y < height->input;
        for (int64_t channel = 0; channel < plan->grid_channels; channel++) {
            float *plane = grid + channel * plan->grid_size;
            move_run(plan, inside ? plane + (z * height->input + y) * width->input : NULL, x,
                     plan->columns + (channel * plan->taps + tap) * count + done, length);
        }
        done += length;
    }
}

// Fills `columns` from the grid or, if transposed, adds them to it.
static void move_columns(const conv_plan *plan, float *grid, int64_t first, int64_t count) {
    for (int64_t tap = 0; plan->grid_channels && tap < plan->taps; tap++)
        move_tap(plan, grid, tap, first, count);
}

static void convolve_group(const rt_job *job, const conv_plan *plan, const float *x,
                           const float *weights, float *y) {
    int64_t rows = plan->grid_channels * plan->taps;
    for (int64_t first = 0; first < plan->positions; first += plan->block) {
        int64_t count = rt_min(plan->block, plan->positions - first);
        if (plan->columns)
            move_columns(plan, (float *)x, first, count);
        rt_multiply(job, &(rt_gemm){.m = plan->position_channels,
                                    .n = count,
                                    .k = rows,
                                    .a = weights,
                                    .a_stride = rows,
                                    .b = plan->columns ? plan->columns : x,
                                    .b_stride = count,
                                    .c = y + first,
                                    .c_stride = plan->positions,
                                    .accumulate = true});
    }
}

static void spread_group(const rt_job *job, const conv_plan *plan, const float *x,
                         const float *weights, float *y) {
    int64_t rows = plan->grid_channels * plan->taps;
    for (int64_t first = 0; first < plan->positions; first += plan->block) {
        int64_t count = rt_min(plan->block, plan->positions - first);
        rt_multiply(job, &(rt_gemm){.m = rows,
                                    .n = count,
                                    .k = plan->position_channels,
                                    .a = weights,
                                    .a_stride = rows,
                                    .transpose_a = true,
                                    .b = x + first,
                                    .b_stride = plan->positions,
                                    .c = plan->columns,
                                    .c_stride = count});
        move_columns(plan, y, first, count);
    }
}

static bool plan_convolution(rt_job *job, const rt_window *window, conv_plan *plan) {
    const rt_tensor *w = job->call->inputs[1];
    *plan = (conv_plan){.transposed = job->call->node->op == RT_OP_CONV_TRANSPOSE,
                        .grid_channels = w->dims[1],
                        .position_channels = w->dims[0] / window->groups,
                        .grid_size = 1,
                        .positions = 1,
                        .taps = 1};
    bool grid_is_columns = !plan->transposed;
    for (int i = 0; i < RT_MAX_SPATIAL; i++) {
        rt_window_axis *axis = &plan->axes[i];
        *axis = window->axes[i];
        if (plan->transposed) {
            axis->input = window->axes[i].output;
            axis->output = window->axes[i].input;
        }
        plan->grid_size *= axis->input;
        plan->positions *= axis->output;
        plan->taps *= axis->kernel;
        grid_is_columns &=
            axis->kernel == 1 && axis->stride == 1 && !axis->pad_begin && !axis->pad_end;
    }
    plan->block = plan->positions;
    if (grid_is_columns)
        return true;
    int64_t rows = plan->grid_channels * plan->taps;
    plan->block = rt_min(plan->positions, rt_max(COLUMN_BUDGET_FLOATS / rt_max(rows, 1), 1));
    plan->columns = rt_scratch(job, rows * plan->block, sizeof(float));
    return plan->columns != NULL;
}

static void fill_with_bias(const rt_tensor *output, const rt_tensor *bias, float *y) {
    int64_t size = rt_elements_between(output, 2, output->rank);
    for (int64_t plane = 0; plane < output->dims[0] * output->dims[1]; plane++) {
        float value = bias ? (float)rt_get_real(bias, plane % output->dims[1]) : 0;
        for (int64_t i = 0; i < size; i++)
            y[plane * size + i] = value;
    }
}

bool rt_conv_kernel(rt_job *job) {
    const rt_call *call = job->call;
    rt_window window = rt_window_3d(call);
    conv_plan plan;
    const float *x = rt_floats(job, call->inputs[0]);
    const float *weights = rt_floats(job, call->inputs[1]);
    float *y = rt_float_room(job, call->outputs);
    if (!x || !weights || !y || !plan_convolution(job, &window, &plan))
        return false;
    fill_with_bias(call->outputs, rt_input(call, 2), y);

    int64_t parts = call->outputs->dims[0] * window.groups;
    int64_t x_size = rt_elements(call->inputs[0]) / parts;
    int64_t weights_size = rt_elements(call->inputs[1]) / window.groups;
    int64_t y_size = rt_elements(call->outputs) / parts;
    for (int64_t part = 0; part < parts; part++)
        (plan.transposed ? spread_group : convolve_group)(
            job, &plan, x + part * x_size, weights + part % window.groups * weights_size,
            y + part * y_size);
    rt_store_floats(call->outputs, y);
    return true;
}
