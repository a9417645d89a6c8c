// From a sum to a stored activation. hw/rtl/common/o2r_requantizer.v and o2r_table.v are its twins.
//
// The sum is shifted before it is multiplied, so that each product fits one 25x18 DSP block.
#pragma once

#include "base/numbers.h"
#include "ir/layers/layer.h"

enum {
    NARROWED_BITS = 25,
    MULTIPLIER_BITS = 18,
    SIDE_BY_CHANNEL_FACTOR = 1 << 7, // from a channel's multiplier to the second operand's width
    TABLE_FRACTION_BITS = 6,
    // A table's input is clamped to at most this, its last knot. Knot k stands at -32768 + 64 k.
    TABLE_INPUT_MAX = INT16_MIN + ((TABLE_KNOTS - 1) << TABLE_FRACTION_BITS),
};

static inline int accumulator_bits(int activation_bits) {
    return activation_bits == 8 ? 32 : 48;
}

// Knots span 16 bits at either precision: for 8-bit results they carry 8 bits of fraction. The
// rounded result must fit the activation's width, which the quantizer sees to.
static inline int32_t table_lookup(const int16_t *knots, int32_t input, int activation_bits) {
    int32_t index = (input - INT16_MIN) >> TABLE_FRACTION_BITS;
    int32_t fraction = (input - INT16_MIN) & ((1 << TABLE_FRACTION_BITS) - 1);
    int32_t rise = knots[(index + 1) % TABLE_KNOTS] - knots[index];
    int shift = TABLE_FRACTION_BITS + 16 - activation_bits;
    return (knots[index] * (1 << TABLE_FRACTION_BITS) + rise * fraction + (1 << (shift - 1))) >>
           shift;
}

// All that comes before the clamp.
static inline int64_t rescale(int64_t sum, const channel_scaling *channel,
                              const layer_scaling *scaling, side_op op, int32_t side) {
    const int64_t limit = (int64_t)1 << (NARROWED_BITS - 1);
    int64_t narrowed = clamp64((sum + channel->bias) >> channel->shift, -limit, limit - 1);
    int64_t centred = side - scaling->side_zero_point;
    int64_t multiplier = narrowed < 0 && !scaling->side_by_channel ? channel->negative_multiplier
                                                                   : channel->multiplier;
    int64_t value = narrowed * (op == SIDE_MUL ? centred : multiplier);
    int64_t other =
        centred * (scaling->side_by_channel ? channel->negative_multiplier * SIDE_BY_CHANNEL_FACTOR
                                            : scaling->side_multiplier);
    if (op == SIDE_ADD)
        value += other;
    else if (op == SIDE_MAX)
        value = max64(value, other);
    else if (op == SIDE_MIN)
        value = min64(value, other);
    value += scaling->offset;
    int64_t result = value >> scaling->shift;
    if (scaling->ties == TIES_UNSETTLED)
        return result;
    const int64_t parity = scaling->ties == TIES_TO_ODD;
    const int64_t dropped = ((int64_t)1 << scaling->shift) - 1;
    return (value & dropped) == parity * dropped ? (result & ~(int64_t)1) | parity : result;
}

static inline bool is_clipped(int64_t rescaled, const layer_scaling *scaling) {
    return ((rescaled < scaling->low) & scaling->low_clips) |
           ((rescaled > scaling->high) & scaling->high_clips);
}

static inline int32_t clamp_and_look_up(int64_t rescaled, const layer_scaling *scaling,
                                        int activation_bits) {
    int32_t result = (int32_t)clamp64(rescaled, scaling->low, scaling->high);
    return scaling->table ? table_lookup(scaling->table, result, activation_bits) : result;
}

static inline int32_t requantize(int64_t sum, const channel_scaling *channel,
                                 const layer_scaling *scaling, side_op op, int32_t side,
                                 int activation_bits) {
    return clamp_and_look_up(rescale(sum, channel, scaling, op, side), scaling, activation_bits);
}
