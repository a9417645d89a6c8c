// Turns a tiled layer into descriptors: each tile's loads, its arithmetic and its store.
#pragma once

#include "codegen/tiled/tasks/queues.h"
#include "codegen/tiled/tasks/ring.h"
#include "codegen/tiled/tiling/tile.h"

// Constants that have a place in the image, and are packed once the image's size is known.
typedef struct {
    int target; // a TARGET: which of the layer's constants
    const layer_mapping *map;
    tiling plan;
    tile part;
    int64_t offset_bytes;
} image_piece;

// A copy of this struct, taken between layers, is a snapshot to go back to.
typedef struct {
    const layer_program *program;
    const int64_t *buffer_offset_bytes;
    queues lists;
    ring activations, weights, scaling, tables;
    image_piece *pieces;
    int piece_count;
    int64_t image_bytes;
} sequence;

// Empties the queues and the on-chip buffers. The image carries on.
void sequence_begin_segment(sequence *state, arena *pool, const core_config *core);

// No layer relies on what another left on chip, so each can also be run alone.
void sequence_layer(sequence *state, const layer_mapping *map, const tiling *plan);

void pack_piece(const image_piece *piece, uint8_t *image);
