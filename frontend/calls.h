// Operators that the table does not hold: the model's local functions, and the user's C functions.
#pragma once

#include "frontend/import.h"

void import_function_call(node_import *node, const Onnx__FunctionProto *function);
const custom_operator *find_custom(const node_import *node);
void import_custom(node_import *node, const custom_operator *custom);
