// Folds elementwise nodes into the layer before them, in the order that the requantizer works:
// gain and bias, slope, second operand, clamp, table.
#pragma once

#include "ir/lower/draft.h"

// Absorbs a node that reads `input`, whose values the draft makes, and perhaps others beside it.
bool fuse_node(lowering *work, draft *next, int input, const rt_node *node);

// Gives a layer that takes its rows' maxima a mask, of the form in ir/partition/masks.h.
void fuse_mask(lowering *work, draft *next, int value);

// Fuses what follows, and finds the result a place, which it returns.
layout draft_close(lowering *work, draft *next);
void draft_finish(lowering *work, draft *next);
