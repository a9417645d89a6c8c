// FOURIER. A length that is no power of two becomes a convolution of one that is (Bluestein).
#include "runtime/kernels/kernel.h"

enum { MOST_POINTS = 1 << 24 };

static const double PI = 3.14159265358979323846;

static int64_t given_axis(const rt_call *call) {
    return rt_input(call, 2) ? rt_get_integer(call->inputs[2], 0) : -2;
}

static int64_t point_count(const rt_call *call, int axis) {
    const rt_attributes *attributes = &call->node->attributes;
    const int64_t size = call->inputs[0]->dims[axis];
    if (rt_input(call, 1))
        return rt_get_integer(call->inputs[1], 0);
    return attributes->reverse && attributes->one_sided ? 2 * (size - 1) : size;
}

bool rt_fourier_shape(const rt_call *call) {
    const rt_attributes *attributes = &call->node->attributes;
    const rt_tensor *x = call->inputs[0], *length = rt_input(call, 1);
    rt_tensor *y = call->outputs;
    if (!rt_expect_float(call, 0, "the input") ||
        !rt_expect_rank(call, 0, "the input", 2, RT_MAX_RANK) ||
        !rt_expect_integer(call, 1, "the length") || !rt_expect_single(call, 1, "the length") ||
        !rt_expect_integer(call, 2, "the axis") || !rt_expect_single(call, 2, "the axis"))
        return false;
    if (x->rank == RT_UNKNOWN)
        return true;
    const int last = x->rank - 1;
    if (x->dims[last] == 0 || x->dims[last] > 2)
        return rt_reject(call,
                         "the last axis of %s must be 1 for real numbers or 2 for complex ones",
                         RT_SHAPE(x));
    const bool knows_axis = !rt_input(call, 2) || rt_values_are_known(call->inputs[2]);
    rt_copy_shape(y, x);
    for (int axis = 0; axis < last && !knows_axis; axis++)
        y->dims[axis] = RT_UNKNOWN;
    y->dims[last] = attributes->reverse && attributes->one_sided ? 1 : 2;
    int axis = 0;
    if (!knows_axis || !rt_check_axis(call, given_axis(call), x->rank, &axis))
        return !knows_axis;
    if (axis == last)
        return rt_reject(call,
                         "the last axis holds real and imaginary parts, and cannot be transformed");
    y->dims[axis] = RT_UNKNOWN;
    if (length ? !rt_values_are_known(length) : x->dims[axis] == RT_UNKNOWN)
        return true;
    const int64_t points = point_count(call, axis);
    if (!rt_expect_range(call, "the length", points, 1, MOST_POINTS))
        return false;
    y->dims[axis] = attributes->one_sided && !attributes->reverse ? points / 2 + 1 : points;
    return true;
}

typedef struct {
    double real, imaginary;
} number;

static number times(number a, number b) {
    return (number){a.real * b.real - a.imaginary * b.imaginary,
                    a.real * b.imaginary + a.imaginary * b.real};
}

static number conjugate(number a) {
    return (number){a.real, -a.imaginary};
}

static number turned_back(int64_t steps, int64_t half_turn) {
    const double angle = PI * (double)steps / (double)half_turn;
    return (number){cos(angle), -sin(angle)};
}

typedef struct {
    int64_t points, size; // `size` is a power of two
    number *line, *roots;
    number *chirp, *filter; // NULL if `points` is `size`
} plan;

static void transform_power_of_two(const plan *how, number *values) {
    const int64_t size = how->size;
    for (int64_t i = 1, mirror = 0; i < size; i++) {
        int64_t bit = size / 2;
        for (; mirror & bit; bit /= 2)
            mirror ^= bit;
        mirror |= bit;
        if (i < mirror) {
            const number kept = values[i];
            values[i] = values[mirror];
            values[mirror] = kept;
        }
    }
    for (int64_t half = 1, step = size / 2; half < size; half *= 2, step /= 2) {
        for (number *low = values; low < values + size; low += 2 * half) {
            for (int64_t i = 0; i < half; i++) {
                const number a = low[i], b = times(low[half + i], how->roots[i * step]);
                low[i] = (number){a.real + b.real, a.imaginary + b.imaginary};
                low[half + i] = (number){a.real - b.real, a.imaginary - b.imaginary};
            }
        }
    }
}

static bool make_plan(rt_job *job, int64_t points, plan *how) {
    const bool is_direct = (points & (points - 1)) == 0;
    *how = (plan){.points = points, .size = 1};
    while (how->size < (is_direct ? points : 2 * points))
        how->size *= 2;
    how->line = rt_scratch(job, (is_direct ? 2 : 4) * how->size, sizeof(number));
    if (!how->line)
        return false;
    how->roots = how->line + how->size;
    for (int64_t i = 0; i < how->size / 2; i++)
        how->roots[i] = turned_back(i, how->size / 2);
    if (is_direct)
        return true;
    how->chirp = how->roots + how->size;
    how->filter = memset(how->chirp + how->size, 0, (size_t)how->size * sizeof(number));
    for (int64_t i = 0; i < points; i++) {
        how->chirp[i] = turned_back(i * i % (2 * points), points);
        how->filter[i] = how->filter[(how->size - i) % how->size] = conjugate(how->chirp[i]);
    }
    transform_power_of_two(how, how->filter);
    return true;
}

static void transform_line(const plan *how) {
    number *line = how->line;
    for (int64_t i = 0; how->chirp && i < how->size; i++)
        line[i] = i < how->points ? times(line[i], how->chirp[i]) : (number){0};
    transform_power_of_two(how, line);
    if (!how->chirp)
        return;
    for (int64_t i = 0; i < how->size; i++)
        line[i] = conjugate(times(line[i], how->filter[i]));
    transform_power_of_two(how, line);
    const number shrink = {1 / (double)how->size, 0};
    for (int64_t i = 0; i < how->points; i++)
        line[i] = times(times(conjugate(line[i]), shrink), how->chirp[i]);
}

// Lines of whole numbers, whether those have one part or two.
static rt_lines lines_of_numbers(const rt_tensor *tensor, int axis) {
    return (rt_lines){.length = tensor->dims[axis],
                      .stride = rt_elements_between(tensor, axis + 1, tensor->rank - 1)};
}

// The inverse is the transform of the conjugates, conjugated. One side stands for its mirror too.
static void load_line(const rt_job *job, const plan *how, int axis, int64_t line) {
    const rt_tensor *x = job->call->inputs[0];
    const rt_lines lines = lines_of_numbers(x, axis);
    const int64_t parts = x->dims[x->rank - 1];
    const bool is_inverse = job->attributes->reverse;
    for (int64_t i = 0; i < how->points; i++) {
        const bool is_mirrored = is_inverse && job->attributes->one_sided && 2 * i > how->points;
        const int64_t place = is_mirrored ? how->points - i : i;
        const int64_t at = (rt_line_start(&lines, line) + place * lines.stride) * parts;
        number value = {0};
        if (place < lines.length)
            value = (number){rt_get_real(x, at), parts == 2 ? rt_get_real(x, at + 1) : 0};
        how->line[i] = is_inverse != is_mirrored ? conjugate(value) : value;
    }
}

bool rt_fourier_kernel(rt_job *job) {
    const rt_tensor *y = job->call->outputs;
    const int axis = rt_axis(given_axis(job->call), y->rank);
    plan how;
    if (!make_plan(job, point_count(job->call, axis), &how))
        return false;
    const rt_lines lines = lines_of_numbers(y, axis);
    const int64_t parts = y->dims[y->rank - 1];
    const bool is_inverse = job->attributes->reverse;
    const double divisor = is_inverse ? (double)how.points : 1;
    for (int64_t line = 0; line < rt_elements(y) / parts / lines.length; line++) {
        load_line(job, &how, axis, line);
        transform_line(&how);
        for (int64_t i = 0; i < lines.length; i++) {
            const number value = is_inverse ? conjugate(how.line[i]) : how.line[i];
            const int64_t at = (rt_line_start(&lines, line) + i * lines.stride) * parts;
            rt_set_real(y, at, value.real / divisor);
            if (parts == 2)
                rt_set_real(y, at + 1, value.imaginary / divisor);
        }
    }
    return true;
}
