// Operators that only rearrange. They change a layout, and copy when no layout will do.
#pragma once

#include "ir/lower/state.h"

void lower_rearrangement(lowering *work);
void lower_slice(lowering *work);
void lower_concat(lowering *work);
