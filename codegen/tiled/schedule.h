// From the integer IR to what a core reads: descriptors, packed weights and a memory plan.
#pragma once

#include "base/arena.h"
#include "base/diag.h"
#include "codegen/package/plan.h"
#include "codegen/tiled/core/machine.h"
#include "ir/layers/layer.h"

// Fails only past the limits of the descriptor format.
bool schedule_program(arena *pool, diag *log, const layer_program *program, const machine *on,
                      hardware_plan *result);

// The estimate that schedule_program would give, or INT64_MAX if it would fail.
int64_t schedule_cycles(const layer_program *program, const machine *on);

// Whether the core can address the program's work area. This and the next need no fixed numbers.
bool schedule_check_work_area(diag *log, const layer_program *program, const machine *on);

// A quick estimate from the tiling alone, for choosing among cores.
int64_t schedule_rough_cycles(const layer_program *program, const machine *on);
