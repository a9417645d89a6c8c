// A buffer's numbers as one view of it has them. What all the view's channels share is folded into
// the scale, so that a layer whose channels are alike need know nothing of boosts.
#pragma once

#include "base/numbers.h"
#include "ir/layers/layer.h"

#include <math.h>

typedef struct {
    const layer_program *program;
    const layer_view *view;
    double scale, least_boost;
    int32_t zero_point;
} view_numbers;

static inline double least_boost(const layer_program *program, const layer_view *view) {
    double least = view_channel(program, view, 0).boost;
    for (int64_t c = 1; c < min64(view_channels(view), program->buffers[view->buffer].period); c++)
        least = fmin(least, view_channel(program, view, c).boost);
    return least;
}

static inline view_numbers numbers_in_view(const layer_program *program, const layer_view *view) {
    const layer_buffer *buffer = &program->buffers[view->buffer];
    double least = least_boost(program, view);
    return (view_numbers){program, view, buffer->scale / least, least, buffer->zero_point};
}

// real = centre + scale / boost * (integer - zero_point), with a boost of at least 1.
static inline rt_channel channel_in_view(const view_numbers *numbers, int64_t channel) {
    rt_channel found = view_channel(numbers->program, numbers->view, channel);
    return (rt_channel){found.boost / numbers->least_boost, found.centre};
}
