// Builds the user's custom operators for this machine, through the build cache.
#pragma once

#include "codegen/package/package.h"

// The list to give rt_call_custom as its state: `(rt_hooks){.custom = rt_call_custom, .state =
// list}`. It is empty, and no compiler is needed, if there are no functions. NULL after an error.
rt_custom_function *custom_code_load(arena *pool, diag *log, const custom_code *given);
