// A product with so many terms that few of its channels' weights fit on chip has to load its input
// again and again. It is then faster as a few layers, each of which adds its terms to the last
// one's results. Those are rounded in between, so this is done only where the row unit lets every
// channel of them have a scale of its own.
#pragma once

#include "ir/lower/draft.h"

// In place of draft_finish, for a matrix product with constant weights.
void finish_deep_sums(lowering *work, draft *next);
