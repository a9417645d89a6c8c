// The integers of a layer that normalizes. hw/rtl/tiled/o2r_row_unit.v and its parts are the twins.
//
// The requantizer brings each sum to a *value* on a scale that all channels share. A sweep over a
// row multiplies each value by a factor, adds the products up from a start, and turns that total
// into the row's centre or its factor. A result is (value - centre) x factor, shifted.
#pragma once

#include "ir/layers/requantize.h"

enum {
    NORM_VALUE_BITS = 25,
    NORM_VALUE_SHIFT = 16,        // from the requantizer's product to a value
    NORM_MOST_VALUE = 1 << 22,    // the quantizer keeps values below this magnitude
    NORM_DROPPED = -(1 << 23),    // what a mask leaves of one
    NORM_SQUARE_SHIFT = 6,        // squares are this many bits smaller than the truth
    NORM_SUM_FACTOR = 1 << 16,    // on the stored integers of a sum that divides
    NORM_SQUARED_WEIGHT = 1 << 6, // from the integers of a divisor's view to the values to square
    NORM_MOST_SHIFT = 25,
    NORM_MOST_MEAN_SHIFT = 46,
    NORM_MOST_FACTOR = (1 << (MULTIPLIER_BITS - 1)) - 1,
    NORM_ZERO_BITS = 20,
    NORM_SHIFT_BITS = 8,
    NORM_LONGEST_ROW = 1 << 23, // so that no total overflows
};

// What the sweeps leave for one row.
typedef struct {
    int32_t centre, factor, shift;
} row_numbers;

static inline int32_t norm_wrap(int64_t value) {
    const int64_t half = INT64_C(1) << (NORM_VALUE_BITS - 1);
    return (int32_t)(((value & (2 * half - 1)) ^ half) - half);
}

// The layer's own offset is 0, and its shift NORM_VALUE_SHIFT.
static inline int32_t norm_value(int64_t sum, const channel_scaling *channel,
                                 const layer_scaling *scaling, side_op op, int32_t mask) {
    return op != SIDE_NONE && mask == INT16_MIN
               ? NORM_DROPPED
               : norm_wrap(rescale(sum, channel, scaling, op, mask));
}

// The second factor is the value's upper bits. A one in their last place stands for the rest.
static inline int64_t norm_square(int32_t centred) {
    return (int64_t)centred * (centred >> NORM_SQUARE_SHIFT | 1);
}

// The factor and the shift that divide by a total, or by its root.
row_numbers norm_inverse(int64_t total, bool of_root, const norm_scaling *norm);

// All that comes before the clamp.
static inline int64_t norm_rescale(int32_t value, const row_numbers *row,
                                   const norm_scaling *norm) {
    const int64_t offset = norm->zero * (INT64_C(1) << row->shift) >> 1;
    return ((int64_t)norm_wrap(value - row->centre) * row->factor + offset) >> row->shift;
}
