// A back end turns the integer IR into one architecture's hardware. The compiler knows it only
// through this interface, and codegen/backends.h finds a target's.
#pragma once

#include "codegen/boards/ports.h"
#include "codegen/package/plan.h"
#include "codegen/target/target.h"
#include "ir/lower/partition.h"

// Worked out from a core's parameters, without running a tool.
typedef struct {
    resources used;
    int multipliers;     // MACs a clock
    int64_t onchip_bits; // width x depth of every RAM; this one is exact
} core_estimate;

// Those that give false have said why.
typedef struct {
    // The target's core before a model is known. Under a budget, it is the largest that fits.
    bool (*target_core)(diag *log, const target *where, int activation_bits, core_config *core);

    // What it refuses. The nodes past its limits go to the host. A program that it does not accept
    // is an error, which comes before calibration and so from the layers' structure alone.
    void (*limits)(const core_config *core, partition_options *options);
    bool (*accepts)(diag *log, const target *where, const core_config *core,
                    const layer_program *program);

    // Chooses the core for a quantized program, and plans the program's run on it.
    bool (*plan)(arena *pool, diag *log, const target *where, const layer_program *program,
                 core_config *core, hardware_plan *plan);

    // Of a core that has a shape of its own. A streaming core's is in its plan.
    core_estimate (*estimate)(const target *where, const core_config *core);

    // Writes the Verilog into `folder`. codegen/boards/ports.h gives its top module and file list.
    bool (*emit)(arena *pool, diag *log, const core_config *core, const hardware_plan *plan,
                 const char *folder);
} backend;

// None for NULL, as a tiled core's plan has.
stream_buses stream_buses_of(arena *pool, const stream_interface *streams);
