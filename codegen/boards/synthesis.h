// Measures an emitted core with Yosys and, on Lattice's devices, nextpnr.
#pragma once

#include "codegen/boards/ports.h"
#include "codegen/boards/tools.h"

typedef struct {
    const char *yosys, *nextpnr; // programs, or NULL for the usual ones
    routing_options routing;     // a core that does not fit its device is never placed
    const core_port *ports;      // of the top module, the clock first
    int port_count;
} synthesis_options;

// The job's target is the package's own. Scripts, logs and netlists are left in its folder.
bool synthesize(const tool_job *work, const char *package_folder, const synthesis_options *options,
                synthesis_result *result);
