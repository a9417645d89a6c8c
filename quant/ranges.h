// From what calibration saw in a buffer to the range that its integers will cover.
#pragma once

#include "quant/quantizer.h"

// The range that the buffer's rule asks for, with its headroom.
interval calibrated_range(const quantizer *q, const buffer_facts *facts, bool symmetric);
