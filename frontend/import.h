// The state of one import, and what operators' importers are written with.
#pragma once

#include "base/numbers.h"
#include "frontend/operators.h"
#include "frontend/order.h"
#include "ir/graph/builder.h"

enum { NO_ORIGIN = -1 };

typedef struct {
    arena *pool, *scratch;
    diag *log;
    const onnx_file *file;
    const frontend_options *options;
    ir_model *model;
    const name_map *symbols; // the sizes of symbolic dimensions; NULL if declared shapes are stale
    int depth, visited_nodes, explained_mismatches;
    bool stopped; // by a fault in the file, which is in the log
} importer;

typedef struct {
    int *values;
    int count;
} value_list;

typedef struct {
    int blocker;                // 1 + the unsupported node that the value depends on, or 0
    const value_list *sequence; // if the value stands for a sequence, which no IR node may read
} value_note;

// An IR graph under construction: the model's, or a body.
typedef struct {
    graph_builder builder;
    value_note *notes; // by value
    int note_count;
    int *outer_values, *inner_values; // what a body captures
    int outer_count, inner_count;
} graph_state;

typedef struct {
    const char *name;
    const Onnx__AttributeProto *value;
} named_attribute;

typedef struct {
    named_attribute *items;
    int count;
} attribute_list;

// The names of one ONNX graph or function body. Inlined ones share their parent's `graph`.
typedef struct scope {
    importer *import;
    struct scope *parent; // whose names are visible here
    graph_state *graph;
    const Onnx__GraphProto *proto; // NULL in a function
    name_map values, initializers, declarations;
    int opset;
    const char *prefix;       // of the names of nodes
    attribute_list arguments; // of the function call that this is part of
} scope;

// One ONNX node. After a failure, the functions below do nothing and give placeholders, so an
// importer need not check each step.
struct node_import {
    scope *scope;
    const Onnx__NodeProto *proto;
    const onnx_operator *row;
    int origin, opset;
    attribute_list given;
    rt_attributes attributes; // as the row's rules have filled them in
    int *inputs, *outputs;    // `inputs` is padded with RT_NO_VALUE to the row's most inputs
    int input_count, output_count;
    int blocker; // an unsupported node that it depends on, or NO_ORIGIN
    const char *failure;
    bool failed_on_shapes;
};

// scope.c

scope scope_enter(importer *import, scope *parent, graph_state *graph,
                  const Onnx__GraphProto *proto);
graph_state *graph_state_new(importer *import);
int scope_add_input(scope *names, const char *name, rt_tensor tensor);

// False if there is no such tensor; `problem` then says why, to follow the tensor's name.
bool scope_find(scope *names, const char *name, int *value, const char **problem);

// What the file declares of a tensor, which may be stale; else a float32 of unknown shape.
rt_tensor scope_declared(scope *names, const char *name);

int value_blocker(const graph_state *graph, int value);
void value_set_blocker(graph_state *graph, int value, int origin);
const value_list *value_sequence(const graph_state *graph, int value); // NULL for a tensor
void value_set_sequence(graph_state *graph, int value, const value_list *sequence);

// nodes.c

// Imports what `slice->wanted` needs, and writes those tensors' values to `results`. False once
// the import has stopped.
bool import_slice(scope *names, const graph_slice *slice, int *results);
// The same for the whole of the scope's graph, whose inputs are bound.
bool import_subgraph(scope *names, int *results);

// calls.c

void import_function_call(node_import *node, const Onnx__FunctionProto *function);
const custom_operator *find_custom(const node_import *node);
void import_custom(node_import *node, const custom_operator *custom);

// attributes.c

void collect_attributes(node_import *node);
void apply_rules(node_import *node);
const Onnx__AttributeProto *find_attribute(const attribute_list *list, const char *name);
int64_t integer_attribute(const node_import *node, const char *name, int64_t fallback);
double real_attribute(const node_import *node, const char *name, double fallback);
const char *bytes_as_string(node_import *node, ProtobufCBinaryData bytes);
// As a constant: a scalar, a list, a tensor, or a string as uint8.
int attribute_constant(node_import *node, const Onnx__AttributeProto *attribute);

// emit.c

// The first of these that is called is the node's reason. The second is for types and shapes.
void refuse(node_import *node, const char *format, ...) __attribute__((format(printf, 2, 3)));
void refuse_shapes(node_import *node, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

rt_tensor tensor_of(const node_import *node, int value);
int known_rank(node_import *node, int value); // refuses the node if the rank is unknown
const char *node_name(const node_import *node);

// Fills in the name and origins of `step`, and adds it.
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

// mismatch.c

// Lines that trace a Concat's or a broadcast's unequal sizes back to their cause, or "".
const char *explain_mismatch(arena *pool, const ir_model *model, const rt_graph *graph,
                             const rt_node *failed);
