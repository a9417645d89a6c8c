#include "codegen/stream/plan/plan.h"

#include "base/numbers.h"
#include "codegen/stream/model/adders.h"
#include "codegen/stream/model/ranges.h"
#include "codegen/stream/model/requantizer.h"
#include "codegen/stream/model/stages.h"
#include "codegen/stream/plan/area.h"
#include "codegen/stream/plan/folding.h"
#include "codegen/stream/plan/pipeline.h"
#include "codegen/stream/plan/schedule.h"

#include <inttypes.h>
#include <math.h>

enum { PRICE_ROUNDS = 7, NAMED_LAYERS = 3, BISECTIONS = 4 };

// A core is planned to take no more than this share of the logic, which leaves room for the
// estimate's error and for routing. One whose interval is given may still take all of it.
static const double LOGIC_SHARE = 0.8;
// Past this many times the device, no change of prices will make a core fit.
static const double HOPELESS = 6;

typedef struct {
    arena *pool;
    const target *where;
    const stream_design *unplanned;
    resources limits, aims; // zero where the target states none
} planner;

typedef struct {
    stream_design design;
    int64_t interval;          // that it was asked to meet
    const stream_stage *stuck; // a stage that cannot, or NULL
    double load;               // the largest share that it takes of any of the aims
} attempt;

static void measure_stages(stream_design *design) {
    for (stream_stage *stage = design->stages; stage < design->stages + design->stage_count;
         stage++) {
        stage->memory_bits = 0;
        stage->area = datapath_area(&design->prices, stage, &stage->folding, &stage->memory_bits);
        for (int i = 0; i < stage->operand_count; i++) {
            if (!has_buffer(stage, i))
                continue;
            const stream_access *access = &stage->folding.accesses[i];
            const int64_t lanes = design->stages[stage->operands[i].source].folding.lanes;
            const resources buffer = buffer_area(&design->prices, &stage->operands[i], access,
                                                 word_between(lanes, access), &stage->memory_bits);
            add_resources(&stage->area, &buffer, 1);
        }
    }
}

resources stream_total_area(const stream_design *design) {
    resources total = {0};
    for (int s = 0; s < design->stage_count; s++)
        add_resources(&total, &design->stages[s].area, 1);
    total.amount[RESOURCE_LUTS] = round(total.amount[RESOURCE_LUTS]);
    total.amount[RESOURCE_FLIP_FLOPS] = round(total.amount[RESOURCE_FLIP_FLOPS]);
    return total;
}

static void schedule(const planner *work, stream_design *design) {
    stream_pipeline(design, work->where->clock_mhz);
    stream_size_buffers(design);
    measure_stages(design);
}

static double share_of(const resources *used, const resources *limits, resource_kind kind) {
    return limits->amount[kind] > 0 ? used->amount[kind] / limits->amount[kind] : 0;
}

static attempt try_prices(arena *pool, const planner *work, int64_t interval,
                          stream_prices prices) {
    attempt result = {.design = *work->unplanned, .interval = interval, .load = INFINITY};
    stream_design *design = &result.design;
    design->prices = prices;
    design->stages =
        arena_copy(pool, design->stages, (size_t)design->stage_count, sizeof(stream_stage));
    for (stream_stage *stage = design->stages; stage < design->stages + design->stage_count;
         stage++)
        stage->operands =
            arena_copy(pool, stage->operands, (size_t)stage->operand_count, sizeof(stream_operand));
    const stream_stage *stuck = stream_fold(pool, design, interval);
    if (stuck) {
        result.stuck = &work->unplanned->stages[stuck - design->stages];
        return result;
    }
    schedule(work, design);
    const resources used = stream_total_area(design);
    result.load = 0;
    for (int kind = 0; kind < RESOURCE_COUNT; kind++)
        result.load = fmax(result.load, share_of(&used, &work->aims, kind));
    return result;
}

// Makes whatever runs short dearer, until the core fits. Of the result's design, only the prices
// outlive the call.
static attempt try_interval(const planner *work, int64_t interval) {
    const bool is_small = work->where->family == FAMILY_ICE40;
    stream_prices prices = {work->where->family, is_small ? 150 : 100, is_small ? 80 : 300};
    attempt best = {0};
    for (int round = 0; round < PRICE_ROUNDS; round++) {
        arena scratch = {0};
        const attempt next = try_prices(&scratch, work, interval, prices);
        const resources used = stream_total_area(&next.design);
        arena_release(&scratch);
        best = round == 0 || next.load < best.load ? next : best;
        if (best.load <= 1 || best.load > HOPELESS)
            break;
        const double logic = fmax(share_of(&used, &work->aims, RESOURCE_LUTS),
                                  share_of(&used, &work->aims, RESOURCE_FLIP_FLOPS));
        const double change = 1 + 2.0 / (1 + round / 2.0);
        prices.dsp *= share_of(&used, &work->aims, RESOURCE_DSPS) > 1 ? change
                      : logic > 1                                     ? 1 / change
                                                                      : 1;
        prices.block_ram *= share_of(&used, &work->aims, RESOURCE_BLOCK_RAMS) > 1 ? change
                            : logic > 1                                           ? 1 / change
                                                                                  : 1;
    }
    return best;
}

static int64_t slowest_interval(const stream_design *design) {
    int64_t most = 1;
    for (const stream_stage *stage = design->stages; stage < design->stages + design->stage_count;
         stage++) {
        int64_t steps = 1;
        for (int axis = 0; axis < stage->axis_count; axis++)
            steps *= stage->counts[axis];
        most = max64(most, steps);
    }
    return min64(most, MOST_INTERVAL);
}

// The fastest that fits, from `least` up; else the nearest to fitting.
static attempt find_fastest(const planner *work, int64_t least) {
    const int64_t slowest = max64(least, slowest_interval(work->unplanned));
    attempt best = try_interval(work, least);
    int64_t too_fast = least;
    for (int64_t interval = least; best.load > 1 && interval < slowest;) {
        too_fast = interval;
        interval = min64(2 * interval, slowest);
        const attempt next = try_interval(work, interval);
        best = next.load < best.load ? next : best;
    }
    for (int i = 0; i < BISECTIONS && best.load <= 1 && best.design.interval - too_fast > 1; i++) {
        const attempt next = try_interval(work, (too_fast + best.design.interval) / 2);
        too_fast = next.load <= 1 ? too_fast : next.interval;
        best = next.load <= 1 ? next : best;
    }
    return best;
}

// One pixel's matrix: each channel has weights only for its own group's inputs.
static adder_graph *build_adders(arena *pool, const stream_stage *stage) {
    const int64_t terms = stage->folding.terms, sharing = stage->folding.sharing;
    const int64_t inputs = stage->channels / sharing * terms;
    arena scratch = {0};
    int16_t *matrix = ARENA_NEW(&scratch, int16_t, stage->channels * inputs);
    for (int64_t i = 0; i < stage->channels * terms; i++)
        matrix[i / terms * inputs + i / terms / sharing * terms + i % terms] = stage->weights[i];
    adder_graph *graph = adder_graph_build(pool, matrix, (int)stage->channels, (int)inputs,
                                           stage->operands->format.top);
    arena_release(&scratch);
    return graph;
}

// Each way of multiplying leaves its own constant in a sum, which the next stage takes out.
static void settle_sums(arena *pool, stream_stage *stage) {
    const int64_t depth = layer_depth(stage->layer);
    const int64_t ones = (INT64_C(1) << stage->operands->format.bits) - 1;
    if (stage->folding.style == PRODUCTS_UNROLLED)
        stage->adders = build_adders(pool, stage);
    stage->format.top = 0;
    for (int64_t c = 0; c < stage->channels; c++) {
        channel_sum *sum = &stage->sums[c];
        if (stage->adders)
            sum->origin = stage->adders->outputs[c].origin;
        for (int64_t i = 0; stage->folding.style == PRODUCTS_BY_SIGN && i < depth; i++)
            sum->origin = (i ? sum->origin : 0) - (stage->weights[c * depth + i] < 0) * ones;
        stage->format.top = max64(stage->format.top, sum->high - sum->origin);
    }
    stage->format.bits = unsigned_bits(stage->format.top);
    stage[1].operands->format = stage->format;
}

// The two stages of a layer count as one.
static double layer_amount(const stream_design *design, const stream_stage *stage,
                           resource_kind kind) {
    const bool has_sums = stage->kind == STAGE_SCALE && stage->operands->buffer == NO_BUFFER;
    if (stage->kind == STAGE_DOT || stage->kind == STAGE_POOL)
        return 0;
    return stage->area.amount[kind] +
           (has_sums ? design->stages[stage->operands->source].area.amount[kind] : 0);
}

static const char *greediest_layers(arena *pool, const stream_design *design, resource_kind kind) {
    text list = {.pool = pool};
    bool *named = ARENA_NEW(pool, bool, design->stage_count);
    for (int n = 0; n < NAMED_LAYERS; n++) {
        int best = 0;
        double most = 0;
        for (int s = 0; s < design->stage_count; s++)
            if (!named[s] && layer_amount(design, &design->stages[s], kind) > most)
                most = layer_amount(design, &design->stages[best = s], kind);
        named[best] = true;
        if (most > 0)
            text_print(&list, "%s'%s' needs %.0f", n ? ", " : "", design->stages[best].name,
                       ceil(most));
    }
    return text_string(&list);
}

static const char *advice_on_interval(const planner *work) {
    if (!work->where->interval)
        return "No interval makes it fit; use fewer bits or a larger device" USE_TILED_CORE;
    const attempt fastest = find_fastest(work, work->where->interval);
    return fastest.load <= 1 ? arena_format(work->pool, "It would fit at --interval %" PRId64,
                                            fastest.design.interval)
                             : "No longer interval makes it fit; use fewer bits or a larger "
                               "device" USE_TILED_CORE;
}

static bool check_fit(const planner *work, diag *log, const stream_design *design,
                      const char *advice) {
    const resources used = stream_total_area(design);
    const resource_kind kind = resources_first_excess(&used, &work->limits);
    return kind == RESOURCE_COUNT ||
           diag_error(log,
                      "at an interval of %" PRId64
                      ", a streaming core needs an estimated %.10g %s, and %s has "
                      "%.10g: %s. %s",
                      design->interval, used.amount[kind], resource_label(kind), work->where->name,
                      work->limits.amount[kind], greediest_layers(work->pool, design, kind),
                      advice);
}

static bool fit_requantizers(arena *pool, diag *log, stream_design *design) {
    for (stream_stage *stage = design->stages; stage < design->stages + design->stage_count;
         stage++)
        if (stage->kind == STAGE_SCALE && !(stage->scaling = requantizer_fit(pool, design, stage)))
            return diag_error(log,
                              "a streaming core cannot run '%s': it has no stage that rescales as "
                              "this layer does" USE_TILED_CORE,
                              stage->name);
    return true;
}

bool stream_plan(arena *pool, diag *log, const target *where, const layer_program *program,
                 stream_design *design) {
    stream_design unplanned;
    if (!stream_make_stages(pool, log, program, &unplanned))
        return false;
    stream_find_ranges(pool, &unplanned);
    if (!fit_requantizers(pool, log, &unplanned))
        return false;
    planner work = {pool, where, &unplanned, where->device, where->device};
    for (int kind = 0; kind < RESOURCE_COUNT; kind++) {
        if (where->budget.amount[kind] > 0)
            work.limits.amount[kind] = work.aims.amount[kind] = where->budget.amount[kind];
        else if (kind == RESOURCE_LUTS || kind == RESOURCE_FLIP_FLOPS)
            work.aims.amount[kind] *= LOGIC_SHARE;
    }
    const attempt chosen =
        where->interval ? try_interval(&work, where->interval) : find_fastest(&work, 1);
    if (chosen.stuck)
        return diag_error(log,
                          "a streaming core cannot run '%s' once in %" PRId64
                          " clocks: it would read or multiply too much at once. %s",
                          chosen.stuck->name, chosen.interval, advice_on_interval(&work));
    *design = try_prices(pool, &work, chosen.interval, chosen.design.prices).design;
    // Adder graphs take time to build, and change the sums that any further search would start
    // from.
    const char *advice = chosen.load > 1 ? advice_on_interval(&work) : "Give a longer --interval";
    for (stream_stage *stage = design->stages;
         chosen.load <= HOPELESS && stage < design->stages + design->stage_count; stage++)
        if (stage->kind == STAGE_DOT)
            settle_sums(pool, stage);
    schedule(&work, design);
    if (!check_fit(&work, log, design, advice))
        return false;
    stream_time_sample(design);
    return true;
}
