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
