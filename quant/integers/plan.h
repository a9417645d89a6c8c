// What the requantizer must do for one layer, before that is fitted to its integers.
//
// "Levels" are units of the integer that the requantizer clamps: the stored result, or the input of
// the table. A channel's `ratio` is the levels in one unit of its sum, and the requantizer makes it
// multiplier / 2^(channel's shift + layer's shift).
#pragma once

#include "ir/layers/widths.h"
#include "quant/channels/view_numbers.h"
#include "quant/integers/weights.h"
#include "quant/table.h"

enum { MAX_MULTIPLIER = (1 << (MULTIPLIER_BITS - 1)) - 1, MAX_LAYER_SHIFT = 31, OFFSET_BITS = 44 };

typedef struct {
    double ratio; // negative if the gain is, unless the weights take the sign
    double bias;  // in levels
    double slope;
    double reach;          // the most that ratio * (sum, less the zero point's share) can be
    double margin;         // in levels: an error smaller than this changes no result
    bool adjustable;       // the weights can be scaled to suit the multiplier
    double largest_weight; // in the model's own integers, if it gave them
} channel_plan;

typedef struct {
    quantizer *q;
    int index;
    ir_layer *layer;
    view_numbers input, output, side;
    int input_bits, output_bits, sum_bits;
    number_line line;
    double side_ratio;      // levels in one unit of the side
    double most_side_boost; // under side_by_channel: that of the channel whose ratio this is
    double reach;           // of the main term, in levels; beyond it the result is clamped anyway
    // For a layer without stored weights: the value of one unit of the sum, the integer weights'
    // total, and the total of their magnitudes.
    double unit, weight_sum, weight_magnitude;
    channel_plan *channels;
    weight_rounding *weights;
    bool has_given_weights;
} layer_plan;

// Plans the result and the padding, and gives the layer empty settings for its channels.
layer_plan plan_layer(quantizer *q, int index);
// Not for a layer under SIDE_MUL. False after an error.
bool plan_channels(layer_plan *plan);

// How much finer a channel's steps are in the output than in the second operand.
double side_boost(const layer_plan *plan, int64_t channel);

// The largest shift with which every multiplier fits, and the narrowed sum reaches far enough.
// Negative if there is none.
int choose_layer_shift(const layer_plan *plan);

static inline bool refuse_layer(const layer_plan *plan, const char *problem) {
    return diag_error(plan->q->log, "%s cannot be quantized: %s; %spin it to the host",
                      describe_layer(plan->q, plan->layer), problem,
                      plan->q->bits == 8 ? "use --precision int16, or " : "");
}

// The accumulator's range is shared out: a half for the sum, a quarter for the bias, and the rest
// for the rounding of both.
static inline double sum_budget(const layer_plan *plan) {
    return ldexp(1, plan->sum_bits - 2);
}

static inline double bias_budget(const layer_plan *plan) {
    return sum_budget(plan) / 2;
}

// The farthest that a stored value can lie from its zero point.
static inline double swing(const layer_plan *plan, const view_numbers *numbers) {
    return ldexp(1, plan->q->bits * view_width(numbers->view) - 1) +
           fabs((double)numbers->zero_point);
}

// A model that arrives quantized saturates such a tensor itself, often in place of a ReLU.
static inline bool has_given_scale(const view_numbers *numbers) {
    const layer_buffer *buffer = &numbers->program->buffers[numbers->view->buffer];
    return buffer->scale == buffer->given_scale;
}

// How the requantizer is to round: as the model does, if the result is the model's own integer.
static inline rt_whole rounding_of(const layer_plan *plan) {
    return has_given_scale(&plan->output) && !plan->layer->real.function
               ? plan->q->program->buffers[plan->layer->output.buffer].given_rounding
               : RT_WHOLE_HALF_UP;
}
