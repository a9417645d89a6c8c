// The datapath of a STAGE_SCALE. It takes PREFIX_in_valid and a PREFIX_in_N for each streamed
// operand, and drives PREFIX_valid and PREFIX_data.
#pragma once

#include "codegen/stream/emit/verilog.h"

void emit_scale(emitter *out, const stream_stage *stage);
