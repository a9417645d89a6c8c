// Which buffers of an 8-bit program may be wide, as a core with the unit `wide` needs them.
#pragma once

#include "ir/layers/requantize.h"

enum { WIDE_ACCUMULATOR_BITS = 36 };

// The quantizer proves that a layer's sums, with their bias, fit this many bits.
static inline int layer_sum_bits(const ir_layer *layer, int activation_bits) {
    return layer->input.is_wide || layer->output.is_wide ? WIDE_ACCUMULATOR_BITS
                                                         : accumulator_bits(activation_bits);
}

// Makes the layers' views agree with their buffers.
void program_mark_wide_views(layer_program *program);

// What the core could not do with the widths of a layer's views, or NULL.
const char *layer_width_problem(const ir_layer *layer, int activation_bits);
