// The COMPUTE descriptors of a layer.
#pragma once

#include "codegen/tiled/tasks/queues.h"
#include "codegen/tiled/tiling/tile.h"

// Where a tile's operands lie in the core's buffers.
typedef struct {
    int64_t activations, weight_word, scaling_word;
} tile_places;

void queue_setup(queues *lists, const layer_mapping *map, const tiling *plan, int table_bank);

// Adds one descriptor or, for a filter, one for each stretch of rows that are alike.
void queue_tile(queues *lists, const layer_mapping *map, const tiling *plan, const tile *part,
                const tile_places *places);

bool tile_ends_reduction(const layer_mapping *map, const tile *part);
