// Short runs of IR nodes, and checks of operands, that many importers need.
#pragma once

#include "frontend/emit.h"

// RT_UNKNOWN if the rank or that size is unknown, or there is no such axis. It may be negative.
int64_t length_of(const node_import *node, int x, int axis);
// As length_of, but refuses the node and gives 1 unless the size is known and positive.
int64_t known_length(node_import *node, int x, int axis, const char *what);
// An axis of `x` made non-negative. Refuses the node and gives 0 if there is no such axis.
int resolved_axis(node_import *node, int x, int64_t axis);

// These accept an absent value. `what` names it for the user, and `dims` may hold RT_UNKNOWN.
void expect_float(node_import *node, int x, const char *what);
void expect_rank(node_import *node, int x, const char *what, int least, int most);
void expect_shape(node_import *node, int x, const char *what, const int64_t *dims, int rank);
#define EXPECT_SHAPE(node, x, what, ...)                                                           \
    expect_shape(node, x, what, (int64_t[]){__VA_ARGS__}, COUNT_OF(((int64_t[]){__VA_ARGS__})))

// For inputs that follow optional ones, which a row cannot require.
void require_inputs(node_import *node, int first, int last);

// Gives the node's output `index` this value, if the node has such an output.
void set_output(node_import *node, int index, int value);

// A constant for the caller to fill at once. Refuses the node, and has no data, if it is too large.
int emit_zeros(node_import *node, rt_tensor shape);

int emit_function(node_import *node, rt_unary function, int x);
int emit_with_number(node_import *node, rt_binary function, int x, double number);
int emit_scaled(node_import *node, int x, double factor);
int emit_sum(node_import *node, int a, int b); // either may be absent
int emit_where(node_import *node, int condition, int a, int b);
int emit_reduce_axis(node_import *node, rt_reduction function, int x,
                     int64_t axis);                                               // keeps the axis
int emit_unit_vectors(node_import *node, int x, rt_reduction norm, int64_t axis); // zeros stay
int emit_widened(node_import *node, int x); // float16 becomes float32

int emit_index(node_import *node, int64_t value);      // an int64 scalar
int emit_length(node_import *node, int x, int axis);   // an int64 scalar
int emit_positions(node_import *node, int end);        // 0, 1, ... up to that scalar
int emit_new_axis(node_import *node, int x, int axis); // of length 1
int emit_part(node_import *node, int x, int axis, int64_t start, int64_t end);
int emit_element(node_import *node, int x, int axis, int64_t index); // drops the axis
int emit_join(node_import *node, int axis, int a, int b);            // either may be absent
int emit_reversed(node_import *node, int x, int axis);
int emit_permuted(node_import *node, int x, const int64_t *order, int rank);

#define PERMUTED(node, x, ...)                                                                     \
    emit_permuted(node, x, (int64_t[]){__VA_ARGS__}, COUNT_OF(((int64_t[]){__VA_ARGS__})))
// A size of 0 keeps that of x.
#define RESHAPED(node, x, ...) EMIT(node, RT_OP_RESHAPE, NULL, x, INTEGERS(node, __VA_ARGS__))
