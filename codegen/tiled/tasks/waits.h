// The one pass that decides what each task waits for, from the regions alone.
#pragma once

#include "codegen/tiled/tasks/graph.h"

// A region on chip that has been written, and the tasks that have touched it.
typedef struct {
    int64_t place, end;
    engine writer;
    int32_t written_by;               // how many of that engine's tasks must finish for it
    int32_t read_until[ENGINE_COUNT]; // and of each engine's, for it to be free
} written_region;

typedef struct {
    written_region *regions; // in the order of their places
    int count;
    int oldest;                       // the first that has not been overwritten
    int32_t free_after[ENGINE_COUNT]; // covers the readers of all before that
} space_history;

// What the pass remembers of the tasks that it has seen. It starts zeroed, and a copy taken between
// weaves is a snapshot to go back to, since no layer reads what another left on chip.
typedef struct {
    space_history spaces[ON_CHIP_SPACES];
    int seen, seen_of[ENGINE_COUNT];
    int layer, earlier_stores; // the stores before this layer's turn
} wait_history;

// Sets `after` in the tasks that were added since the last call.
void derive_waits(wait_history *history, task_graph *graph);
