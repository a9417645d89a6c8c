// Single nodes with operands and results small enough to check by hand.
#pragma once

#include "base/arena.h"
#include "runtime/kernels/interpreter.h"

enum { CASE_INPUTS = 8, CASE_OUTPUTS = 3 };

// A tensor is written "int64 2x2: 1 2 3 4". The type defaults to float32, a scalar has no shape,
// values left out are zeros, and "-" is an absent input.
typedef struct {
    const char *name;
    rt_op op;
    rt_attributes attributes;
    const char *inputs[CASE_INPUTS];
    const char *outputs[CASE_OUTPUTS];
    const char *complaint; // in place of outputs: part of the error message
} operator_case;

extern const operator_case operator_cases[];
extern const int operator_case_count;

rt_tensor parse_tensor(arena *pool, const char *text);
void assert_tensor_is(const rt_tensor *tensor, const char *expected, const char *label);
