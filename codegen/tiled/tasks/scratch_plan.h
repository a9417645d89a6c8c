// Chooses the buffers that stay in the scratchpad. A buffer that is made and used up within one
// weave or loop needs room only for what is under way, and goes round that room as a ring.
//
// How much that is depends on the schedule, and the schedule on what stays. So a first schedule is
// made on hopes, with every buffer whole, and its transfers settle the plan for a second one.
#pragma once

#include "codegen/tiled/tasks/graph.h"

typedef struct {
    int first, last; // layers
} buffer_use;

typedef struct {
    const layer_program *program;
    const machine *on;
    buffer_home *homes; // for each buffer
    buffer_use *uses;   // likewise; both -1 if it cannot stay, as when the host reads or writes it
} scratch_plan;

// Hopes for the buffers that are small beside the scratchpad. `offset_bytes` is of the work area.
scratch_plan scratch_plan_start(arena *pool, const layer_program *program, const machine *on,
                                const int64_t *offset_bytes);

// Whether these layers alone use a buffer that can stay, but is too large to hope for whole.
bool scratch_plan_wants_ring(const scratch_plan *plan, int first, int count);

// Hopes for rings for all the buffers that these layers alone use.
void scratch_plan_hope_for_rings(scratch_plan *plan, int first, int count);

// Takes that back, for layers that will run one by one. It leaves a settled plan as it is.
void scratch_plan_give_up_rings(scratch_plan *plan, int first, int count);

// How many scratchpads the hoped-for rings would fill, for the tasks that `graph` has added to
// `before`.
double scratch_plan_ring_share(const task_graph *before, const task_graph *graph,
                               const layer_program *program);

// Gives room to the buffers that gain most for it. `graphs` has one for each segment.
void scratch_plan_settle(scratch_plan *plan, const task_graph *graphs, const bool *joins_previous);

// Whether the layers have a ring, and so must keep the order of the first schedule's tiles.
bool scratch_plan_has_ring(const scratch_plan *plan, int first, int count);

// Whether each settled ring holds all that these graphs need at once.
bool scratch_plan_holds(const scratch_plan *plan, const task_graph *graphs);
