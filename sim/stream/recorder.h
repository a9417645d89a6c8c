// Keeps the integers that the integer model passes along each of a streaming core's streams.
#pragma once

#include "base/arena.h"
#include "ir/layers/layer.h"

typedef struct {
    arena *pool;
    const layer_program *program;
    int16_t **integers; // for each input, then each layer, then each output, in its stream's order
} stream_recorder;

stream_recorder stream_recorder_start(arena *pool, const layer_program *program);

// For a layer_observer, whose state is the recorder.
void stream_record_layer(void *state, int index, int16_t *const *buffers);
