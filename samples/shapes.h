// How the shape of an array relates to the shape of an input.
#pragma once

#include "base/arena.h"
#include "runtime/graph/tensor.h"

typedef struct {
    rt_tensor sample; // the input, with its unknown dimensions filled in
    int64_t count;
    bool stacked;
} shape_match;

bool shape_matches(const rt_tensor *input, const rt_tensor *array, shape_match *match);

// The likely cause of a mismatch and its remedy, starting with "; ". May be empty.
const char *shape_advice(arena *pool, const rt_tensor *input, const rt_tensor *array);
