// Finds the few layers that cost the outputs most, by halving: the noisiest run of layers is tried
// as two, until single layers account for all but the noise that can be borne.
#pragma once

#include "quant/accuracy/trial.h"

typedef struct {
    int layer;
    double alone_db; // the grade with only this layer in integers
} blamed_layer;

typedef struct {
    blamed_layer *layers; // the worst first
    int count;
} blame;

// Without those layers the rest would reach `target_db`, unless `most_trials` ran out first.
blame find_blame(arena *pool, const trial_bench *bench, int layer_count, double target_db,
                 int most_trials);
