// Pointwise functions as interpolated tables.
#pragma once

#include "base/arena.h"
#include "ir/layers/interval.h"
#include "ir/layers/layer.h"

// How a layer's result becomes an integer: real = scale * (integer - zero). The integer is what is
// stored, or else the table's input.
typedef struct {
    double scale, zero;
} number_line;

// The inputs worth covering: those seen, with room on both sides as far as the function is defined.
interval table_domain(const layer_real *real, interval seen);

// The function's finite values over a domain.
interval table_values(const pointwise_function *function, interval domain);

typedef struct {
    const pointwise_function *function;
    interval domain;
    interval seen;      // where to measure the error; or empty
    double least_scale; // of the input; a finer one could not be reached
    number_line output;
    interval output_limits; // in stored integers
    bool model_saturates;   // the model itself cuts the function off at those limits
    interval possible;      // the inputs that the layer's own bounds let through
    // If the spacing is not 0, the only inputs lie on this grid. Each then gets a knot of its own.
    double grid_spacing, grid_origin;
    int activation_bits;
} table_request;

typedef struct {
    const int16_t *knots;
    number_line input;
    // The largest interpolation error among the inputs seen, as a share of the output's range.
    double error, error_at;
    bool flat_below, flat_above; // inputs past that end of the table lose nothing
} fitted_table;

fitted_table table_fit(arena *pool, const table_request *asked);
