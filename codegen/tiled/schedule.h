// From the integer IR to what a core reads: descriptors, packed weights and a memory plan.
#pragma once

#include "base/arena.h"
#include "base/diag.h"
#include "codegen/package/plan.h"
#include "codegen/target/core.h"

// The units that a program needs.
unsigned schedule_units(const layer_program *program);

// Fails only past the limits of the descriptor format.
bool schedule_program(arena *pool, diag *log, const layer_program *program, const core_config *core,
                      hardware_plan *result);

// A quick estimate from the tiling alone, for choosing among cores. Needs no fixed numbers.
int64_t schedule_rough_cycles(const layer_program *program, const core_config *core);
