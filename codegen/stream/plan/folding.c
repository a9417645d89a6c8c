#include "codegen/stream/plan/folding.h"

#include "base/numbers.h"
#include "codegen/stream/plan/area.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_SLACK = 8, // a stage is not tried at more than so many times its least speed
    KEPT_CHOICES = 24,
    MOST_PRODUCTS = 1 << 21, // in one step
    WIDEST_LUT_PRODUCT = 24, // bits times bits, below which a DSP would be wasted
    CLOCKS_IN_FLIGHT = 8,
    MOST_PASSES = 6,
};

// In LUTs. A wide port costs the user's design, and a stage that holds a whole sample for a whole
// interval adds that to the latency. Both settle only what area leaves nearly equal.
static const double PORT_BIT_PRICE = 0.5, LATENCY_SHARE = 0.03;

typedef struct {
    stream_folding folding;
    double price; // of its datapath
    double rank;  // with its buffers, at their best
} choice;

typedef struct {
    choice *items;
    int count;
    const choice *chosen;
} choice_list;

typedef struct {
    arena *pool;
    stream_design *design;
    int64_t interval;
    choice_list *lists; // by stage
    double step_price;
} search;

static int64_t common_multiple(int64_t a, int64_t b) {
    return a / max64(gcd64(a, b), 1) * b;
}

static bool moves_operand(const stream_operand *operand, int axis) {
    return operand->strides[axis] || operand->row_steps[axis] || operand->column_steps[axis];
}

// Beats after which a stage's channels, and its constant operands, start again.
static int64_t beat_period(const stream_stage *stage, int64_t lanes) {
    int64_t elements = stage->channels > 1 ? stage->hold * stage->channels : 1, inner = 1;
    for (int axis = stage->result_axes - 1; axis >= 0; axis--) {
        inner *= stage->counts[axis];
        for (int i = 0; i < stage->operand_count; i++)
            if (!is_streamed(&stage->operands[i]) && stage->operands[i].strides[axis])
                elements = common_multiple(elements, inner);
    }
    return common_multiple(elements, lanes) / lanes;
}

static bool plan_accesses(const search *work, const stream_stage *stage, stream_folding *folding) {
    const int last = stage->result_axes - 1;
    const bool shares =
        stage->kind == STAGE_DOT && last >= 0 && !moves_operand(stage->operands, last);
    folding->sharing = shares ? folding->spread[last] : 1;
    folding->accesses = ARENA_NEW(work->pool, stream_access, stage->operand_count);
    for (int i = 0; i < stage->operand_count; i++) {
        const stream_operand *operand = &stage->operands[i];
        if (!is_streamed(operand))
            continue;
        const int64_t elements = work->design->stages[operand->source].elements;
        const int64_t share = folding->by_turns ? folding->lanes : elements / folding->steps;
        const loop_nest nest = stage->kind == STAGE_MERGE
                                   ? (loop_nest){1, &elements, &share, -1}
                                   : (loop_nest){stage->axis_count, stage->counts, folding->spread,
                                                 shares ? last : -1};
        if (!access_plan(work->pool, &nest, operand, elements, &folding->accesses[i]))
            return false;
    }
    return true;
}

static bool style_suits(const stream_prices *prices, const stream_stage *stage,
                        const stream_folding *folding) {
    const int data_bits = stage->operands->format.bits, weight_bits = stage->weight_bits;
    const bool is_wide = data_bits * weight_bits > WIDEST_LUT_PRODUCT;
    if (folding->period == 1 && stage->hold == 1 && stage->channels % folding->sharing == 0)
        return folding->style == PRODUCTS_UNROLLED;
    if (weight_bits == 1)
        return folding->style == PRODUCTS_BY_SIGN;
    if (folding->style == PRODUCTS_PAIRED)
        return is_wide && family_is_xilinx(prices->family) && folding->sharing % 2 == 0 &&
               data_bits <= 8 && weight_bits <= 8;
    return folding->style == PRODUCTS_IN_LUTS || (folding->style == PRODUCTS_IN_DSPS && is_wide);
}

static double datapath_price(const stream_prices *prices, const stream_stage *stage,
                             stream_folding *folding) {
    double least = INFINITY;
    stream_folding trial = *folding;
    for (trial.style = 0; trial.style <= (stage->kind == STAGE_DOT ? PRODUCTS_UNROLLED : 0);
         trial.style++) {
        if (stage->kind == STAGE_DOT && !style_suits(prices, stage, &trial))
            continue;
        const resources used = datapath_area(prices, stage, &trial, NULL);
        if (price_of(prices, &used) < least) {
            least = price_of(prices, &used);
            folding->style = trial.style;
        }
    }
    return least +
           (stage->transfer ? PORT_BIT_PRICE * (double)(folding->lanes * stage->format.bits) : 0);
}

static bool is_direct(const stream_stage *stage, const stream_folding *folding, int operand,
                      int64_t source_lanes) {
    const stream_access *access = &folding->accesses[operand];
    return (stage->operand_count == 1 || !is_streamed(&stage->operands[!operand])) &&
           stage->kind != STAGE_MERGE && folding->fold == 1 && access->in_order &&
           access->part_lanes == source_lanes;
}

// The depth is a guess, until there is a schedule.
static double buffer_price(const search *work, const stream_stage *stage,
                           const stream_folding *folding, int index, int64_t source_lanes) {
    const stream_access *access = &folding->accesses[index];
    if (is_direct(stage, folding, index, source_lanes))
        return 0;
    const buffer_word word = word_between(source_lanes, access);
    stream_operand operand = stage->operands[index];
    const int64_t parts = access->span + CLOCKS_IN_FLIGHT * access->sample_parts / work->interval;
    operand.depth = INT64_C(1) << halvings(divide_up(parts, word.parts) + 1);
    const resources used = buffer_area(&work->design->prices, &operand, access, word, NULL);
    return price_of(&work->design->prices, &used);
}

static void consider(const search *work, const stream_stage *stage, stream_folding folding,
                     choice_list *list) {
    folding.period = folding.fold * beat_period(stage, folding.lanes);
    if (!plan_accesses(work, stage, &folding))
        return;
    const double price = datapath_price(&work->design->prices, stage, &folding);
    choice next = {folding, price, price};
    for (int i = 0; i < stage->operand_count; i++)
        if (is_streamed(&stage->operands[i]))
            next.rank += buffer_price(work, stage, &folding, i, folding.accesses[i].part_lanes);
    *ARENA_PUSH(work->pool, list->items, list->count) = next;
}

// By turns, a beat is all of one source. Otherwise it is whole rounds of them all.
static bool merge_allows(const stream_stage *stage, stream_folding *folding) {
    folding->by_turns = folding->lanes % stage->owner_count != 0;
    bool whole = !folding->by_turns || stage->owner_count % folding->lanes == 0;
    for (int64_t i = 1; folding->by_turns && whole && i < stage->owner_count; i++)
        whole = i % folding->lanes == 0 || stage->owners[i] == stage->owners[i - 1];
    return whole;
}

typedef struct {
    stream_folding *items;
    int count;
} spread_list;

// Results must leave in order, so one of their axes spreads only if those within it do in full. So
// too with terms, where their numbers matter.
static void list_spreads(const search *work, const stream_stage *stage, stream_folding so_far,
                         int axis, spread_list *list) {
    if (axis < 0) {
        so_far.steps = stage->elements / so_far.lanes * so_far.fold;
        if (so_far.steps <= work->interval &&
            (stage->kind != STAGE_MERGE || merge_allows(stage, &so_far)))
            *ARENA_PUSH(work->pool, list->items, list->count) = so_far;
        return;
    }
    const bool of_results = axis < stage->result_axes;
    const bool in_order = of_results || layer_gives_indices(stage->layer);
    bool spreads = true;
    for (int inner = axis + 1;
         in_order && inner < (of_results ? stage->result_axes : stage->axis_count); inner++)
        spreads &= so_far.spread[inner] == stage->counts[inner];
    const int64_t count = stage->counts[axis];
    const int64_t most = spreads ? min64(count, MOST_PRODUCTS / (so_far.lanes * so_far.terms)) : 1;
    for (int64_t spread = 1; spread <= most; spread++) {
        if (count % spread)
            continue;
        stream_folding next = so_far;
        next.spread[axis] = spread;
        *(of_results ? &next.lanes : &next.terms) *= spread;
        next.fold *= of_results ? 1 : count / spread;
        list_spreads(work, stage, next, axis - 1, list);
    }
}

static int by_falling_steps(const void *left, const void *right) {
    const stream_folding *a = left, *b = right;
    for (int axis = 0; a->steps == b->steps && axis < MOST_AXES; axis++)
        if (a->spread[axis] != b->spread[axis])
            return a->spread[axis] < b->spread[axis] ? -1 : 1;
    return (a->steps < b->steps) - (a->steps > b->steps);
}

static int by_rank(const void *left, const void *right) {
    const choice *a = left, *b = right;
    return a->rank != b->rank ? (a->rank > b->rank) - (a->rank < b->rank)
                              : by_falling_steps(&a->folding, &b->folding);
}

static bool list_choices(const search *work, int index) {
    const stream_stage *stage = &work->design->stages[index];
    choice_list *list = &work->lists[index];
    spread_list spreads = {0};
    list_spreads(work, stage, (stream_folding){.lanes = 1, .terms = 1, .fold = 1},
                 stage->axis_count - 1, &spreads);
    if (spreads.count == 0)
        return false;
    qsort(spreads.items, (size_t)spreads.count, sizeof *spreads.items, by_falling_steps);
    // Stages with no terms are cheap to list, and may do best at their neighbour's width.
    const int64_t slack = MOST_SLACK * (stage->axis_count == stage->result_axes ? MOST_SLACK : 1);
    for (int i = 0; i < spreads.count && spreads.items[i].steps * slack >= spreads.items->steps;
         i++)
        consider(work, stage, spreads.items[i], list);
    if (list->count == 0)
        return false;
    qsort(list->items, (size_t)list->count, sizeof *list->items, by_rank);
    list->count = (int)min64(list->count, KEPT_CHOICES);
    list->chosen = list->items;
    return true;
}

// Of two stages, which may be the same, and of every buffer that touches either.
static double price_around(const search *work, int first, int second) {
    double price = 0;
    for (int s = first; s < work->design->stage_count; s++) {
        const stream_stage *stage = &work->design->stages[s];
        const choice *chosen = work->lists[s].chosen;
        const bool counts = s == first || s == second;
        if (counts)
            price += chosen->price +
                     (stage->kind == STAGE_DOT) * work->step_price * (double)chosen->folding.steps;
        for (int i = 0; i < stage->operand_count; i++) {
            const int source = stage->operands[i].source;
            if (source == NO_STAGE || !(counts || source == first || source == second))
                continue;
            const stream_folding *writer = &work->lists[source].chosen->folding;
            const stream_access *access = &chosen->folding.accesses[i];
            price += buffer_price(work, stage, &chosen->folding, i, writer->lanes);
            if (access->span >= access->sample_parts &&
                work->design->stages[source].kind == STAGE_INPUT)
                price += work->step_price * (double)writer->steps;
        }
    }
    return price;
}

// Neighbours agree on a width or pay for a buffer, so they are varied together.
static bool improve_pair(const search *work, int first, int second) {
    choice_list *a = &work->lists[first], *b = &work->lists[second];
    const choice *best[2] = {a->chosen, b->chosen};
    const double before = price_around(work, first, second);
    double least = before;
    for (a->chosen = a->items; a->chosen < a->items + a->count; a->chosen++)
        for (b->chosen = b->items; b->chosen < b->items + b->count; b->chosen++) {
            if (a->chosen->price + b->chosen->price >= least)
                continue;
            const double price = price_around(work, first, second);
            if (price < least) {
                least = price;
                best[0] = a->chosen;
                best[1] = b->chosen;
            }
        }
    a->chosen = best[0];
    b->chosen = best[1];
    return least < before;
}

const stream_stage *stream_fold(arena *pool, stream_design *design, int64_t interval) {
    search work = {pool, design, interval, ARENA_NEW(pool, choice_list, design->stage_count), 0};
    for (int s = 0; s < design->stage_count; s++) {
        if (!list_choices(&work, s))
            return &design->stages[s];
        work.step_price += LATENCY_SHARE * work.lists[s].chosen->rank / (double)interval;
    }
    bool improved = true;
    for (int pass = 0; improved && pass < MOST_PASSES; pass++) {
        improved = false;
        for (int s = 0; s < design->stage_count; s++)
            for (int i = 0; i < design->stages[s].operand_count; i++)
                if (is_streamed(&design->stages[s].operands[i]))
                    improved |= improve_pair(&work, design->stages[s].operands[i].source, s);
    }
    for (int s = 0; s < design->stage_count; s++) {
        stream_stage *stage = &design->stages[s];
        stage->folding = work.lists[s].chosen->folding;
        stage->is_direct = false;
        for (int i = 0; i < stage->operand_count; i++)
            if (is_streamed(&stage->operands[i]))
                stage->is_direct =
                    is_direct(stage, &stage->folding, i,
                              design->stages[stage->operands[i].source].folding.lanes);
    }
    return NULL;
}
