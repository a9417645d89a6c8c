// A layer's own requantizer, as a function of one channel's sum. Everything that a streaming core
// does in its place is derived by evaluating this, so the two agree whatever numbers the layer has.
#pragma once

#include "codegen/stream/model/design.h"

typedef struct {
    const ir_layer *layer;
    int activation_bits;
    const channel_scaling *scaling;
    const channel_sum *sum;
} channel_function;

channel_function function_of_channel(const stream_design *design, const stream_stage *stage,
                                     int64_t channel);

int64_t function_level(const channel_function *function, int64_t s, int64_t side); // before a table
int64_t function_result(const channel_function *function, int64_t s, int64_t side);

// Where a function of the sum alone changes, in the direction in which it rises.
typedef struct {
    int direction; // 1, or -1 if it falls as the sum grows; `starts` are then of the negated sum
    int64_t *starts, *values; // the first start is the least sum
    int count;
} staircase;

// False if the layer has a second operand, if the function may turn round, or if it takes more than
// `most` values.
bool staircase_find(arena *pool, const channel_function *function, int most, staircase *result);
