// One pass over the graph, and the functions that it builds nodes with.
#pragma once

#include "base/numbers.h"
#include "ir/graph/builder.h"
#include "ir/partition/grids.h"
#include "ir/partition/placing.h"

typedef struct {
    const placing *state;
    graph_builder builder;
    const rt_graph *source; // as it was before this pass; the next five go by its numbers
    const value_uses *uses;
    const bool *raw;            // see find_raw_values
    const value_grid *grids;    // NULL until grid_of is called
    bool *done;                 // by node: an earlier one has taken its work in
    const rt_node **quantizers; // by value: the QUANTIZE whose integers it holds, or NULL
    const rt_node *node;        // the one at hand, whose first input and outputs have known shapes
} restater;

// Yields false, and adds nothing, if the node is to stay as it is.
typedef bool restating_pass(restater *re);
restating_pass restate_softmax, restate_window, restate_integer_node, restate_thresholds,
    restate_factors, restate_shared_source;

rt_tensor value_tensor(const restater *re, int value);
value_grid grid_of(restater *re, int value);

// Adds a node with the name and origins of the one at hand. Work on constants is done at once.
void put_node(restater *re, rt_node node);
int put(restater *re, rt_op op, rt_attributes attributes, const int *inputs, int count);
int put_affine(restater *re, int x, double gain, double bias);
int put_shaped(restater *re, int x, const rt_tensor *shape);
int put_zeros(restater *re, rt_tensor shape); // a constant for the caller to fill

// Makes `value` the result that the model knows as `output`.
void finish_as(restater *re, int value, int output);

#define WITH(...) ((rt_attributes){__VA_ARGS__})
#define PUT(re, op, attributes, ...)                                                               \
    put(re, op, attributes, (int[]){__VA_ARGS__}, COUNT_OF(((int[]){__VA_ARGS__})))
#define LIST(re, ...)                                                                              \
    builder_integers(&(re)->builder, (int64_t[]){__VA_ARGS__}, COUNT_OF(((int64_t[]){__VA_ARGS__})))
