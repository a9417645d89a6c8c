#include "ir/layers/norm.h"

#include <math.h>

enum { ONE_BITS = 17, SEGMENTS = 64, WITHIN_BITS = 11 };

// 2^ONE_BITS / x or 2^ONE_BITS / sqrt(x), rounded down, at x = at / SEGMENTS.
static int64_t knot(bool of_root, int64_t at) {
    const int64_t one = INT64_C(1) << ONE_BITS;
    if (!of_root)
        return one * SEGMENTS / at;
    const int64_t square = one * one * SEGMENTS / at;
    return (int64_t)sqrt((double)square);
}

row_numbers norm_inverse(int64_t total, bool of_root, const norm_scaling *norm) {
    const uint64_t size = (uint64_t)(total < 0 ? ~total : total);
    const int lead = size ? 63 - __builtin_clzll(size) : 0;
    const uint64_t mantissa =
        lead > ONE_BITS ? size >> (lead - ONE_BITS) : size << (ONE_BITS - lead);
    const int64_t at = SEGMENTS + (int64_t)(mantissa >> WITHIN_BITS) % SEGMENTS;
    const int64_t octave = of_root && lead % 2 ? 2 : 1;
    const int64_t left = knot(of_root, at * octave), fall = left - knot(of_root, (at + 1) * octave);
    const int64_t inverse =
        left - 1 - (fall * (int64_t)(mantissa % (1U << WITHIN_BITS)) >> WITHIN_BITS);
    int64_t factor = inverse * norm->gain >> ONE_BITS;
    const int shift = norm->shift + (of_root ? lead / 2 : lead);
    // A shift that is too long shortens the factor instead, and a negative one saturates it.
    if (shift < 0)
        factor = factor < 0 ? -NORM_MOST_FACTOR : NORM_MOST_FACTOR;
    factor >>= clamp64(shift - NORM_MOST_SHIFT, 0, MULTIPLIER_BITS);
    return (row_numbers){.factor = (int32_t)(total < 0 ? -factor : factor),
                         .shift = (int32_t)clamp64(shift, 0, NORM_MOST_SHIFT)};
}
