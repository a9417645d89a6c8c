#include "codegen/stream/model/requantizer.h"

#include "codegen/stream/model/staircase.h"
#include "ir/layers/requantize.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_STAIRS = 1 << 21, // in all of a layer's channels
    MOST_LINE_SHIFT = 30,
    MOST_LOOKUP_CODES = 1024,
    ALWAYS_THRESHOLDS = 3,
    MOST_THRESHOLDS = 15,
    WIDEST_LUT_MULTIPLIER = 4,
    CHECKED_SUMS = 512,
    NO_TIES = -1,
};

typedef struct {
    arena *pool;
    const stream_design *design;
    const stream_stage *stage;
    staircase *stairs; // of codes, by channel; NULL if the layer has none
    requantizer *result;
} fitting;

static int64_t power(int64_t exponent) {
    return INT64_C(1) << exponent;
}

static int64_t code_of(const stream_format *format, int64_t value) {
    return (value - format->base) / format->step;
}

static staircase *find_stairs(arena *scratch, const fitting *work) {
    const stream_stage *stage = work->stage;
    if (stage->format.top * stage->channels > MOST_STAIRS)
        return NULL;
    staircase *stairs = ARENA_NEW(scratch, staircase, stage->channels);
    for (int64_t c = 0; c < stage->channels; c++) {
        const channel_function function = function_of_channel(work->design, stage, c);
        if (!staircase_find(scratch, &function, (int)stage->format.top + 1, &stairs[c]))
            return NULL;
        for (int i = 0; i < stairs[c].count; i++)
            stairs[c].values[i] = code_of(&stage->format, stairs[c].values[i]);
    }
    return stairs;
}

static void fit_thresholds(const fitting *work) {
    const stream_stage *stage = work->stage;
    work->result->form = BY_THRESHOLDS;
    for (int64_t c = 0; c < stage->channels; c++) {
        const staircase *stairs = &work->stairs[c];
        const channel_sum *sum = &stage->sums[c];
        requantizer_channel *channel = &work->result->channels[c];
        channel->falls = stairs->direction < 0;
        channel->thresholds = ARENA_NEW(work->pool, int64_t, stage->format.top);
        for (int64_t code = 1, i = 0; code <= stage->format.top; code++) {
            while (i < stairs->count && stairs->values[i] < code)
                i++;
            if (i == stairs->count)
                channel->thresholds[code - 1] = channel->falls ? sum->low : sum->high + 1;
            else
                channel->thresholds[code - 1] =
                    channel->falls ? 1 - stairs->starts[i] : stairs->starts[i];
        }
    }
}

// The least value that the last piece turns into this code or a greater one.
static int64_t value_reaching(const requantizer *line, int64_t code) {
    return code * power(line->shift) +
           (line->ties_to == NO_TIES || code % 2 == 0 ? 0 : 1 - 2 * line->ties_to);
}

// Whether some offset puts multiplier * sum + offset on every stair.
static bool offset_exists(const requantizer *line, const staircase *stairs, int64_t end,
                          int64_t multiplier, int64_t *offset) {
    int64_t least = INT64_MIN, most = INT64_MAX;
    for (int i = 0; i < stairs->count && least <= most; i++) {
        const int64_t code = stairs->values[i];
        const int64_t last = i + 1 < stairs->count ? stairs->starts[i + 1] - 1 : end;
        if (code > line->low)
            least = max64(least, value_reaching(line, code) - multiplier * stairs->starts[i]);
        if (code < line->high)
            most = min64(most, value_reaching(line, code + 1) - 1 - multiplier * last);
    }
    *offset = least > INT64_MIN ? least : most < INT64_MAX ? most : 0;
    return least <= most;
}

static bool fit_channel_line(const fitting *work, int64_t c) {
    const requantizer *line = work->result;
    const staircase *stairs = &work->stairs[c];
    const channel_function function = function_of_channel(work->design, work->stage, c);
    const double slope =
        ldexp(fabs((double)function.sum->gain * function.scaling->multiplier),
              line->shift - function.scaling->shift - function.layer->fixed.scaling.shift);
    const int64_t end = stairs->direction > 0 ? function.sum->high : -function.sum->low;
    int64_t *numbers = line->channels[c].numbers;
    if (slope >= (double)power(MULTIPLIER_BITS - 1) - 1)
        return false;
    const int64_t choices[] = {llrint(slope), (int64_t)ceil(slope), (int64_t)floor(slope)};
    for (int i = 0; i < COUNT_OF(choices); i++) {
        numbers[NUMBER_GAIN] = 1;
        numbers[NUMBER_MULTIPLIER] = stairs->direction * choices[i];
        numbers[NUMBER_NEGATIVE_MULTIPLIER] = numbers[NUMBER_MULTIPLIER];
        if (offset_exists(line, stairs, end, choices[i], &numbers[NUMBER_OFFSET]))
            return true;
    }
    return false;
}

// One product and one shift, with the smallest multipliers that make exactly the same stairs.
static bool fit_line(const fitting *work) {
    requantizer *line = work->result;
    line->low = INT64_MAX;
    line->high = 0;
    for (int64_t c = 0; c < work->stage->channels; c++) {
        line->low = min64(line->low, work->stairs[c].values[0]);
        line->high = max64(line->high, work->stairs[c].values[work->stairs[c].count - 1]);
    }
    for (line->shift = 0; line->shift <= MOST_LINE_SHIFT; line->shift++)
        for (line->ties_to = NO_TIES; line->ties_to <= (line->shift ? 1 : NO_TIES);
             line->ties_to++) {
            int64_t c = 0;
            while (c < work->stage->channels && fit_channel_line(work, c))
                c++;
            if (c == work->stage->channels)
                return true;
        }
    return false;
}

static void fit_lookup(const fitting *work) {
    const channel_function function = function_of_channel(work->design, work->stage, 0);
    requantizer *table = work->result;
    table->form = BY_LOOKUP;
    table->entry_count = function.sum->high + 1;
    table->entries = ARENA_NEW(work->pool, int64_t, table->entry_count);
    for (int64_t s = 0; s < table->entry_count; s++)
        table->entries[s] = code_of(&work->stage->format, function_result(&function, s, 0));
}

// The rounding half and the format's base go into the knots.
static void copy_table(const fitting *work) {
    const int16_t *knots = work->stage->layer->fixed.scaling.table;
    requantizer *table = work->result;
    table->table_shift = TABLE_FRACTION_BITS + 16 - work->design->program->activation_bits;
    table->entry_count = TABLE_KNOTS;
    table->entries = ARENA_NEW(work->pool, int64_t, TABLE_KNOTS);
    table->rises = ARENA_NEW(work->pool, int64_t, TABLE_KNOTS);
    for (int k = 0; k < TABLE_KNOTS; k++) {
        table->entries[k] = knots[k] * power(TABLE_FRACTION_BITS) + power(table->table_shift - 1) -
                            work->stage->format.base * power(table->table_shift);
        table->rises[k] = k + 1 < TABLE_KNOTS ? knots[k + 1] - knots[k] : 0;
        table->rise_bits =
            (int)max64(table->rise_bits, signed_bits(table->rises[k], table->rises[k]));
    }
}

static int64_t narrowed_at(const int64_t *numbers, int64_t s) {
    return (numbers[NUMBER_GAIN] * s + numbers[NUMBER_BIAS]) >> numbers[NUMBER_SHIFT];
}

// With nothing between the two multiplications, they are one.
static void join_products(const fitting *work) {
    requantizer *chain = work->result;
    const int64_t count = work->stage->channels;
    bool joins = !chain->saturates && !chain->sloped && work->stage->layer->side_op != SIDE_MUL &&
                 work->stage->layer->side_op != SIDE_MAX && work->stage->layer->side_op != SIDE_MIN;
    int64_t used_bits = chain->side_gain | power(chain->shift);
    for (int64_t c = 0; c < count; c++) {
        const int64_t *numbers = chain->channels[c].numbers;
        joins &= numbers[NUMBER_SHIFT] == 0;
        used_bits |= numbers[NUMBER_GAIN] * numbers[NUMBER_MULTIPLIER];
    }
    const int zeros = chain->ties_to == NO_TIES ? __builtin_ctzll((uint64_t)used_bits) : 0;
    for (int64_t c = 0; c < count; c++) {
        const int64_t *numbers = chain->channels[c].numbers;
        joins &= llabs(numbers[NUMBER_GAIN] * numbers[NUMBER_MULTIPLIER]) >> zeros <
                 power(MULTIPLIER_BITS - 1);
    }
    if (!joins)
        return;
    for (int64_t c = 0; c < count; c++) {
        int64_t *numbers = chain->channels[c].numbers;
        const int64_t multiplier = numbers[NUMBER_MULTIPLIER];
        numbers[NUMBER_OFFSET] =
            (numbers[NUMBER_OFFSET] + numbers[NUMBER_BIAS] * multiplier) >> zeros;
        numbers[NUMBER_MULTIPLIER] = numbers[NUMBER_GAIN] * multiplier >> zeros;
        numbers[NUMBER_NEGATIVE_MULTIPLIER] = numbers[NUMBER_MULTIPLIER];
        numbers[NUMBER_GAIN] = 1;
        numbers[NUMBER_BIAS] = 0;
    }
    chain->side_gain >>= zeros;
    chain->shift -= zeros;
}

// The layer's own steps, with the formats' bases moved into its constants.
static void copy_arithmetic(const fitting *work) {
    const stream_stage *stage = work->stage;
    const layer_scaling *scaling = &stage->layer->fixed.scaling;
    const side_op op = stage->layer->side_op;
    requantizer *chain = work->result;
    chain->has_table = scaling->table != NULL;
    chain->bits = chain->has_table ? 16 : stage->format.bits;
    const int64_t base = chain->has_table ? INT16_MIN : stage->format.base;
    chain->shift = scaling->shift;
    chain->low = max64(scaling->low - base, 0);
    chain->high = min64(scaling->high - base, power(chain->bits) - 1);
    int64_t offset = scaling->offset - base * power(scaling->shift);
    chain->ties_to = scaling->ties == TIES_UNSETTLED ? NO_TIES : scaling->ties == TIES_TO_ODD;
    // An odd base swaps even and odd.
    if (chain->ties_to != NO_TIES && base % 2) {
        offset += 2 * chain->ties_to - 1;
        chain->ties_to = !chain->ties_to;
    }
    if (op != SIDE_NONE) {
        const stream_format *side = &stage->operands[1].format;
        const int64_t multiplier = op == SIDE_MUL ? 1 : scaling->side_multiplier;
        const int64_t bias = (side->base - scaling->side_zero_point) * multiplier;
        chain->side_gain = side->step * multiplier;
        *(op == SIDE_ADD ? &offset : &chain->side_bias) += bias;
    }
    for (int64_t c = 0; c < stage->channels; c++) {
        const channel_function function = function_of_channel(work->design, stage, c);
        const channel_scaling *own = function.scaling;
        const int early =
            __builtin_ctzll((uint64_t)(function.sum->gain | power(own->shift))); // shifts out zeros
        int64_t *numbers = chain->channels[c].numbers;
        numbers[NUMBER_GAIN] = function.sum->gain >> early;
        numbers[NUMBER_BIAS] = (function.sum->offset + own->bias) >> early;
        numbers[NUMBER_SHIFT] = own->shift - early;
        numbers[NUMBER_MULTIPLIER] = own->multiplier;
        numbers[NUMBER_NEGATIVE_MULTIPLIER] = own->negative_multiplier;
        numbers[NUMBER_OFFSET] = offset;
        chain->sloped |= op != SIDE_MUL && own->multiplier != own->negative_multiplier;
        const int64_t a = narrowed_at(numbers, function.sum->low);
        const int64_t b = narrowed_at(numbers, function.sum->high);
        chain->saturates |= signed_bits(min64(a, b), max64(a, b)) > NARROWED_BITS;
    }
    join_products(work);
    if (chain->has_table)
        copy_table(work);
}

// The values within o2r_stream_scale.v for one sum and one code of the second operand.
typedef struct {
    int64_t sum, narrowed, other, product, value, result;
} scale_trace;

static scale_trace trace_arithmetic(const stream_stage *stage, const requantizer *chain, int64_t c,
                                    int64_t s, int64_t side) {
    const int64_t *numbers = chain->channels[c].numbers, limit = power(NARROWED_BITS - 1);
    const side_op op = stage->layer->side_op;
    scale_trace at = {.sum = numbers[NUMBER_GAIN] * s + numbers[NUMBER_BIAS],
                      .narrowed = narrowed_at(numbers, s),
                      .other = side * chain->side_gain + chain->side_bias};
    at.narrowed = chain->saturates ? clamp64(at.narrowed, -limit, limit - 1) : at.narrowed;
    at.product = at.narrowed *
                 (op == SIDE_MUL
                      ? at.other
                      : numbers[at.narrowed < 0 ? NUMBER_NEGATIVE_MULTIPLIER : NUMBER_MULTIPLIER]);
    at.value = numbers[NUMBER_OFFSET] + (op == SIDE_ADD   ? at.product + at.other
                                         : op == SIDE_MAX ? max64(at.product, at.other)
                                         : op == SIDE_MIN ? min64(at.product, at.other)
                                                          : at.product);
    at.result = at.value >> chain->shift;
    const int64_t dropped = power(chain->shift) - 1;
    if (chain->ties_to != NO_TIES && (at.value & dropped) == chain->ties_to * dropped)
        at.result = (at.result & ~INT64_C(1)) | chain->ties_to;
    return at;
}

// Guards against a layer whose requantizer has a step that the copy lacks.
static bool arithmetic_agrees(const fitting *work) {
    const stream_stage *stage = work->stage;
    const requantizer *chain = work->result;
    const stream_format *side = &stage->operands[stage->operand_count - 1].format;
    for (int64_t c = 0; c < stage->channels; c++) {
        const channel_function function = function_of_channel(work->design, stage, c);
        const channel_sum *sum = function.sum;
        for (int64_t i = 0; i <= CHECKED_SUMS; i++) {
            const int64_t s = sum->low + (sum->high - sum->low) * i / CHECKED_SUMS;
            const int64_t code = i * 7919 % (side->top + 1);
            int64_t ours =
                clamp64(trace_arithmetic(stage, chain, c, s, code).result, chain->low, chain->high);
            const int64_t knot = ours >> TABLE_FRACTION_BITS;
            if (chain->has_table)
                ours = (chain->entries[knot] +
                        chain->rises[knot] * (ours % (1 << TABLE_FRACTION_BITS))) >>
                       chain->table_shift;
            if (ours != code_of(&stage->format,
                                function_result(&function, s, side->base + side->step * code)))
                return false;
        }
    }
    return true;
}

static bool only_shifts(const fitting *work) {
    for (int64_t c = 0; c < work->stage->channels; c++)
        if (work->result->channels[c].numbers[NUMBER_MULTIPLIER] != 1)
            return false;
    return true;
}

static void start_again(const fitting *work) {
    *work->result =
        (requantizer){.channels = ARENA_NEW(work->pool, requantizer_channel, work->stage->channels),
                      .bits = work->stage->format.bits};
}

static bool choose_form(const fitting *work) {
    const stream_stage *stage = work->stage;
    const int64_t top = stage->format.top;
    start_again(work);
    const bool is_line = work->stairs && !stage->layer->fixed.scaling.table &&
                         stage->format.step == 1 && fit_line(work);
    const bool compares = work->stairs && top > 0 &&
                          (top <= ALWAYS_THRESHOLDS || stage->format.step > 1 ||
                           (top <= MOST_THRESHOLDS && !(is_line && only_shifts(work))));
    if (is_line && !compares)
        return arithmetic_agrees(work);
    start_again(work);
    if (compares)
        fit_thresholds(work);
    else if (stage->layer->fixed.scaling.table && stage->channels == 1 &&
             stage->operand_count == 1 && !layer_has_weights(stage->layer) &&
             stage->sums->high < MOST_LOOKUP_CODES)
        fit_lookup(work);
    else
        copy_arithmetic(work);
    return work->result->form != BY_ARITHMETIC || arithmetic_agrees(work);
}

requantizer *requantizer_fit(arena *pool, const stream_design *design, const stream_stage *stage) {
    arena scratch = {0};
    fitting work = {pool, design, stage, NULL, ARENA_NEW(pool, requantizer, 1)};
    work.stairs = find_stairs(&scratch, &work);
    const bool fits = choose_form(&work);
    arena_release(&scratch);
    return fits ? work.result : NULL;
}

// Where the first piece is idle it stays so, and the origin goes into the offset.
static bool first_piece_is_idle(const stream_stage *stage) {
    const requantizer *chain = stage->scaling;
    const side_op op = stage->layer->side_op;
    bool idle = !chain->saturates && !chain->sloped && (op == SIDE_NONE || op == SIDE_ADD);
    for (int64_t c = 0; idle && c < stage->channels; c++) {
        const int64_t *numbers = chain->channels[c].numbers;
        idle = numbers[NUMBER_GAIN] == 1 && !numbers[NUMBER_BIAS] && !numbers[NUMBER_SHIFT];
    }
    return idle;
}

int64_t requantizer_number(const stream_stage *stage, int64_t channel, scale_number which) {
    const int64_t *numbers = stage->scaling->channels[channel].numbers;
    const int64_t origin = stage->sums[channel].origin;
    if (which == NUMBER_OFFSET && first_piece_is_idle(stage))
        return numbers[which] + origin * numbers[NUMBER_MULTIPLIER];
    if (which == NUMBER_BIAS && !first_piece_is_idle(stage))
        return numbers[which] + origin * numbers[NUMBER_GAIN];
    return numbers[which];
}

int64_t requantizer_threshold(const stream_stage *stage, int64_t channel, int64_t index) {
    return stage->scaling->channels[channel].thresholds[index] - stage->sums[channel].origin;
}

static void widen(int *bits, int64_t value) {
    *bits = (int)max64(*bits, signed_bits(value, value));
}

static void widen_to_corners(const stream_stage *stage, int64_t c, scale_widths *widths) {
    const requantizer *chain = stage->scaling;
    const channel_sum *sum = &stage->sums[c];
    const int64_t side_top = stage->operands[stage->operand_count - 1].format.top;
    const int64_t *numbers = chain->channels[c].numbers;
    const int64_t bend = numbers[NUMBER_GAIN] ? -numbers[NUMBER_BIAS] / numbers[NUMBER_GAIN] : 0;
    const int64_t sums[] = {sum->low, sum->high, bend - 1, bend, bend + 1};
    const side_op op = stage->layer->side_op;
    for (int i = 0; i < 2 * COUNT_OF(sums); i++) {
        const int64_t s = clamp64(sums[i / 2], sum->low, sum->high);
        const scale_trace at = trace_arithmetic(stage, chain, c, s, i % 2 * side_top);
        widen(&widths->bits[NUMBER_BIAS], widths->adds_early ? at.sum : s - sum->origin);
        widen(&widths->narrow_bits, widths->adds_early ? at.narrowed : s - sum->origin);
        widen(&widths->bits[NUMBER_OFFSET], at.value);
        if (op != SIDE_NONE && op != SIDE_ADD) {
            widen(&widths->bits[NUMBER_OFFSET], at.other);
            widen(&widths->bits[op == SIDE_MUL ? NUMBER_MULTIPLIER : NUMBER_OFFSET],
                  op == SIDE_MUL ? at.other : at.product);
        }
        widths->clamps_low |= at.result < chain->low;
        widths->clamps_high |= at.result > chain->high;
    }
}

static bool is_shift(int64_t factor) {
    return factor == 0 || is_power_of_two(factor);
}

scale_widths requantizer_widths(const stream_stage *stage) {
    const requantizer *chain = stage->scaling;
    const bool by_side = stage->layer->side_op == SIDE_MUL;
    scale_widths widths = {.bits = {2, 2, 1, 2, 2, chain->shift + chain->bits + 1},
                           .narrow_bits = 2,
                           .side_gain_bits = 2,
                           .adds_early = !first_piece_is_idle(stage)};
    widen(&widths.side_gain_bits, chain->side_gain);
    for (int64_t c = 0; c < stage->channels; c++) {
        const int64_t *numbers = chain->channels[c].numbers;
        widen(&widths.bits[NUMBER_GAIN], numbers[NUMBER_GAIN]);
        widths.bits[NUMBER_SHIFT] =
            (int)max64(widths.bits[NUMBER_SHIFT], unsigned_bits(numbers[NUMBER_SHIFT]));
        for (int n = NUMBER_MULTIPLIER; !by_side && n <= NUMBER_NEGATIVE_MULTIPLIER; n++)
            widen(&widths.bits[NUMBER_MULTIPLIER], numbers[n]);
        widen_to_corners(stage, c, &widths);
        const int64_t multiplier = numbers[NUMBER_MULTIPLIER];
        widths.multiplying_share += !is_shift(multiplier) / (double)stage->channels;
        widths.multiplier_adders +=
            (__builtin_popcountll((uint64_t)llabs(multiplier)) - (multiplier > 0)) /
            (double)stage->channels;
        for (int n = 0; n < NUMBER_COUNT; n++)
            widths.varies[n] |= numbers[n] != chain->channels->numbers[n];
        widths.varies[widths.adds_early ? NUMBER_BIAS : NUMBER_OFFSET] |=
            stage->sums[c].origin != 0 && stage->channels > 1;
    }
    const int64_t *first = chain->channels->numbers;
    widths.bits[NUMBER_NEGATIVE_MULTIPLIER] = widths.bits[NUMBER_MULTIPLIER];
    widths.gain_multiplies = widths.varies[NUMBER_GAIN] || !is_shift(first[NUMBER_GAIN]);
    widths.multiplies = by_side || chain->sloped || widths.varies[NUMBER_MULTIPLIER] ||
                        !is_shift(first[NUMBER_MULTIPLIER]);
    widths.side_multiplies = !is_shift(chain->side_gain);
    widths.multiplies_in_luts =
        widths.multiplies && widths.bits[NUMBER_MULTIPLIER] <= WIDEST_LUT_MULTIPLIER;
    return widths;
}
