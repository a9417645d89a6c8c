// What packages and reports need to know of a planned streaming core.
#pragma once

#include "codegen/package/plan.h"
#include "codegen/stream/model/design.h"

hardware_plan stream_summarise(arena *pool, const stream_design *design);
