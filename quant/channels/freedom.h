// Which buffers can give each channel numbers of its own, and what binds those numbers together.
//
// A layer has a multiplier and a bias for each output channel, but one clamp, one table, one
// padding value and one multiplier for its second operand.
#pragma once

#include "quant/quantizer.h"

// A boost is 2 to the power of a whole number of these parts, so that ratios can be exactly equal.
enum { BOOST_PARTS = 8 };

// A layer that treats its channels alike may get settings for each, if it has no more than this.
enum { MOST_SET_CHANNELS = 4096 };

// Sets each buffer's `period` and `may_centre`. It needs no samples.
void find_channels(quantizer *q);

// Lowers boosts until every layer can absorb them. `powers` has an array of `period` items for each
// buffer, in parts of an octave.
void bind_boosts(const quantizer *q, int *const *powers);

bool layer_sets_channels(const ir_layer *layer);

// Whether it is a LayerNorm or the like. No other layer that normalizes takes boosted channels.
bool layer_takes_own_root(const ir_layer *layer);

// Whether its second operand may have other boosts than its output.
bool scales_side_by_channel(const quantizer *q, const ir_layer *layer);

// Whether its clamp has a bound that a factor would move.
bool layer_is_bounded(const ir_layer *layer);

// Whether every row of a FILTER can have fixed weights of one total, as a zero point needs.
bool filter_has_one_total(const ir_layer *layer);

// The total of the weights with which a layer that keeps channels apart sums its taps.
double layer_tap_total(const ir_layer *layer, int64_t channel);
