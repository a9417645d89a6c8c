// Runs a network with chosen layers in integers and the rest in real numbers, as if those were on
// the host. That shows what any set of layers costs at the outputs, which a layer's own error does
// not: a faint error in a spectrum is a gross one after a logarithm.
#pragma once

#include "ir/layers/evaluate/network.h"

typedef struct trial_bench trial_bench;

// Keeps `count` of the samples, spread over the set from number `first` on, with their outputs in
// real numbers. `source` is the float graph. NULL if a sample cannot be run.
trial_bench *trial_open(arena *pool, const network *net, const rt_graph *source,
                        const sample_source *samples, int64_t first, int64_t count);

// The lowest grade of any output. `in_integers` has an item for each layer.
double trial_grade(const trial_bench *bench, const bool *in_integers);
