// Before a layer that normalizes gives the results of some pixels, the engine sweeps their whole
// rows once for each statistic. A sweep is planned as a layer of its own, which has no output.
#pragma once

#include "codegen/tiled/tiling/tile.h"

enum { MOST_SWEEPS = 2 };

typedef struct {
    ir_layer layer;
    layer_mapping map; // of `layer`, so a sweep cannot be moved
    // The vector unit first reduces each row to a block of lanes, which is faster than the
    // requantizer.
    bool folds;
    bool reads_input; // the layer's own, which may then be on chip already
} row_sweep;

// Yields how many there are.
int list_sweeps(const layer_mapping *map, row_sweep sweeps[MOST_SWEEPS]);

// The layer's own tiles of pixels, and as much of their rows at a time as suits that.
tiling sweep_tiling(const row_sweep *sweep, const layer_mapping *map, const tiling *plan);

// The loops over a part of each row, in place of those of loops_of_tile.
tile_loops sweep_loops(const row_sweep *sweep, const tiling *plan, const tile *part);

// What all the sweeps of one tile of pixels take of the engine and of the read channel.
typedef struct {
    double engine, reads;
} sweep_costs;

sweep_costs costs_of_sweeps(const layer_mapping *map, const tiling *plan);

// From a sweep's last results to the setup after it, beyond any tile's latency.
double sweep_latency(const layer_mapping *map);
