// How a model that arrived quantized stores its tensors.
#pragma once

#include "ir/graph/model.h"

typedef struct {
    double scale; // 0 if it does not say
    int32_t zero_point, low, high;
    int bits;
    rt_whole rounding;
} given_numbers;

// Of a QUANTIZE or DEQUANTIZE with one constant scale, in signed form. Else the scale is 0.
given_numbers numbers_of(const rt_graph *graph, const rt_node *node);

// What that form takes off such a node's integers: half their range if they are unsigned.
int32_t unsigned_lowering(const rt_graph *graph, const rt_node *node);

// Whether an integer means the same in both.
static inline bool same_numbers(given_numbers a, given_numbers b) {
    return a.scale == b.scale && a.zero_point == b.zero_point && a.bits == b.bits;
}

// By value: whether it comes from the model's inputs by elementwise work and moves alone.
const bool *find_raw_values(arena *pool, const rt_graph *graph);
