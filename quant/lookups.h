// Samples choose a few rows of an embedding table, and later inputs may choose any. So calibration
// also runs a copy of the graph whose look-ups give the rows that stand out most.
#pragma once

#include "ir/layers/evaluate/network.h"

typedef struct {
    const rt_graph *graph;
    sample_source samples; // the first few, or none. Reading one chooses the rows for its run
} rare_row_probe;

rare_row_probe probe_rare_rows(arena *pool, const rt_graph *graph, const sample_source *samples);
