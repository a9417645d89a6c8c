// Interpreter contexts for the compiler's own machine, with memory from malloc.
#pragma once

#include "runtime/kernels/interpreter.h"

// Multiplies with OpenBLAS: for the float reference and calibration.
rt_context host_context_fast(void);

// Gives the same bits as a board: for constant folding, and for running a package.
rt_context host_context_exact(void);
