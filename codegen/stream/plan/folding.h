// Chooses how much of each stage is done at once: the least area that meets an interval.
#pragma once

#include "codegen/stream/model/design.h"

// Sets each stage's folding, and whether it needs a buffer. Yields NULL, or a stage that cannot be
// so fast.
const stream_stage *stream_fold(arena *pool, stream_design *design, int64_t interval);
