// Random integer programs, built without the compiler's front half, for testing cores.
#pragma once

#include "base/arena.h"
#include "ir/layers/layer.h"

// One segment of a few chained layers, of every kind and with any strides. The buffers that are
// neither constant nor written by a layer are its inputs.
layer_program random_program(arena *pool, uint64_t seed, int activation_bits, bool with_rows,
                             bool with_wide);

// The index in its buffer of a view's element, counted in row-major order.
int64_t view_element_index(const layer_view *view, int64_t element);

int16_t *random_values(arena *pool, uint64_t *random, int64_t count, int bits);
