// Convolutions and matrix products.
#pragma once

#include "ir/lower/state.h"

void lower_conv(lowering *work);
void lower_matmul(lowering *work);
