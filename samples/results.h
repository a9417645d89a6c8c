// What `run` and `sim` give: output_0.npy, ..., stacked or in a folder for each sample; or the same
// arrays in memory.
#pragma once

#include "samples/samples.h"

// What one file would hold.
typedef struct {
    int rank;
    int64_t dims[RT_MAX_RANK + 1];
    char *data;
    size_t bytes;
} kept_array;

typedef struct {
    staged_folder folder; // end with results_commit; always staged_discard
    kept_array *kept;     // in place of the folder: for each output, one or one for each sample
    const rt_graph *graph;
    int64_t sample_count;
    bool stacked;
    bool folder_each; // the sizes of a stack's outputs depend on the data
} results;

// Without a destination, the outputs are kept in the pool.
bool results_begin(results *out, arena *pool, diag *log, const char *destination,
                   const rt_graph *graph, const sample_set *samples);

// One tensor for each of the graph's outputs. Samples may come in any order.
bool results_add(results *out, int64_t sample, const rt_tensor *outputs);

// These two do nothing if the outputs are kept.
bool results_add_file(results *out, const char *name, const char *contents);
bool results_commit(results *out);

typedef struct {
    const char *path; // with a range such as {0..9} for the samples, if each has a folder
    const char *name; // of the output
    rt_type type;
    const char *shape; // such as "10x3x8x8"
    // If the outputs are kept, and `path` is therefore NULL.
    const kept_array *arrays;
    int64_t array_count;
    bool is_for_each_sample;
} results_file;

// What was written for each output. `outputs` are any one sample's; `names` may be NULL for the
// graph's own.
results_file *results_describe(const results *out, const rt_tensor *outputs,
                               const char *const *names);
