// Writes the core image: constant buffers, then each layer's constants, then each segment's
// descriptors, then room for the queues to read ahead.
#pragma once

#include "codegen/package/plan.h"
#include "codegen/tiled/tasks/sequence.h"

// `state` has been through every segment, and `graphs` has one for each.
int64_t core_image_bytes(const machine *on, const sequence *state, const task_graph *graphs);

// Fills the plan's zeroed image, and its layers' offsets.
void core_image_write(const machine *on, const sequence *state, const task_graph *graphs,
                      hardware_plan *plan);
