// What the steps of the partitioner share.
#pragma once

#include "ir/graph/uses.h"
#include "ir/lower/partition.h"

// Enough rows for the arithmetic to hide the loading of each weight.
enum { CHUNK_ROWS = 128 };

// How a model that arrived quantized stores a tensor.
typedef struct {
    double scale; // 0 if it does not say
    int32_t zero_point;
    int bits;
} given_numbers;

typedef struct {
    arena *pool;
    const ir_model *model;
    const partition_options *options;
    rt_graph graph; // the model's, with quantized weights made into float constants
    value_uses *uses;
    const rt_node **dequantizers; // by value: what made such a weight, or NULL
    // By value, where only the first dimension is unknown: the earliest value with the same rows.
    int *row_source;
    const char **host_reasons; // by node; NULL for the accelerator
    int *segments;             // by node; NO_SEGMENT for the host
    int segment_count;
    int *schedule; // all nodes in running order, those of a segment together
} placing;

// Fills `row_source`, and gives a reason to each node that cannot or should not be accelerated.
void find_host_nodes(placing *state);

// Gives a reason to the nodes that work on box coordinates, masks or a normalization's statistics.
void keep_wide_values_in_float(placing *state);

// Sends work that is not worth a round trip to the host too, and groups the rest into segments.
void form_segments(placing *state);

// How many of a node's first inputs are data. The rest decide its geometry, or are its weights.
int data_input_count(const rt_node *node);

// Whether it only rearranges or renames values.
bool only_moves_data(const rt_node *node);

// Of a QUANTIZE or DEQUANTIZE with one constant scale, in signed form. Else the scale is 0.
given_numbers numbers_of(const rt_graph *graph, const rt_node *node);

static inline bool same_numbers(given_numbers a, given_numbers b) {
    return a.scale == b.scale && a.zero_point == b.zero_point && a.bits == b.bits;
}
