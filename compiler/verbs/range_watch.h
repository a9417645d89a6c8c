// Warns when a package's inputs are unlike the samples that it was calibrated on. Its results are
// then poor, and nothing else shows it.
#pragma once

#include "codegen/package/contents.h"
#include "ir/layers/evaluate/clipping.h"
#include "samples/samples.h"

typedef struct {
    const package *contents;
    clip_tally total;
    // The sample with the largest share of clipped values in a tensor from the host.
    int64_t worst_sample;
    int worst_buffer;
    clip_count worst;
} range_watch;

range_watch range_watch_start(arena *pool, const package *contents);
void range_watch_add(range_watch *watch, int64_t sample, const clip_tally *clips);

// Both are for when all the samples have been read.
void warn_of_clipping(arena *pool, diag *log, const range_watch *watch, const sample_set *samples);
void warn_of_faint_inputs(diag *log, const package *contents, const sample_set *samples);
