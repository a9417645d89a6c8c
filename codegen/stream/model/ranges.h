// Proves what each stream can carry, from the inputs' ranges and the layers' own integers, and
// gives it the narrowest format that holds that.
#pragma once

#include "codegen/stream/model/design.h"

// Sets every stage's and operand's format, and the sums and weights of each layer. The formats of
// sums are provisional, since they depend on the folding.
void stream_find_ranges(arena *pool, stream_design *design);
