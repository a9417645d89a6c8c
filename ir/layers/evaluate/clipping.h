// How many values did not fit their number ranges, and where.
#pragma once

#include "base/arena.h"
#include "ir/layers/layer.h"

typedef struct {
    int64_t clipped, values;
} clip_count;

typedef struct {
    clip_count *inputs; // one for each buffer: what the host wrote there
    clip_count *layers; // one for each layer: its results
} clip_tally;

static inline clip_tally clip_tally_start(arena *pool, const layer_program *program) {
    return (clip_tally){ARENA_NEW(pool, clip_count, program->buffer_count),
                        ARENA_NEW(pool, clip_count, program->layer_count)};
}

static inline void clip_count_add(clip_count *sum, clip_count more) {
    sum->clipped += more.clipped;
    sum->values += more.values;
}
