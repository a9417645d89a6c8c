// What follows from a model's own quantizers: which later values are whole multiples of some step.
// A sum of products of quantized tensors is one, so it can be stored exactly and with no samples.
#pragma once

#include "ir/layers/interval.h"
#include "ir/partition/given.h"

typedef struct value_grid {
    double step;    // 0 if the values may be anything
    interval range; // whatever the model's inputs are
} value_grid;

// By value. A constant has one only where it meets a value that has.
const value_grid *find_grids(arena *pool, const rt_graph *graph);

// The numbers that hold a grid exactly in so many bits. Else the scale is 0.
given_numbers numbers_on_grid(value_grid grid, int bits);
