// Functions of one real number, such as SiLU or GELU, which the quantizer turns into tables.
#pragma once

#include "base/text.h"
#include "ir/layers/layer.h"

enum { POINTWISE_MOST_OPERATIONS = 63, POINTWISE_CONSTANT = -1 };

// Operand 0 is the function's argument, and operand n the result of operation n - 1.
typedef struct {
    bool is_binary;
    int64_t function;   // an rt_unary or an rt_binary
    double alpha, beta; // a unary function's parameters; `alpha` is also a POINTWISE_CONSTANT
    int operands[2];
} pointwise_operation;

struct pointwise_function {
    pointwise_operation *operations; // the last gives the result
    int operation_count;
};

// NaN or an infinity where `x` is outside the function's domain.
double pointwise_evaluate(const pointwise_function *function, double x);

// The same for a whole array, in place.
void pointwise_apply(const pointwise_function *function, float *values, int64_t count);
