#include "codegen/stream/model/staircase.h"

#include "ir/layers/requantize.h"

channel_function function_of_channel(const stream_design *design, const stream_stage *stage,
                                     int64_t channel) {
    const layer_fixed *fixed = &stage->layer->fixed;
    return (channel_function){stage->layer, design->program->activation_bits,
                              &fixed->channels[fixed->channel_count == 1 ? 0 : channel],
                              &stage->sums[channel]};
}

int64_t function_level(const channel_function *function, int64_t s, int64_t side) {
    const layer_scaling *scaling = &function->layer->fixed.scaling;
    return clamp64(rescale(function->sum->gain * s + function->sum->offset, function->scaling,
                           scaling, function->layer->side_op, (int32_t)side),
                   scaling->low, scaling->high);
}

int64_t function_result(const channel_function *function, int64_t s, int64_t side) {
    return clamp_and_look_up(function_level(function, s, side), &function->layer->fixed.scaling,
                             function->activation_bits);
}

// Between knots a table is straight, so only the knots can turn it round.
static bool table_turns(const channel_function *function) {
    const int16_t *knots = function->layer->fixed.scaling.table;
    const int64_t a = function_level(function, function->sum->low, 0) - INT16_MIN;
    const int64_t b = function_level(function, function->sum->high, 0) - INT16_MIN;
    bool rises = false, falls = false;
    for (int64_t k = min64(a, b) >> TABLE_FRACTION_BITS; k << TABLE_FRACTION_BITS < max64(a, b);
         k++) {
        rises |= knots[k + 1] > knots[k];
        falls |= knots[k + 1] < knots[k];
    }
    return rises && falls;
}

bool staircase_find(arena *pool, const channel_function *function, int most, staircase *result) {
    const channel_sum *sum = function->sum;
    if (function->layer->side_op != SIDE_NONE ||
        (int64_t)function->scaling->multiplier * function->scaling->negative_multiplier < 0 ||
        (function->layer->fixed.scaling.table && table_turns(function)))
        return false;
    const int sign =
        function_result(function, sum->low, 0) > function_result(function, sum->high, 0) ? -1 : 1;
    const int64_t end = sign > 0 ? sum->high : -sum->low;
    const int64_t last = function_result(function, sign * end, 0);
    *result = (staircase){sign, ARENA_NEW(pool, int64_t, most), ARENA_NEW(pool, int64_t, most), 0};
    for (int64_t at = sign > 0 ? sum->low : -sum->high; result->count < most;) {
        const int64_t value = function_result(function, sign * at, 0);
        result->starts[result->count] = at;
        result->values[result->count++] = value;
        if (value == last)
            return true;
        int64_t stride = 1;
        while (function_result(function, sign * min64(at + stride, end), 0) == value)
            stride *= 2;
        while ((stride /= 2) > 0)
            if (function_result(function, sign * min64(at + stride, end), 0) == value)
                at += stride;
        at++;
    }
    return false;
}
