// The fixed numbers of one layer, once its buffers have their scales.
#pragma once

#include "quant/quantizer.h"

bool assign_layer_numbers(quantizer *q, int index);
