// How a stage gets its operands. Declares PREFIX_in_valid and a PREFIX_in_N for each streamed
// operand, and drives PREFIX_claim and each operand's PREFIX_room_N. A merge by turns also gets its
// results here.
#pragma once

#include "codegen/stream/emit/verilog.h"

void emit_operands(emitter *out, const stream_stage *stage);
