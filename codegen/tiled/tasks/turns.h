// Orders the tiles of a weave, so that neither the engine nor the read channel waits for the other.
#pragma once

#include "codegen/tiled/tasks/sequence.h"
#include "codegen/tiled/tiling/search.h"

enum { MOST_WOVEN_LAYERS = 8, PACES = 6, DRAINING_PACES = 8 };

// The draining ones come last. They keep the layers abreast, which keeps rings short.
static inline int pace_count(const machine *on) {
    return PACES + (on->core.scratch_bytes ? DRAINING_PACES : 0);
}

// What rehearsals may vary. Each choice counts from 0.
typedef struct {
    int grains[MOST_WOVEN_LAYERS]; // each layer's tiling
    int pace;                      // how long turns are, and how far ahead their loads are planned
} weave_plan;

weave_plan weave_plan_at(int grain); // the same for all layers

// The layers start in order, and can be run only together.
void sequence_weave(sequence *state, const layer_options *layers, int count,
                    const weave_plan *plan);
