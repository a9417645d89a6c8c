// The statistics of each row of a layer that normalizes, in the order of its positions.
#pragma once

#include "base/arena.h"
#include "ir/layers/norm.h"

typedef struct {
    double centre, factor;
} real_row;

const real_row *measure_real_rows(arena *pool, const ir_layer *layer, float *const *buffers);
const row_numbers *measure_fixed_rows(arena *pool, const ir_layer *layer, int16_t *const *buffers);

// A sum, with its mask or 0, as its row's statistics leave it.
double normalize_real(double sum, double mask, const real_row *row);
