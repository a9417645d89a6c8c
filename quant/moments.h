// The first and second moments of what a layer's weights multiply, measured on the samples.
//
// A sum's terms are cut into blocks, and products are kept only within a block. That bounds the
// memory and the time, and a few samples could not pin down a larger matrix anyway.
#pragma once

#include "base/arena.h"
#include "ir/layers/layer.h"

// Terms are numbered channel * taps + tap here, so that a block holds all the taps of its channels.
// Values are (real - centre) * boost.
typedef struct input_moments {
    const layer_program *program;
    const ir_layer *layer;
    int64_t groups, depth; // a depthwise layer has a group for each channel
    int64_t block_size, block_count;
    int64_t positions; // that have been added
    double *sums;      // [group][term]
    float *products;   // [group][block][term][term], of which the lower triangle is kept

    int64_t stride, next; // every so many positions are taken
    float *waiting;       // [position][group][term]: those not yet in `products`
    int64_t waiting_count;
} input_moments;

input_moments *moments_start(arena *pool, const layer_program *program, const ir_layer *layer,
                             int64_t samples);
void moments_add(input_moments *moments, const float *input_buffer);
void moments_finish(input_moments *moments);

static inline float *moments_block(const input_moments *moments, int64_t group, int64_t block) {
    return moments->products +
           (group * moments->block_count + block) * moments->block_size * moments->block_size;
}

// The terms in a block: the last may have fewer.
static inline int64_t moments_block_terms(const input_moments *moments, int64_t block) {
    int64_t left = moments->depth - block * moments->block_size;
    return left < moments->block_size ? left : moments->block_size;
}
