// An elementwise node that no earlier layer took is a copy, with the node fused into it.
#pragma once

#include "ir/lower/state.h"

void lower_elementwise(lowering *work);
