// What a compiled model keeps from one run to the next.
#pragma once

#include "codegen/package/plan.h"
#include "ir/lower/partition.h"

typedef struct {
    const char *input, *output;
    const rt_tensor *shape;
    bool on_device;
} kept_state;

// Yields how many there are.
int report_states(arena *pool, const partition *parts, kept_state **states);

// "all", "some" or "none": the constants that a run leaves on chip for the next.
const char *report_kept_constants(const partition *parts, const hardware_plan *plan);
