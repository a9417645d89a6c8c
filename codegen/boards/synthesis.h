// Measures an emitted core with Yosys and, on Lattice's devices, nextpnr.
#pragma once

#include "codegen/boards/ports.h"
#include "codegen/target/target.h"

typedef struct {
    const char *yosys, *nextpnr; // programs; the second may be NULL for the family's usual one
    bool routes;                 // if it can; a core that does not fit its device is never routed
    int seed;
    const core_port *ports; // of the top module, the clock first
    int port_count;
} synthesis_options;

typedef struct {
    resources used;
    const char *yosys_version;
    double clock_mhz; // reached after routing, or 0
} synthesis_result;

// `where` is the package's own target. Scripts, logs and netlists are left in `work_folder`.
bool synthesize(arena *pool, diag *log, const target *where, const char *package_folder,
                const char *work_folder, const synthesis_options *options,
                synthesis_result *result);

// Adds cells of one of Yosys's types to a tally. False for a type that we do not know.
bool synthesis_count_cells(fpga_family family, const char *type, double count, resources *used);
