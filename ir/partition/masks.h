// Brings all the masks in front of each Softmax into one form, which the core can select by:
// Softmax(scores + mask), where each row of the mask peaks at 0 and MASK_FLOOR drops a score. The
// host makes that mask from the model's own, unless it is a constant.
#pragma once

#include "ir/partition/placing.h"

void restate_masks(placing *state);
