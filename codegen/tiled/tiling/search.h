// Finds the tilings of a layer that fit the core, and ranks them by a closed-form cost.
#pragma once

#include "codegen/tiled/tiling/tile.h"

enum { SHORTLIST_LENGTH = 24 };

typedef struct {
    int count; // 0 if no tiling fits
    tiling plans[SHORTLIST_LENGTH];
    double cycles[SHORTLIST_LENGTH]; // rising
} shortlist;

// Also sets `map`, to the layer's own mapping or to that of a faster layer with the same results.
shortlist search_layer(arena *pool, const layer_program *program, int index, const machine *on,
                       layer_mapping *map);
