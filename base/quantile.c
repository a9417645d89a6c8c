#include "base/quantile.h"

#include <stdlib.h>

static int compare_reals(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double sorted_quantile(double *values, int64_t count, double share) {
    qsort(values, (size_t)count, sizeof *values, compare_reals);
    return values[(int64_t)(share * (double)(count - 1))];
}
