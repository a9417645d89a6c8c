#include "ir/layers/pointwise.h"

#include "runtime/graph/functions.h"

double pointwise_evaluate(const pointwise_function *function, double x) {
    double results[POINTWISE_MOST_OPERATIONS + 1];
    results[0] = x;
    for (int i = 0; i < function->operation_count; i++) {
        const pointwise_operation *operation = &function->operations[i];
        double operands[2];
        for (int n = 0; n < 2; n++)
            operands[n] = operation->operands[n] == POINTWISE_CONSTANT
                              ? operation->alpha
                              : results[operation->operands[n]];
        results[i + 1] =
            operation->is_binary
                ? rt_binary_real((rt_binary)operation->function, operands[0], operands[1])
                : rt_unary_real((rt_unary)operation->function, operation->alpha, operation->beta,
                                operands[0]);
    }
    return results[function->operation_count];
}

void pointwise_apply(const pointwise_function *function, float *values, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        values[i] = (float)pointwise_evaluate(function, values[i]);
}
