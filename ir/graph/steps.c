#include "ir/graph/steps.h"

#include "base/numbers.h"

enum { MOST_PARTS = 1 << 16, MOST_STEPS = 1 << 24 };

static const double FLOAT_NOISE = 3e-7;

static bool is_whole(double ratio) {
    return fabs(ratio - rint(ratio)) <= FLOAT_NOISE * ratio;
}

double common_step(double step, double value) {
    const double small = fmin(step, fabs(value)), large = fmax(step, fabs(value));
    if (step == 0 || !isfinite(value))
        return 0;
    if (value == 0 || step == ANY_STEP)
        return value == 0 ? step : small;
    for (int parts = 1; parts <= MOST_PARTS; parts++)
        if (is_whole(large / small * parts))
            return small / parts;
    return 0;
}

// Among many digits, a near miss can pass for a ratio. A power of two is known exactly.
static double binary_step(double value) {
    int exponent = 0;
    const int64_t digits = (int64_t)ldexp(frexp(fabs(value), &exponent), 53);
    return ldexp((double)(digits & -digits), exponent - 53);
}

double elements_step(const rt_tensor *constant, int64_t first, int64_t stride, int64_t count) {
    double smallest = ANY_STEP, largest = 0, power = ANY_STEP;
    for (int64_t i = 0; i < count; i++) {
        const double size = fabs(rt_get_real(constant, first + i * stride));
        if (!isfinite(size))
            return 0;
        if (size > 0) {
            smallest = fmin(smallest, size);
            largest = fmax(largest, size);
            power = fmin(power, binary_step(size));
        }
    }
    if (largest <= power * MOST_PARTS) {
        int64_t factor = 0;
        for (int64_t i = 0; i < count && factor != 1 && largest > 0; i++)
            factor =
                gcd64(factor, (int64_t)(fabs(rt_get_real(constant, first + i * stride)) / power));
        return factor ? power * (double)factor : ANY_STEP;
    }
    double step = smallest;
    for (int64_t i = 0; i < count && step * MOST_STEPS > largest; i++)
        step = common_step(step, rt_get_real(constant, first + i * stride));
    return step * MOST_STEPS > largest ? step : 0;
}
