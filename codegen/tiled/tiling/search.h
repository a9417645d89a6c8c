// Finds the tilings of a layer that fit the core, and ranks them by a closed-form cost.
#pragma once

#include "base/arena.h"
#include "codegen/tiled/tiling/tile.h"

enum { SHORTLIST_LENGTH = 24, GRAINS = 6, SLIM_GRAINS = 6, USUAL_GRAIN = 2 };
enum { MOST_WOVEN_TILES = 4096 }; // of one layer; this bounds the time spent on rehearsals

typedef struct {
    double alone;                       // cycles for the layer by itself
    double engine, reads;               // how long it keeps the engine and the read channel busy
    double weight_words, scaling_words; // of all its tiles
    double band_inputs;                 // the elements of the input's buffer that a band spans
    double tiles, bands;                // of outputs; a band is a row of tiles
} tiling_costs;

typedef struct {
    tiling plan;
    tiling_costs costs;
} costed_tiling;

// A layer's candidates, before any has been chosen.
typedef struct {
    layer_mapping map;       // the layer's own, or that of a faster layer with the same results
    const char *restated_as; // in that case, how
    int count;               // 0 if no tiling fits
    costed_tiling best[SHORTLIST_LENGTH]; // for the layer by itself, fastest first
    // For taking turns with other layers: these make their rows of outputs in order, in ever
    // smaller tiles. Small tiles give the turns more freedom, and large ones read less twice.
    // The slim ones come last. Their ever narrower bands leave room for rings in a scratchpad.
    costed_tiling woven[GRAINS + SLIM_GRAINS];
} layer_options;

static inline int grain_count(const machine *on) {
    return GRAINS + (on->core.scratch_bytes ? SLIM_GRAINS : 0);
}

layer_options search_layer(arena *pool, const layer_program *program, int index, const machine *on);
