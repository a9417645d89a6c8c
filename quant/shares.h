// A sharper row than the samples had, or a mask that they never used, can give one score the whole
// of a Softmax. This widens the measured ranges to allow for that.
#pragma once

#include "quant/quantizer.h"

void allow_for_whole_shares(quantizer *q);
