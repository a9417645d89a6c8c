// Convolutions restated with other kernels, which write the same bits to the same places.
#pragma once

#include "base/arena.h"
#include "codegen/tiled/core/machine.h"
#include "ir/layers/layer.h"

// A kernel can be taller or wider than a small input needs. What its outer taps make of the padding
// is a constant, which goes into the bias. Yields the layer itself if it has no such taps.
const ir_layer *without_idle_taps(arena *pool, const ir_layer *layer);

// A layer of few output channels leaves output lanes idle. Neighbouring pixels of a row can fill
// them, as the channels of one pixel whose kernel spans all their windows.
bool is_worth_folding(const ir_layer *layer, const core_config *core, int64_t pixels);
const ir_layer *with_pixels_folded(arena *pool, const ir_layer *layer, int64_t pixels);
