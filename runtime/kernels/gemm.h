// The matrix product that a context uses unless it is given another.
#pragma once

#include "runtime/graph/context.h"

// Adds each element's products in order of k, so every machine gives the same bits.
void rt_portable_gemm(const rt_gemm *gemm);
