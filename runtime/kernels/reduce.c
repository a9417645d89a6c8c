// REDUCE, ARG_REDUCE and CUMSUM.
#include "runtime/kernels/kernel.h"

bool rt_resolve_reduction(const rt_call *call, bool reduced[RT_MAX_RANK]) {
    const rt_attributes *attributes = &call->node->attributes;
    int rank = call->inputs[0]->rank;
    rt_list axes = {.known = true, .count = 1, .values = {attributes->axis}};
    if (call->node->op == RT_OP_REDUCE && !rt_read_list(call, 1, "axes", &axes))
        return false;
    if (axes.count == 0 && !attributes->noop_without_axes)
        axes = rt_first_axes(rank);
    return rt_check_axes(call, &axes, rank, reduced);
}

static rt_tensor reduced_shape(const rt_tensor *x, const bool *reduced, bool keep_dims) {
    rt_tensor shape = {0};
    for (int axis = 0; axis < x->rank; axis++)
        if (keep_dims || !reduced[axis])
            shape.dims[shape.rank++] = reduced[axis] ? 1 : x->dims[axis];
    return shape;
}

static bool set_reduced_shape(const rt_call *call) {
    bool reduced[RT_MAX_RANK];
    if (call->inputs[0]->rank == RT_UNKNOWN)
        return true;
    if (!rt_resolve_reduction(call, reduced))
        return false;
    rt_tensor shape = reduced_shape(call->inputs[0], reduced, call->node->attributes.keep_dims);
    rt_copy_shape(call->outputs, &shape);
    return true;
}

bool rt_reduce_shape(const rt_call *call) {
    const rt_attributes *attributes = &call->node->attributes;
    rt_list axes;
    if (!rt_expect_range(call, "the reduction", attributes->function, RT_REDUCE_SUM,
                         RT_REDUCE_LOG_SUM_EXP) ||
        !rt_read_list(call, 1, "axes", &axes))
        return false;
    if (!axes.known)
        return !attributes->keep_dims || rt_set_rank(call, call->outputs, call->inputs[0]->rank);
    if (axes.count == 0 && !attributes->noop_without_axes && !attributes->keep_dims)
        call->outputs->rank = 0;
    return set_reduced_shape(call);
}

typedef struct {
    const rt_tensor *x, *y;
    rt_tensor kept; // the result's shape, with the reduced axes as 1
    int64_t count;  // of inputs to each result
} reduction;

static rt_binary combiner(rt_reduction function) {
    if (function == RT_REDUCE_MAX)
        return RT_BINARY_MAX;
    if (function == RT_REDUCE_MIN)
        return RT_BINARY_MIN;
    return function == RT_REDUCE_PRODUCT ? RT_BINARY_MUL : RT_BINARY_ADD;
}

static double identity(rt_reduction function) {
    if (function == RT_REDUCE_MAX || function == RT_REDUCE_MIN)
        return function == RT_REDUCE_MAX ? -INFINITY : INFINITY;
    return function == RT_REDUCE_PRODUCT;
}

// Integers are combined in the output itself, and wrap as its type does.
static void reduce_integers(const reduction *work, rt_reduction function) {
    rt_type type = work->x->type;
    for (int64_t i = 0; i < rt_elements(work->y); i++)
        rt_set_real(work->y, i, type == RT_BOOL ? identity(function) > 0 : identity(function));
    rt_walk walk;
    for (rt_walk_broadcast(&walk, work->x, &work->kept, NULL, NULL); walk.length;
         rt_walk_next(&walk)) {
        for (int64_t i = 0; i < walk.length; i++) {
            int64_t value = rt_get_integer(work->x, walk.position + i);
            int64_t out = rt_walk_at(&walk, 0, i);
            if (function == RT_REDUCE_L1)
                value = rt_binary_integer(RT_BINARY_PRELU, type, value, -1);
            if (function == RT_REDUCE_SUM_SQUARE)
                value = rt_binary_integer(RT_BINARY_MUL, type, value, value);
            rt_set_integer(
                work->y, out,
                rt_binary_integer(combiner(function), type, rt_get_integer(work->y, out), value));
        }
    }
}

// `peaks` is for RT_REDUCE_LOG_SUM_EXP, which subtracts them to stay in range.
static void accumulate(const reduction *work, rt_reduction function, const double *peaks,
                       double *totals) {
    rt_binary combine = combiner(function);
    for (int64_t i = 0; i < rt_elements(work->y); i++)
        totals[i] = identity(function);
    double values[RT_RUN_LENGTH];
    rt_walk walk;
    for (rt_walk_broadcast(&walk, work->x, &work->kept, NULL, NULL); walk.length;
         rt_walk_next(&walk)) {
        rt_load_reals(work->x, walk.position, 1, walk.length, values);
        for (int64_t i = 0; i < walk.length; i++) {
            int64_t out = rt_walk_at(&walk, 0, i);
            double value = values[i];
            if (function == RT_REDUCE_L1)
                value = fabs(value);
            else if (function == RT_REDUCE_L2 || function == RT_REDUCE_SUM_SQUARE)
                value *= value;
            else if (peaks)
                value = isinf(peaks[out]) ? 1 : exp(value - peaks[out]);
            totals[out] = rt_binary_real(combine, totals[out], value);
        }
    }
}

static bool reduce_reals(rt_job *job, const reduction *work, rt_reduction function) {
    int64_t results = rt_elements(work->y);
    bool needs_peaks = function == RT_REDUCE_LOG_SUM_EXP;
    double *totals = rt_scratch(job, needs_peaks ? 2 * results : results, sizeof(double));
    if (!totals)
        return false;
    double *peaks = needs_peaks ? totals + results : NULL;
    if (peaks)
        accumulate(work, RT_REDUCE_MAX, NULL, peaks);
    accumulate(work, function, peaks, totals);
    for (int64_t i = 0; i < results; i++) {
        if (function == RT_REDUCE_MEAN)
            totals[i] /= (double)rt_max(work->count, 1);
        else if (function == RT_REDUCE_L2)
            totals[i] = sqrt(totals[i]);
        else if (function == RT_REDUCE_LOG_SUM || peaks)
            totals[i] = log(totals[i]) + (peaks ? peaks[i] : 0);
    }
    rt_store_reals(work->y, 0, 1, results, totals);
    return true;
}

bool rt_reduce_kernel(rt_job *job) {
    rt_reduction function = (rt_reduction)job->attributes->function;
    bool reduced[RT_MAX_RANK];
    if (!rt_resolve_reduction(job->call, reduced))
        return false;
    reduction work = {.x = job->call->inputs[0], .y = job->call->outputs};
    work.kept = reduced_shape(work.x, reduced, true);
    work.count = rt_elements(work.x) / rt_elements(work.y);
    bool leaves_integers = function == RT_REDUCE_MEAN || function == RT_REDUCE_L2 ||
                           function == RT_REDUCE_LOG_SUM || function == RT_REDUCE_LOG_SUM_EXP;
    if (leaves_integers || rt_type_is_float(work.x->type))
        return reduce_reals(job, &work, function);
    reduce_integers(&work, function);
    return true;
}

bool rt_arg_reduce_shape(const rt_call *call) {
    const rt_attributes *attributes = &call->node->attributes;
    const rt_tensor *x = call->inputs[0];
    call->outputs->type = RT_INT64;
    if (!rt_expect_range(call, "the reduction", attributes->function, RT_REDUCE_MAX,
                         RT_REDUCE_MIN) ||
        !set_reduced_shape(call))
        return false;
    if (rt_elements(call->outputs) > 0 && rt_dim(x, (int)attributes->axis) == 0)
        return rt_reject(call, "axis %lld of the input, %s, has no element to choose",
                         (long long)attributes->axis, RT_SHAPE(x));
    return true;
}

bool rt_arg_reduce_kernel(rt_job *job) {
    const rt_tensor *x = job->call->inputs[0];
    rt_lines lines = rt_lines_along(x, job->attributes->axis);
    uint64_t flip = job->attributes->function == RT_REDUCE_MIN ? UINT64_MAX : 0;
    for (int64_t line = 0; line < lines.count; line++) {
        int64_t start = rt_line_start(&lines, line);
        int64_t best = 0;
        uint64_t best_key = 0;
        for (int64_t i = 0; i < lines.length; i++) {
            uint64_t key = rt_order_key(x, start + i * lines.stride) ^ flip;
            if (key > best_key || (key == best_key && job->attributes->last_index_wins)) {
                best = i;
                best_key = key;
            }
        }
        rt_set_integer(job->call->outputs, line, best);
    }
    return true;
}

bool rt_cumsum_shape(const rt_call *call) {
    const rt_tensor *x = call->inputs[0];
    int axis = 0;
    rt_copy_shape(call->outputs, x);
    const int64_t function = call->node->attributes.function;
    if (function && function != RT_REDUCE_PRODUCT && function != RT_REDUCE_LOG_SUM_EXP)
        return rt_reject(call, "there is no running reduction number %lld", (long long)function);
    if (!rt_expect_integer(call, 1, "the axis") || !rt_expect_single(call, 1, "the axis") ||
        (function == RT_REDUCE_LOG_SUM_EXP && !rt_expect_float(call, 0, "the input")))
        return false;
    return x->rank == RT_UNKNOWN || !rt_values_are_known(call->inputs[1]) ||
           rt_check_axis(call, rt_get_integer(call->inputs[1], 0), x->rank, &axis);
}

static double run_on(int64_t function, double total, double value) {
    if (function != RT_REDUCE_LOG_SUM_EXP)
        return function == RT_REDUCE_PRODUCT ? total * value : total + value;
    if (total == value) // also where both are infinite
        return total + log(2);
    return fmax(total, value) + log1p(exp(-fabs(total - value)));
}

static void run_along(const rt_job *job, int64_t at, int64_t stride, int64_t length) {
    const rt_tensor *x = job->call->inputs[0], *y = job->call->outputs;
    const int64_t function = job->attributes->function;
    const bool multiplies = function == RT_REDUCE_PRODUCT, excludes = job->attributes->exclusive;
    double real_total = function == RT_REDUCE_LOG_SUM_EXP ? -INFINITY : (double)multiplies;
    uint64_t total = multiplies;
    for (int64_t i = 0; i < length; i++, at += stride) {
        if (rt_type_is_float(x->type)) {
            const double next = run_on(function, real_total, rt_get_real(x, at));
            rt_set_real(y, at, excludes ? real_total : next);
            real_total = next;
        } else {
            const uint64_t value = (uint64_t)rt_get_integer(x, at);
            const uint64_t next = multiplies ? total * value : total + value;
            rt_set_integer(y, at, (int64_t)(excludes ? total : next));
            total = next;
        }
    }
}

bool rt_cumsum_kernel(rt_job *job) {
    rt_lines lines = rt_lines_along(job->call->inputs[0], rt_get_integer(job->call->inputs[1], 0));
    const bool reverse = job->attributes->reverse;
    for (int64_t line = 0; line < lines.count; line++)
        run_along(job,
                  rt_line_start(&lines, line) + (reverse ? (lines.length - 1) * lines.stride : 0),
                  reverse ? -lines.stride : lines.stride, lines.length);
    return true;
}
