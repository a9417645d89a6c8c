// Looks ahead from each value to its readers, so that it can be made where and how they want it.
#pragma once

#include "ir/lower/state.h"

// Fills `wanted_inner` and `joined_by`.
void plan_layouts(lowering *work);
