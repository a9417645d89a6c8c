// Runs one sample through a package's driver on its RTL, and checks every layer and every output
// against the integer model (sim/reference.h). Several threads may each run one at the same time.
#pragma once

#include "ir/layers/evaluate/clipping.h"
#include "runtime/graph/context.h"
#include "sim/package_build.h"
#include "sim/platform.h"

typedef struct {
    int64_t runs; // chunks count singly
    harness_counts counts;
} layer_totals;

// Layers overlap, so each is charged the cycles from the last write of the one before to its own.
typedef struct {
    layer_totals *layers;
    // The host's time before each segment, its copies included; a last item is the time after all.
    double *host_seconds;
    uint64_t cycles, read_bytes, write_bytes;
    o2r_clipping clipping; // as the driver gives it; O2R_UNKNOWN for what it does not
} simulation_totals;

// What lasts from one sample to the next, for a model with state: one core and one driver, which
// the first sample starts. Set `state`, use it on one thread, and close `board` at the end.
typedef struct {
    rt_state state; // the integer model's
    sim_platform board;
    void *model; // the driver's
    size_t host_bytes;
} sim_sequence;

typedef struct {
    sim_sequence *sequence; // NULL for a sample that stands alone
    const package *contents;
    built_driver driver;
    const rt_custom_function *functions; // for the integer model
    const shim_calls *shim;
    harness_options options;                            // the seeds and the trace
    const char *label;                                  // of the sample, for messages
    void (*progress)(void *context, double share_done); // or NULL; the share is an estimate
    void *context;
} simulation;

typedef struct {
    rt_tensor *outputs;
    simulation_totals totals;
    size_t host_bytes; // more than the driver's header gives, if that did not suffice
    // The package's own host kernels gave other results than this program's, so `run` may differ.
    bool host_nodes_differ;
    clip_tally clips; // in the integer model
} simulation_result;

simulation_totals simulation_totals_start(arena *pool, const layer_program *program);
void simulation_totals_add(simulation_totals *sum, const simulation_totals *part,
                           const layer_program *program);

// The result is in `pool`.
bool simulate(arena *pool, diag *log, const simulation *job, const rt_tensor *inputs,
              simulation_result *result);
