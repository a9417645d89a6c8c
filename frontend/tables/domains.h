// One table of operators for each family of domains.
#pragma once

#include "frontend/operator_row.h"

typedef struct {
    const char *names;  // with spaces between them; NULL for all of the domain
    const char *reason; // a clause about "it", and what to do
} left_out_operator;

typedef struct {
    const char *title;
    const char *const *names;  // as nodes spell the domain; ends with NULL
    const char *introduction;  // for the manual, or NULL
    const onnx_operator *rows; // sorted by name, as strcmp sorts
    int row_count;
    const left_out_operator *left_out;
    int left_out_count;
} operator_domain;

extern const operator_domain standard_domain, onnxruntime_domain, onnxruntime_integer_domain,
    onnxruntime_layout_domain, qonnx_domain, machine_learning_domain;
