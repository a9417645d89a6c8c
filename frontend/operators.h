// The operator table: what is imported, what is refused, and what the manual lists.
#pragma once

#include "frontend/operator_row.h"

// Sorted by name, as strcmp sorts.
extern const onnx_operator onnx_operators[];
extern const int onnx_operator_count;

const onnx_operator *find_operator(const char *name);
