// From the partial shape in a target file to a legal core.
#pragma once

#include "base/arena.h"
#include "base/diag.h"
#include "codegen/target/core.h"

enum { UNIT_COUNT = 7, CORE_SIZE_COUNT = 13 };

// One name for each bit of core_unit, then "all" and "used"; ended by NULL.
extern const char *const unit_names[];

// Fills the zero fields of a target's shape, and converts its 16-bit sizes to this precision.
// `shape->paired` allows pairing; the result pairs only if it can.
core_config core_from_shape(const core_config *shape, int activation_bits, unsigned units);

// Reports every rule of core.h that the core breaks, each after `source` and a colon.
bool core_check(diag *log, const char *source, const core_config *core);

typedef struct {
    const char *name;
    int value;
} core_parameter;

// Every field but `paired` and `units`.
void core_list_sizes(const core_config *core, core_parameter sizes[CORE_SIZE_COUNT]);

// Such as "vector, side".
const char *core_unit_list(arena *pool, unsigned units);
