// The requantizer's settings for a layer whose weights and result a model has quantized itself.
//
// Its weights cannot be nudged to suit an 18-bit multiplier, and its sums are coarse, so a bit that
// is shifted out or a bias that is rounded would move results across a tie. But the weights may be
// stored as any multiple of the model's integers, and one multiple or another fits closely.
#pragma once

#include "quant/integers/plan.h"

typedef struct {
    int64_t multiple;
    int32_t multiplier, shift;
    double error; // at most, in levels; infinite if nothing fits
} exact_fit;

// One for each channel, with a multiple of 0 where the channel's weights are not the model's own.
// NULL for any other layer. It may widen the layer's weights.
const exact_fit *choose_exact_fits(const layer_plan *plan, int *layer_shift);

// For a layer with the model's own weights that has no such fits. It stores multiples of them too,
// where a unit of the model's sum would be too coarse for the bias.
void refine_given_units(const layer_plan *plan);
