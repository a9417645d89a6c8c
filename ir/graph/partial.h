// Small tensors of which only some elements are known at compile time, such as the shape of a batch
// of boxes. Following them through shape arithmetic keeps the other dimensions static.
#pragma once

#include "base/arena.h"
#include "runtime/graph/graph.h"

// A tag says whether its element is known. A positive one names the dimension that it equals.
enum { TAG_KNOWN = 0, TAG_UNKNOWN = -1 };

typedef struct {
    rt_tensor values; // 1 where unknown
    rt_tensor tags;   // int64, of the same shape
} partial_value;

// The outputs of an inferred call, or NULL if nothing is known of them. `inputs` has an entry for
// each operand, which is NULL unless that is partly known.
partial_value *partial_evaluate(arena *pool, const rt_call *call,
                                const partial_value *const *inputs);

bool partial_is_complete(const partial_value *partial);

// As int64, with RT_UNKNOWN_ELEMENT in the gaps.
rt_tensor partial_operand(arena *pool, const partial_value *partial);

// A constant shape operand that does to the call's input what `shape` would, or NULL.
rt_tensor *partial_fix_reshape(arena *pool, const rt_call *call, const partial_value *shape);
