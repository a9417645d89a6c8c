// Rounds weights so that their errors cancel on inputs like the samples, as GPTQ does.
//
// With the inputs' second moments factored as L times its transpose, the squared error of a sum is
// that of L's transpose times the weights' errors. L is triangular, so the weights can be rounded
// one at a time, each aiming off by what makes up for those before it.
#pragma once

#include "ir/layers/interval.h"
#include "quant/moments.h"

// The real values that one output channel's integers stand for.
typedef void exact_weights(const void *state, int64_t channel, int64_t first_term, int64_t count,
                           float *values);

// `fixed` is laid out as the layer's weights. `exact` numbers its terms as the moments do.
void round_compensating(input_moments *moments, exact_weights *exact, const void *state,
                        interval limits, int16_t *fixed);
