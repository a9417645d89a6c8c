// The state of one import.
#pragma once

#include "base/numbers.h"
#include "frontend/narrow_types.h"
#include "frontend/operator_row.h"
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
    int shape_fault; // 1 + the first node that the shapes of its inputs do not suit, or 0
    bool has_told_of_dynamic_scales;
    bool stopped; // by a fault in the file, which is in the log
} importer;

typedef struct {
    int *values;
    int count;
} value_list;

typedef struct {
    int blocker;                // 1 + the unsupported node that the value depends on, or 0
    const narrow_type *narrow;  // the type that the file gives it, if that has been widened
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

// One ONNX node. After a failure, the emit functions do nothing and give placeholders, so an
// importer need not check each call.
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
