// Finds the tilings of a layer that fit the core, and ranks them by a closed-form cost.
#pragma once

#include "codegen/tiled/tiling/tile.h"

enum { SHORTLIST_LENGTH = 24 };

typedef struct {
    int count; // 0 if no tiling fits
    tiling plans[SHORTLIST_LENGTH];
    double cycles[SHORTLIST_LENGTH]; // rising
} shortlist;

shortlist search_tilings(const layer_mapping *map);

// The cycles for which one tile keeps the engine busy, its descriptor's included.
double tile_engine_cycles(const layer_mapping *map, const tile_loops *loops, int64_t pixels);
