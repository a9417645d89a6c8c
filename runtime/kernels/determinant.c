// DETERMINANT, by elimination with the largest pivot in each column.
#include "runtime/kernels/kernel.h"

bool rt_determinant_shape(const rt_call *call) {
    const rt_tensor *x = call->inputs[0];
    if (!rt_expect_float(call, 0, "the input") ||
        !rt_expect_rank(call, 0, "the input", 2, RT_MAX_RANK))
        return false;
    if (rt_dims_differ(rt_dim(x, -1), rt_dim(x, -2)))
        return rt_reject(call, "the matrices of %s must be square", RT_SHAPE(x));
    rt_copy_shape(call->outputs, x);
    if (x->rank != RT_UNKNOWN)
        call->outputs->rank -= 2;
    return true;
}

static double eliminate(double *matrix, int64_t size) {
    double product = 1;
    for (int64_t column = 0; column < size && product != 0; column++) {
        double *top = matrix + column * size, *pivot = top;
        for (double *row = top; row < matrix + size * size; row += size)
            if (fabs(row[column]) > fabs(pivot[column]))
                pivot = row;
        for (int64_t i = column; i < size; i++) {
            const double kept = top[i];
            top[i] = pivot[i];
            pivot[i] = kept;
        }
        product *= pivot == top ? top[column] : -top[column];
        for (double *row = top + size; product != 0 && row < matrix + size * size; row += size)
            for (int64_t i = size - 1; i > column; i--)
                row[i] -= row[column] / top[column] * top[i];
    }
    return product;
}

bool rt_determinant_kernel(rt_job *job) {
    const rt_tensor *x = job->call->inputs[0];
    const int64_t size = rt_dim(x, -1);
    double *matrix = rt_scratch(job, size * size, sizeof(double));
    for (int64_t i = 0; matrix && i < rt_elements(job->call->outputs); i++) {
        rt_load_reals(x, i * size * size, 1, size * size, matrix);
        rt_set_real(job->call->outputs, i, eliminate(matrix, size));
    }
    return matrix != NULL;
}
