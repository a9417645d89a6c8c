// Moves gains that would each take a layer of their own into the products that read them: the gain
// and bias after a normalization, and constant factors on the operands of attention.
#pragma once

#include "ir/partition/placing.h"

void fold_gains(placing *state);
