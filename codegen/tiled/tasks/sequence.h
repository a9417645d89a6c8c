// Turns a tiled layer into tasks: each tile's loads, its arithmetic and its store.
#pragma once

#include "codegen/tiled/tasks/ring.h"
#include "codegen/tiled/tiling/sweeps.h"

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
    const buffer_home *homes;
    task_graph graph;
    ring rings[ON_CHIP_SPACES];
    image_piece *pieces;
    int piece_count;
    int64_t image_bytes;
} sequence;

// Empties the graph and the on-chip memories. The core image carries on.
void sequence_begin_segment(sequence *state, arena *pool, const machine *on);

// One layer's way through its tiles.
typedef struct {
    sequence *state;
    const layer_mapping *map;
    const tiling *plan;
    const core_config *core;
    task_graph *graph;
    region setup, table, shared_scaling; // what every tile of the layer reads
    tile part;                           // the next one
    int64_t item, step;
    bool started, finished;
    row_sweep *sweeps; // if the layer normalizes
    int sweep_count;
    bool reads_divisor; // this is the walk of a sweep, over another view than the layer's input
    // Every pixel tile takes the same constants in the same order, so the first one places them.
    int *pieces; // the layer's, by their numbers in the sequence
    int piece_count, first_piece, next_piece;
    int layer_pieces; // the first so many serve every tile
} tile_walk;

// From here on, no layer relies on what those before left on chip, but for a table that it shares.
void sequence_forget(sequence *state);

tile_walk walk_begin(sequence *state, const layer_mapping *map, const tiling *plan);

// Starts the tiles of a layer in a loop over again, for one of its steps.
void walk_take_step(tile_walk *walk, int64_t step);

// Adds the tasks of the next tile of outputs, after a setup if the last tile was another layer's.
void walk_on(tile_walk *walk);

// A whole layer, which can be run alone.
void sequence_layer(sequence *state, const layer_mapping *map, const tiling *plan);
