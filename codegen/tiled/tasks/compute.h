// The tasks of the COMPUTE engine. The caller adds their regions.
#pragma once

#include "codegen/tiled/tasks/graph.h"
#include "codegen/tiled/tiling/sweeps.h"

task *add_setup(task_graph *graph, const layer_mapping *map, const tiling *plan, int table_bank);

// Adds one task or, for a filter, one for each stretch of rows that are alike.
void add_tile(task_graph *graph, const layer_mapping *map, const tiling *plan, const tile *part);

bool tile_ends_reduction(const layer_mapping *map, const tile *part);

// The one task that sweeps a part of some pixels' rows.
task *add_sweep(task_graph *graph, const row_sweep *sweep, const tiling *plan, const tile *part);
