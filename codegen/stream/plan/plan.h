// Chooses a streaming core for a quantized program and a target.
#pragma once

#include "codegen/stream/model/design.h"
#include "codegen/target/target.h"

// The smallest that meets the target's interval or, if it has none, the fastest that fits its
// device. False, with the layers that are in the way, if there is no such core.
bool stream_plan(arena *pool, diag *log, const target *where, const layer_program *program,
                 stream_design *design);

resources stream_total_area(const stream_design *design);
