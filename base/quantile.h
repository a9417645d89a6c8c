// Order statistics.
#pragma once

#include <stdint.h>

// Sorts the values, of which there is at least one, and gives the one that lies this share of the
// way up. Between two values it takes the lower.
double sorted_quantile(double *values, int64_t count, double share);
