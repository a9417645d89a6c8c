// How values leave a segment.
//
// The driver converts each transfer with its own buffer's scale, and can write it anywhere in the
// host's tensor. So concatenations that are only reshaped on their way out are left to the driver,
// and parts as unlike as pixels and probabilities never share a scale.
#pragma once

#include "ir/lower/state.h"

// These fill `exported`, fill `left_to_driver`, and make the transfers of an exported value.
void find_exports(lowering *work);
void plan_exits(lowering *work);
void export_value(lowering *work, int value);
