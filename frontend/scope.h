// From ONNX's names to the IR's values.
#pragma once

#include "frontend/import.h"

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
const narrow_type *value_narrow_type(const graph_state *graph, int value); // or NULL
void value_set_narrow_type(graph_state *graph, int value, const narrow_type *type);
