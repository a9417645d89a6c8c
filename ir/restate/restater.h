// One pass over the graph: an editor, and what the passes here need to know besides.
#pragma once

#include "base/numbers.h"
#include "ir/partition/editor.h"
#include "ir/partition/grids.h"

typedef struct restater restater;

// Yields false if the node is to stay as it is.
typedef bool restating_pass(restater *re);
restating_pass restate_softmax, restate_window, restate_integer_node, restate_thresholds,
    restate_factors, restate_shared_source;

struct restater {
    restating_pass *pass;
    editor *edit;
    const placing *state;       // the arrays below go by the numbers of its graph
    const bool *raw;            // see find_raw_values
    bool *done;                 // by node: an earlier one has taken its work in
    const rt_node **quantizers; // by value: the QUANTIZE whose integers it holds, or NULL
    const rt_node *node;        // the one at hand, whose first input and outputs have known shapes
};

#define WITH(...) ((rt_attributes){__VA_ARGS__})
#define PUT(re, op, attributes, ...)                                                               \
    edit_add((re)->edit, op, attributes, 1, COUNT_OF(((int[]){__VA_ARGS__})), (int[]){__VA_ARGS__})
#define LIST(re, ...)                                                                              \
    builder_integers(&(re)->edit->builder, (int64_t[]){__VA_ARGS__},                               \
                     COUNT_OF(((int64_t[]){__VA_ARGS__})))

static inline int put_affine(const restater *re, int x, double gain, double bias) {
    if (gain == 1 && bias == 0)
        return x;
    return PUT(re, RT_OP_UNARY, WITH(.function = RT_UNARY_AFFINE, .alpha = gain, .beta = bias), x);
}

// A constant for the caller to fill.
static inline int put_zeros(const restater *re, rt_tensor shape) {
    return builder_constant(&re->edit->builder, re->node->name, shape);
}
