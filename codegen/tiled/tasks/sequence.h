// Turns a tiled layer into tasks: each tile's loads, its arithmetic and its store.
#pragma once

#include "codegen/tiled/tasks/ring.h"

// Constants that have a place in the core image, and are packed once its size is known.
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
    task_graph graph;
    ring rings[ON_CHIP_SPACES];
    image_piece *pieces;
    int piece_count;
    int64_t image_bytes;
} sequence;

// Empties the graph and the on-chip memories. The core image carries on.
void sequence_begin_segment(sequence *state, arena *pool, const machine *on);

// No layer relies on what another left on chip, so each can also be run alone.
void sequence_layer(sequence *state, const layer_mapping *map, const tiling *plan);
