#include "codegen/stream/model/ranges.h"

#include "codegen/stream/model/adders.h"
#include "codegen/stream/model/staircase.h"
#include "ir/layers/requantize.h"

#include <stdlib.h>

// A result with more values than this is taken to have every integer between them.
enum { FEW_VALUES = 16 };

// low, low + step, ... high. Ready for use when zeroed.
typedef struct {
    bool any;
    int64_t low, high, step;
} value_set;

typedef struct {
    arena *pool;
    stream_design *design;
    value_set *values;      // by buffer
    stream_format *formats; // by buffer; `bits` is 0 until something reads it
} analysis;

static void include(value_set *set, int64_t value) {
    if (!set->any)
        *set = (value_set){true, value, value, 0};
    set->step = gcd64(set->step, llabs(value - set->low));
    set->low = min64(set->low, value);
    set->high = max64(set->high, value);
}

static void include_all(value_set *set, int64_t low, int64_t high) {
    include(set, low);
    include(set, high);
    set->step = 1;
}

static bool always_meets_picture(const layer_window *window, int64_t inputs, int64_t outputs) {
    for (int64_t output = 0; output < outputs; output++) {
        int64_t tap = 0;
        while (tap < window->kernel && tap_position(window, output, tap) < 0)
            tap++;
        if (tap == window->kernel || tap_position(window, output, tap) >= inputs)
            return false;
    }
    return true;
}

// Padding that never wins may as well be the input's own least or greatest value.
static bool padding_never_wins(const ir_layer *layer) {
    return layer_picks_value(layer) &&
           always_meets_picture(&layer->rows, view_rows(&layer->input),
                                view_rows(&layer->output)) &&
           always_meets_picture(&layer->columns, view_columns(&layer->input),
                                view_columns(&layer->output));
}

// A port whose zero point lies inside its range is plain two's complement where that is cheap.
static int64_t port_base(const analysis *work, int buffer, const value_set *set) {
    const layer_program *program = work->design->program;
    const int64_t zero = program->buffers[buffer].zero_point;
    const int bits = signed_bits(set->low - zero, set->high - zero);
    for (int i = 0; i < work->design->stage_count; i++) {
        const stream_stage *stage = &work->design->stages[i];
        if (!stage->transfer || stage->written.buffer != buffer)
            continue;
        const int most = unsigned_bits(set->high - set->low) + (stage->kind == STAGE_OUTPUT);
        if (set->low < zero && bits <= min64(most, program->activation_bits))
            return zero - (INT64_C(1) << (bits - 1));
        if (set->low > zero &&
            unsigned_bits(set->high - zero) <= min64(most, program->activation_bits))
            return zero;
    }
    return set->low;
}

static stream_format buffer_format(const analysis *work, int buffer) {
    const layer_program *program = work->design->program;
    if (work->formats[buffer].bits)
        return work->formats[buffer];
    value_set set = work->values[buffer];
    for (int64_t i = 0; program->buffers[buffer].constant && i < program->buffers[buffer].elements;
         i++)
        include(&set, program->buffers[buffer].fixed_constant[i]);
    for (const ir_layer *layer = program->layers; layer < program->layers + program->layer_count;
         layer++)
        if (layer->input.buffer == buffer && layer_reads_padding(layer) &&
            !padding_never_wins(layer))
            include(&set, layer->fixed.pad_value);
    stream_format format = {set.step > 1 ? set.low : port_base(work, buffer, &set),
                            max64(set.step, 1), 0, 0};
    format.top = (set.high - format.base) / format.step;
    format.bits = unsigned_bits(format.top);
    return work->formats[buffer] = format;
}

static int64_t common_factor(const int16_t *weights, int64_t count) {
    int64_t factor = 0;
    for (int64_t i = 0; i < count && factor != 1; i++)
        factor = gcd64(factor, abs(weights[i]));
    return max64(factor, 1);
}

// Divides each run of weights by its common factor, which it puts in the sums' gains.
static void reduce_weights(stream_stage *stage, int64_t run) {
    const int16_t *given = stage->layer->fixed.weights;
    const int64_t depth = layer_depth(stage->layer), top = stage->operands->format.top;
    int64_t low = 0, high = 0, factor = 1;
    bool only_signs = true;
    stage->digits = 0;
    for (int64_t i = 0; i < stage->channels * depth; i++) {
        factor = i % run ? factor : common_factor(given + i, run);
        const int64_t weight = stage->weights[i] = (int16_t)(given[i] / factor);
        stage->sums[i / depth].gain = factor;
        stage->digits += signed_digits(weight);
        only_signs &= llabs(weight) == 1;
        low = min64(low, weight);
        high = max64(high, weight);
    }
    stage->weight_bits = only_signs ? 1 : (int)max64(2, signed_bits(low, high));
    stage->term_bits = (int)max64(2, signed_bits(low * top, high * top));
}

static void find_weighted_sums(arena *pool, stream_stage *stage) {
    const int64_t depth = layer_depth(stage->layer);
    const stream_format *input = &stage->operands->format;
    stage->weights = ARENA_NEW(pool, int16_t, stage->channels * depth);
    // A factor for each channel may cost a multiplier later, so it must at least narrow the
    // weights.
    reduce_weights(stage, depth);
    const int narrowest = stage->weight_bits;
    reduce_weights(stage, stage->channels * depth);
    if (stage->weight_bits > narrowest)
        reduce_weights(stage, depth);
    for (int64_t c = 0; c < stage->channels; c++) {
        channel_sum *sum = &stage->sums[c];
        for (const int16_t *weight = stage->weights + c * depth;
             weight < stage->weights + (c + 1) * depth; weight++) {
            *(*weight < 0 ? &sum->low : &sum->high) += *weight * input->top;
            sum->offset += *weight * sum->gain * input->base;
        }
        sum->gain *= input->step;
    }
}

static channel_sum plain_sum(const ir_layer *layer, const stream_format *input) {
    const int64_t taps = layer_taps(layer), weight = layer->fixed.sum_weight;
    if (layer_gives_indices(layer))
        return (channel_sum){.gain = 1, .high = taps - 1};
    if (layer_picks_value(layer))
        return (channel_sum){.gain = input->step, .offset = input->base, .high = input->top};
    return (channel_sum){.gain = weight * input->step,
                         .offset = weight * taps * input->base,
                         .high = taps * input->top};
}

// For the first stage of a layer.
static void find_sums(arena *pool, stream_stage *stage) {
    const ir_layer *layer = stage->layer;
    if (!layer_has_weights(layer))
        stage->channels = layer->fixed.channel_count;
    stage->sums = ARENA_NEW(pool, channel_sum, stage->channels);
    if (layer_has_weights(layer))
        find_weighted_sums(pool, stage);
    int64_t low = 0, high = 0;
    for (int64_t c = 0; c < stage->channels; c++) {
        if (!layer_has_weights(layer))
            stage->sums[c] = plain_sum(layer, &stage->operands->format);
        low = min64(low, stage->sums[c].low);
        high = max64(high, stage->sums[c].high);
    }
    for (int64_t c = 0; c < stage->channels; c++)
        stage->sums[c].origin = low;
    stage->format = (stream_format){0, 1, high - low, unsigned_bits(high - low)};
}

// The function is straight on each side of the sum at which the multiplier changes.
static void include_levels(value_set *levels, const channel_function *function,
                           const stream_format *side) {
    const channel_sum *sum = function->sum;
    const int64_t bend = sum->gain ? -(sum->offset + function->scaling->bias) / sum->gain : 0;
    const int64_t sums[] = {sum->low, sum->high, bend - 1, bend, bend + 1};
    for (int i = 0; i < 2 * COUNT_OF(sums); i++)
        include(levels, function_level(function, clamp64(sums[i / 2], sum->low, sum->high),
                                       side->base + i % 2 * side->step * side->top));
}

static void find_results(const analysis *work, const stream_stage *stage) {
    const layer_scaling *scaling = &stage->layer->fixed.scaling;
    const stream_format side = stage->operands[stage->operand_count - 1].format;
    value_set *results = &work->values[stage->written.buffer], levels = {0}, outputs = {0};
    arena scratch = {0};
    bool few = true;
    for (int64_t c = 0; c < stage->channels; c++) {
        const channel_function function = function_of_channel(work->design, stage, c);
        staircase stairs;
        few = few && staircase_find(&scratch, &function, FEW_VALUES, &stairs);
        for (int i = 0; few && i < stairs.count; i++)
            include(&outputs, stairs.values[i]);
        include_levels(&levels, &function, &side);
    }
    arena_release(&scratch);
    for (int64_t level = levels.low; !few && level <= levels.high; level++)
        include(&outputs,
                clamp_and_look_up(level, scaling, work->design->program->activation_bits));
    include(results, outputs.low);
    include(results, outputs.high);
    results->step = few ? gcd64(results->step, outputs.step) : 1;
}

static void include_input(const analysis *work, int index) {
    const layer_program *program = work->design->program;
    const layer_buffer *buffer = &program->buffers[index];
    const int64_t half = INT64_C(1) << (program->activation_bits - 1);
    const int64_t moved = buffer->zero_point - buffer->given_zero_point;
    value_set *set = &work->values[index];
    if (buffer->given_scale != buffer->scale || buffer->channels) {
        include_all(set, -half, half - 1);
        return;
    }
    include(set, clamp64(buffer->given_low + moved, -half, half - 1));
    include(set, clamp64(buffer->given_high + moved, -half, half - 1));
    set->step = buffer->is_two_valued ? set->step : 1;
}

void stream_find_ranges(arena *pool, stream_design *design) {
    const int buffers = design->program->buffer_count;
    const analysis work = {pool, design, ARENA_NEW(pool, value_set, buffers),
                           ARENA_NEW(pool, stream_format, buffers)};
    stream_stage *end = design->stages + design->stage_count;
    for (stream_stage *stage = design->stages; stage < end; stage++) {
        for (stream_operand *operand = stage->operands;
             operand < stage->operands + stage->operand_count; operand++) {
            const stream_format *format = &operand->format;
            operand->format = operand->buffer == NO_BUFFER ? design->stages[operand->source].format
                                                           : buffer_format(&work, operand->buffer);
            if (operand->padded)
                operand->pad_value = clamp64(
                    (stage->layer->fixed.pad_value - format->base) / format->step, 0, format->top);
        }
        if (stage->kind == STAGE_INPUT) {
            include_input(&work, stage->written.buffer);
        } else if (stage->layer && stage->operands->buffer == NO_BUFFER) {
            stage->sums = stage[-1].sums;
            stage->channels = stage[-1].channels;
        } else if (stage->layer) {
            find_sums(pool, stage);
        }
        if (stage->kind == STAGE_SCALE)
            find_results(&work, stage);
    }
    for (stream_stage *stage = design->stages; stage < end; stage++)
        if (stage->kind != STAGE_DOT && stage->kind != STAGE_POOL)
            stage->format = buffer_format(&work, stage->written.buffer);
}
