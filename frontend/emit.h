// The functions that importers build IR nodes with.
#pragma once

#include "frontend/import.h"

// The first of these that is called is the node's reason. The second is for types and shapes.
void refuse(node_import *node, const char *format, ...) __attribute__((format(printf, 2, 3)));
void refuse_shapes(node_import *node, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

rt_tensor tensor_of(const node_import *node, int value);
int known_rank(node_import *node, int value); // refuses the node if the rank is unknown
const char *node_name(const node_import *node);

// Fills in the name and origins of `emitted`, and adds it.
void emit_node(node_import *node, rt_node emitted);
int emit(node_import *node, rt_op op, const rt_attributes *attributes, const int *inputs,
         int input_count);
int emit_binary(node_import *node, rt_binary function, int a, int b);
int emit_cast(node_import *node, int x, rt_type type);
int emit_reshape_like(node_import *node, int x, int model);
int emit_trailing_ones(node_import *node, int x, int count);
int emit_constant(node_import *node, rt_tensor tensor);
int emit_integers(node_import *node, const int64_t *values, int count);
int emit_scalar_like(node_import *node, int model, double value);
int emit_axes(node_import *node, int first, int end); // the list first, first + 1, ... end - 1

#define ATTRIBUTES(...) (&(rt_attributes){__VA_ARGS__})
#define EMIT(node, op, attributes, ...)                                                            \
    emit(node, op, attributes, (int[]){__VA_ARGS__}, COUNT_OF(((int[]){__VA_ARGS__})))
#define INTEGERS(node, ...)                                                                        \
    emit_integers(node, (int64_t[]){__VA_ARGS__}, COUNT_OF(((int64_t[]){__VA_ARGS__})))

// The row's IR operator, on the node's own inputs, outputs and attributes.
void import_direct(node_import *node);
