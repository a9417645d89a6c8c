// The layers that one step of a recurrence is made of. Over several steps they form a loop.
#pragma once

#include "ir/lower/state.h"

// `width` values for each step of each sequence.
typedef struct {
    int buffer;
    int64_t offset, width;
    int64_t step_stride, item_stride, channel_stride;
} strip;

typedef struct {
    lowering *work;
    int64_t steps, batch;
    int first_layer; // of the loop that is open, or -1
} stepper;

// Between these two, each layer that is added takes one step in its turn.
void steps_begin(stepper *run);
void steps_end(stepper *run, bool backward);

strip strip_new(const stepper *run, const char *role, int64_t steps, int64_t width);

static inline strip strip_part(strip whole, int64_t first, int64_t width) {
    whole.offset += first * whole.channel_stride;
    whole.width = width;
    return whole;
}

static inline strip strip_later(strip whole, int64_t steps) {
    whole.offset += steps * whole.step_stride;
    return whole;
}

// These begin a layer, whose real numbers the caller may go on to change.
ir_layer step_of(const stepper *run, strip input);
// `weights` is [width][the input's width].
ir_layer step_product(const stepper *run, strip input, const float *weights, float *bias,
                      int64_t width);
// For a batch of one. `factors` must start at a multiple of MATRIX_ROW_ALIGNMENT, as what step_make
// gives does.
ir_layer step_gate(const stepper *run, strip input, strip factors);
ir_layer step_joined(const stepper *run, ir_layer layer, side_op op, strip side);

strip step_into(const stepper *run, ir_layer layer, strip output);
// Into a fresh buffer.
strip step_make(const stepper *run, ir_layer layer, const char *role);
