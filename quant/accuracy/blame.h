// Finds the layers that cost the outputs most, by halving. The layers start as one run. Of the runs
// that must go for the rest to reach a target, the one that holds most work is tried as two.
#pragma once

#include "quant/accuracy/trial.h"

typedef struct {
    int layer;
    double
        noise; // that it alone adds to a signal of 1; or its equal share, if it was not tried alone
} blamed_layer;

typedef struct {
    blamed_layer *layers; // the worst first
    int count;
} blame;

// With few trials, light layers are blamed along with their neighbours.
blame find_blame(arena *pool, const trial_bench *bench, const layer_program *program,
                 double target_db, int most_trials);
