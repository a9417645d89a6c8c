// The step that real numbers are whole multiples of, to within float32's precision.
#pragma once

#include "runtime/graph/tensor.h"

#include <math.h>

// Of no numbers, or of zeros alone. A step of 0 says that there is none.
#define ANY_STEP INFINITY

// The largest step that divides both, if it is at least 1 / 65,536 of the smaller.
double common_step(double step, double value);

// The same for `count` elements of a constant, `stride` apart, if the largest is under 2^24 steps.
double elements_step(const rt_tensor *constant, int64_t first, int64_t stride, int64_t count);
