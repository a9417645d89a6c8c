// Ranges of real numbers, with both ends included.
#pragma once

#include <math.h>
#include <stdbool.h>

typedef struct {
    double low, high;
} interval;

#define NO_VALUES ((interval){INFINITY, -INFINITY})
#define ALL_VALUES ((interval){-INFINITY, INFINITY})

static inline bool interval_is_empty(interval range) {
    return range.low > range.high;
}

static inline double interval_span(interval range) {
    return range.high - range.low;
}

static inline double interval_magnitude(interval range) {
    return fmax(fabs(range.low), fabs(range.high));
}

static inline interval interval_around_zero(double magnitude) {
    return (interval){-magnitude, magnitude};
}

// Unlike fmin and fmax, these compile to single instructions. A NaN changes nothing.
static inline interval interval_with(interval range, double value) {
    return (interval){value < range.low ? value : range.low,
                      value > range.high ? value : range.high};
}

static inline double interval_clamp(interval range, double value) {
    value = value < range.low ? range.low : value;
    return value > range.high ? range.high : value;
}

static inline interval interval_join(interval a, interval b) {
    return (interval){fmin(a.low, b.low), fmax(a.high, b.high)};
}

// What clamping to `limits` makes of the range.
static inline interval interval_within(interval range, interval limits) {
    return (interval){interval_clamp(limits, range.low), interval_clamp(limits, range.high)};
}

// The integers of a signed number of bits.
static inline interval signed_range(int bits) {
    return (interval){-ldexp(1, bits - 1), ldexp(1, bits - 1) - 1};
}
