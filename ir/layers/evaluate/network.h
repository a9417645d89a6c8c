// What calibration, the integer model and error analysis run, and the samples that they run it on.
#pragma once

#include "base/arena.h"
#include "base/diag.h"
#include "ir/layers/layer.h"
#include "runtime/kernels/interpreter.h"

// A host graph, whose SEGMENT nodes are the segments of `program`.
typedef struct {
    const rt_graph *graph;
    const layer_program *program;
    rt_hook custom; // for custom operators, or NULL
    void *custom_state;
} network;

// Samples are read one at a time, and may be read more than once.
typedef struct {
    int64_t count;
    // One tensor for each input of the graph, valid until the next read. NULL after an error, which
    // it has reported.
    const rt_tensor *(*read)(void *state, int64_t index);
    const char *(*label)(void *state, arena *pool, int64_t index); // "sample 3 of 'calib.npy'"
    void *state;
} sample_source;

const layer_segment *segment_of(const layer_program *program, const rt_call *call);

// rt_run, with `segment` called for the SEGMENT nodes.
rt_status network_run(rt_context *context, const network *net, rt_hook segment, void *state,
                      const rt_tensor *inputs, rt_tensor *outputs);

// For after a failed run. `label` says which sample it was. Yields false.
bool network_report_failure(diag *log, const rt_context *context, const char *label);

void network_release_outputs(rt_context *context, const network *net, rt_tensor *outputs);
