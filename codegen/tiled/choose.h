// Chooses the core for a target: as stated, as fixed by an earlier package, or under a budget.
#pragma once

#include "codegen/target/target.h"
#include "ir/layers/layer.h"

// The core that has at least these units. Under a budget it is the largest that fits.
bool largest_core(diag *log, const target *where, int activation_bits, unsigned units,
                  core_config *result);

// The core for a quantized program. Under a budget it is the fastest that fits, named in a note.
bool fastest_core(diag *log, const target *where, const layer_program *program,
                  core_config *result);

// If the target fixes its core, says why that one has another precision or lacks a unit.
bool check_fixed_core(diag *log, const target *where, int activation_bits, unsigned units);
