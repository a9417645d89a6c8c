// What the importers of operators with subgraphs share.
#pragma once

#include "frontend/import.h"

enum { MOST_TRIPS_UNROLLED = 32, MOST_NODES_FOR_UNROLLING = 100000 };

const Onnx__GraphProto *graph_attribute(node_import *node, const char *name);

// Puts the subgraph's nodes, named after this trip, in the graph around it. `inputs` are the values
// of its inputs and `results` get those of its outputs. False if too much has been unrolled.
bool inline_body(node_import *node, const Onnx__GraphProto *proto, int trip, const int *inputs,
                 int *results);
// `values` joined along a new first axis.
int stack_values(node_import *node, const int *values, int count);

// Gives a loop's body its names. `inputs` are its iteration, its condition and what it carries.
typedef void body_binder(node_import *node, scope *body, const int *inputs);

// A LOOP on `inputs`, which are as ops.def has them. A subgraph with no condition among its outputs
// never stops early.
void emit_loop(node_import *node, const Onnx__GraphProto *proto, const int *inputs, int carried,
               body_binder *bind);
