// What the accelerator can do with one node, whatever is around it.
#pragma once

#include "ir/partition/placing.h"

bool accelerator_has_unit(rt_op op);

// NULL if it can run the node; else why not.
const char *accelerator_refusal(const placing *state, const rt_node *node);

// Whether each row of the node's outputs depends on the same row of its inputs alone.
bool treats_rows_apart(const rt_graph *graph, const rt_node *node);

// Whether the first dimension is unknown, and the only one that is.
bool has_unknown_rows(const rt_tensor *tensor);

// How many of a node's first inputs are data. The rest decide its geometry, or are its weights.
int data_input_count(const rt_node *node);

// Whether it only rearranges or renames values.
bool only_moves_data(const rt_node *node);

// How a model that arrived quantized stores a tensor.
typedef struct {
    double scale; // 0 if it does not say
    int32_t zero_point;
    int bits;
} given_numbers;

// Of a QUANTIZE or DEQUANTIZE with one constant scale, in signed form. Else the scale is 0.
given_numbers numbers_of(const rt_graph *graph, const rt_node *node);

static inline bool same_numbers(given_numbers a, given_numbers b) {
    return a.scale == b.scale && a.zero_point == b.zero_point && a.bits == b.bits;
}
