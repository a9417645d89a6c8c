// Computes a node at compile time.
#pragma once

#include "base/arena.h"
#include "runtime/graph/graph.h"

// Runs a node whose inputs are all constants, DEQUANTIZE included, and gives its outputs' tensors
// with data in `pool`. NULL, with `error` set, on failure.
rt_tensor *fold_call(arena *pool, const rt_call *call);
