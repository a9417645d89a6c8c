// The state that the passes of the partitioner share.
#pragma once

#include "ir/graph/model.h"
#include "ir/graph/uses.h"
#include "ir/partition/placement.h"

// Enough rows for the arithmetic to hide the loading of each weight.
enum { CHUNK_ROWS = 128 };

typedef struct {
    arena *pool;
    const ir_model *model;
    const partition_options *options;
    rt_graph graph; // the model's, with quantized weights made into float constants
    value_uses *uses;
    const rt_node **dequantizers;   // by value: what made such a weight, or NULL
    const struct value_grid *grids; // by value
    // By value, where only the first dimension is unknown: the earliest value with the same rows.
    int *row_source;
    const char *no_row_unit; // why Softmax and its like stay on the host, or NULL
    int *masks;              // the values that ir/partition/masks.h has made
    int mask_count;
    const char **host_reasons; // by node; NULL for the accelerator
    int *segments;             // by node; NO_SEGMENT for the host
    int segment_count;
    int *schedule; // all nodes in running order, those of a segment together
} placing;
