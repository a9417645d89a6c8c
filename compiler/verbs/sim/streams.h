// `sim` for a streaming core.
#pragma once

#include "compiler/compiler.h"

bool sim_streaming_core(const compiler_context *context, const package *contents,
                        const sim_request *request, sim_result *result);
