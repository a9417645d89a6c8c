// A layer's real weights, kept as what its integer weights leave out, in one byte each:
//
//     weight = (fixed * step + residual * fine_step) * the boost of its input channel
//
// The error that remains is about a hundredth of that of the integer weights.
#pragma once

#include "base/arena.h"
#include "ir/layers/layer.h"

typedef struct {
    double step, fine_step;
} residual_steps;

typedef struct {
    residual_steps *channels; // one for each output channel
    int8_t *residuals;        // laid out as the weights are
} weight_residuals;

// Both take a layer of the program that has weights.
weight_residuals residuals_measure(arena *pool, const layer_program *program,
                                   const ir_layer *layer);
float *residuals_restore(arena *pool, const layer_program *program, const ir_layer *layer,
                         const weight_residuals *kept);
