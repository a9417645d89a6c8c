// The folder that `run` and `sim` write: output_0.npy, ..., stacked or in a folder for each sample.
#pragma once

#include "samples/samples.h"

typedef struct {
    staged_folder folder; // add other files, then staged_commit; always staged_discard
    const rt_graph *graph;
    int64_t sample_count;
    bool stacked;
    bool folder_each; // the sizes of a stack's outputs depend on the data
} results;

bool results_begin(results *out, arena *pool, diag *log, const char *destination,
                   const rt_graph *graph, const sample_set *samples);

// One tensor for each of the graph's outputs. Samples may come in any order.
bool results_add(results *out, int64_t sample, const rt_tensor *outputs);

typedef struct {
    const char *path; // with a range such as {0..9} for the samples, if each has a folder
    const char *name; // of the output
    rt_type type;
    const char *shape; // such as "10x3x8x8"
} results_file;

// What was written for each output. `outputs` are any one sample's; `names` may be NULL for the
// graph's own.
results_file *results_describe(const results *out, const rt_tensor *outputs,
                               const char *const *names);
