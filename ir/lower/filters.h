// Operators whose outputs are chosen or mixed from positions along an axis: Resize, Gather, and
// padding that repeats the input. The compiler works the positions out, one axis at a time.
#pragma once

#include "ir/lower/state.h"

void lower_gather(lowering *work);
void lower_pad(lowering *work);
void lower_resize(lowering *work);

// The positions `sources` along one axis of a tensor, whose shape it updates. The last
// call for a node passes the `value` that it makes.
void select_along(lowering *work, layout *place, rt_tensor *shape, int axis, const int64_t *sources,
                  int64_t count, int value);
