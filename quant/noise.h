// Seeded stand-ins for samples of a graph's inputs.
#pragma once

#include "ir/layers/evaluate/network.h"

sample_source noise_samples(arena *pool, const rt_graph *graph);

// The same with real inputs above 0, for a model that takes their roots or logarithms.
sample_source positive_noise_samples(arena *pool, const rt_graph *graph);
