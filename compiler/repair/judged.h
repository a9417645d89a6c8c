// What a repair is judged by, and the ranges that a product in double width must cover.
#pragma once

#include "compiler/stages/compilation.h"

// The model itself if it has an output that can be compared value by value. Otherwise the model cut
// at its last such values, as the scores before an ArgMax are; or NULL if there are none.
ir_model *judged_model(arena *pool, ir_model *model);

// Sets `wide_input` and `wide_output` for each origin that is wanted and can be widened, by running
// the float model on all the samples.
void measure_wide_ranges(compilation *job, const bool *wanted, node_repair *repairs);
