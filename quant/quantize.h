// Calibrates a lowered program, and gives it all its `fixed` numbers.
#pragma once

#include "quant/request.h"

// Indexed by calibration_method, and ended by NULL.
extern const char *const calibration_method_names[];

bool quantize_program(arena *pool, diag *log, const quantize_request *request,
                      quantize_result *result);
