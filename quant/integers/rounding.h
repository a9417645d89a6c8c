// Rounding as a model that arrived quantized does.
//
// Such a layer's sums are whole multiples of a unit, so what decides its result is the first sum to
// reach each level: its thresholds. Any bias that leaves each of those in place is as good as the
// model's own, and the one in the middle leaves most room for the multiplier's error.
#pragma once

#include "quant/integers/plan.h"

// Moves each channel's bias towards that middle, and sets its `margin`.
void centre_between_thresholds(const layer_plan *plan);

// Sets the layer's shift, its offset and its rule for ties.
void set_layer_shift(const layer_plan *plan, int shift);
