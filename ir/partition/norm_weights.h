// Moves the gain and bias after a normalization into the matrices that read it, where only such
// matrices do. That saves a layer.
#pragma once

#include "ir/partition/placing.h"

void fold_norm_weights(placing *state);
