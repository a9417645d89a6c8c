// Calls the user's C function for a custom operator's node.
#pragma once

#include "runtime/graph/graph.h"
#include "runtime/onnx2rtl.h"

enum { RT_CUSTOM_MAX_OPERANDS = 32 }; // inputs and outputs together

// A list of these ends with a NULL symbol.
typedef struct {
    const char *symbol;
    o2r_operator *function;
} rt_custom_function;

// An rt_hook whose state is such a list.
bool rt_call_custom(void *functions, const rt_call *call);

o2r_tensor rt_export_tensor(const rt_tensor *tensor);
