// Turns a program's layers into stages. It needs only their structure, so it also says, before
// calibration, what a streaming core cannot do.
#pragma once

#include "base/diag.h"
#include "codegen/stream/model/design.h"

#define USE_TILED_CORE "; use the tiled core (--architecture tiled)"

// For a program of one segment.
bool stream_make_stages(arena *pool, diag *log, const layer_program *program,
                        stream_design *design);
