// The datapaths that reduce terms to sums. Each takes PREFIX_in_valid and PREFIX_in_0, and drives
// PREFIX_valid and PREFIX_data.
#pragma once

#include "codegen/stream/emit/verilog.h"

void emit_dot(emitter *out, const stream_stage *stage);
void emit_pool(emitter *out, const stream_stage *stage);
