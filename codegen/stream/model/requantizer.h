// The cheapest hardware that gives, to the bit, what a layer's own requantizer does.
#pragma once

#include "codegen/stream/model/design.h"

typedef enum {
    BY_ARITHMETIC, // o2r_stream_scale.v, and then the layer's table if it has one
    BY_THRESHOLDS, // o2r_stream_thresholds.v
    BY_LOOKUP,     // one memory, addressed by the sum
} requantizer_form;

// The inputs of o2r_stream_scale.v.
typedef enum {
    NUMBER_GAIN,
    NUMBER_BIAS,
    NUMBER_SHIFT,
    NUMBER_MULTIPLIER,
    NUMBER_NEGATIVE_MULTIPLIER,
    NUMBER_OFFSET,
    NUMBER_COUNT
} scale_number;

typedef struct {
    int64_t numbers[NUMBER_COUNT];
    int64_t *thresholds; // one for each code but 0
    bool falls;
} requantizer_channel;

// Its numbers apply to a channel's sum s. The rest are as the module's parameters.
struct requantizer {
    requantizer_form form;
    requantizer_channel *channels;
    bool saturates, sloped, has_table;
    int64_t side_gain, side_bias;
    int shift, ties_to;
    int64_t low, high;
    int bits; // of the arithmetic's result
    // For each code or knot: the result, or where its line starts and how it rises.
    int64_t *entries, *rises;
    int64_t entry_count;
    int table_shift, rise_bits;
};

// For a STAGE_SCALE with its ranges. NULL if the layer does something that no form can.
requantizer *requantizer_fit(arena *pool, const stream_design *design, const stream_stage *stage);

// A channel's number or threshold for what the stream carries, which is s less its origin.
int64_t requantizer_number(const stream_stage *stage, int64_t channel, scale_number which);
int64_t requantizer_threshold(const stream_stage *stage, int64_t channel, int64_t index);

// What BY_ARITHMETIC needs, with the origins as they stand.
typedef struct {
    int bits[NUMBER_COUNT];
    int narrow_bits, side_gain_bits;
    bool varies[NUMBER_COUNT]; // from channel to channel
    bool clamps_low, clamps_high;
    bool adds_early;      // the first piece does more than pass the sum on
    bool gain_multiplies; // and needs a multiplier
    bool multiplies;      // the second piece needs one
    bool side_multiplies; // and another for the second operand
    bool multiplies_in_luts;
    // Means over the channels, for lanes that keep to one: whether the multiplier is more than a
    // shift, and how many adders it then is.
    double multiplying_share, multiplier_adders;
} scale_widths;

scale_widths requantizer_widths(const stream_stage *stage);

// Whether each lane of a folded stage has a constant multiplier that is a power of two.
static inline bool requantizer_only_shifts(const stream_stage *stage, const scale_widths *widths) {
    return stage->folding.period == 1 && widths->multiplying_share == 0 &&
           !stage->scaling->sloped && stage->layer->side_op != SIDE_MUL;
}
