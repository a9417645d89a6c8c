// Places the registers in the datapaths: as few as keep every path within the target's clock.
#pragma once

#include "codegen/stream/model/design.h"

// Sets each stage's cuts and lag. The delays are rules of thumb, so the clock is still assumed.
void stream_pipeline(stream_design *design, double clock_mhz);

// The bit of a STAGE_SCALE's cuts for the register within its table. Those below are the module's.
enum { CUT_IN_TABLE = 1 << 4 };
