// The back ends, and what is done alike for all of them.
#pragma once

#include "codegen/backend.h"

const backend *backend_of(const target *where);

static inline core_estimate estimate_core(const target *where, const core_config *core) {
    return backend_of(where)->estimate(where, core);
}

static inline core_estimate estimate_planned_core(const target *where, const core_config *core,
                                                  const hardware_plan *plan) {
    return plan->streams
               ? (core_estimate){plan->streams->area, plan->multipliers, plan->streams->memory_bits}
               : estimate_core(where, core);
}

// Warns if the core is estimated not to fit the device, or the model the contiguous memory.
void warn_if_over_target(diag *log, const target *where, const core_config *core,
                         int64_t dram_bytes);

// All that a package holds about hardware: rtl/, target.yaml and integration/. The core of an
// earlier package keeps its Verilog, byte for byte. `dram_bytes` sizes the device tree's buffer.
bool emit_hardware(arena *pool, diag *log, const target *where, const core_config *core,
                   const hardware_plan *plan, int64_t dram_bytes, const char *package_folder);
