// Pools and reductions: a window along one or two axes.
#pragma once

#include "ir/lower/state.h"

void lower_pool(lowering *work);
void lower_reduce(lowering *work);
