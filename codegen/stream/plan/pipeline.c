#include "codegen/stream/plan/pipeline.h"

#include "base/numbers.h"
#include "codegen/stream/model/adders.h"
#include "codegen/stream/model/requantizer.h"
#include "codegen/stream/plan/area.h"

#include <math.h>

// Delays count levels of adders, each with its routing.
static const double adder_nanoseconds[FAMILY_COUNT] = {
    [FAMILY_XC7] = 1.9, [FAMILY_XCUP] = 1.1, [FAMILY_ECP5] = 3, [FAMILY_ICE40] = 10};
static const double MOST_LEVELS = 5, MULTIPLY = 2.5, COMPARE = 1.5, READ_BLOCK = 1.3, SELECT = 0.5;

typedef struct {
    double budget, arrival;
    int clocks;
    unsigned cuts;
    int pieces;
} path;

static void pass_registers(path *way, int clocks) {
    way->clocks += clocks;
    way->arrival = 0;
}

static void pass_piece(path *way, double delay) {
    if (way->arrival > 0 && delay > 0 && way->arrival + delay > way->budget) {
        way->cuts |= 1U << way->pieces;
        pass_registers(way, 1);
    }
    way->arrival += delay;
    way->pieces++;
}

static double in_luts(int rows) {
    return 1 + SELECT * halvings(rows);
}

static void pass_dot(path *way, const stream_stage *stage) {
    const stream_folding *folding = &stage->folding;
    if (folding->style == PRODUCTS_UNROLLED) {
        // Until the graph is built, its depth is that of a tree over each lane's digits.
        const int levels =
            stage->adders ? stage->adders->levels : halvings(stage->digits / stage->channels) + 1;
        for (int level = 0; level < levels; level++)
            pass_piece(way, 1);
        return;
    }
    const bool counts_bits =
        folding->style == PRODUCTS_BY_SIGN && stage->operands->format.bits == 1;
    const int levels = halvings(counts_bits ? divide_up(folding->terms, 3) : folding->terms);
    pass_piece(way, folding->style == PRODUCTS_IN_DSPS   ? MULTIPLY
                    : folding->style == PRODUCTS_IN_LUTS ? in_luts(stage->weight_bits)
                                                         : 1);
    pass_registers(way, (folding->style == PRODUCTS_PAIRED ? 3 : 1) + levels + 1);
}

static void pass_pool(path *way, const stream_stage *stage) {
    const double delay = layer_has_sum_weight(stage->layer) ? 1 : COMPARE;
    for (int level = 0; level < halvings(stage->folding.terms); level++)
        pass_piece(way, delay);
    if (stage->folding.fold > 1) {
        pass_piece(way, delay);
        pass_registers(way, 1);
    }
}

static void pass_arithmetic(path *way, const stream_stage *stage) {
    const requantizer *chain = stage->scaling;
    const scale_widths widths = requantizer_widths(stage);
    const side_op op = stage->layer->side_op;
    const bool offsets =
        widths.varies[NUMBER_OFFSET] || requantizer_number(stage, 0, NUMBER_OFFSET);
    pass_piece(way, widths.adds_early + widths.gain_multiplies * MULTIPLY +
                        (widths.varies[NUMBER_SHIFT] + chain->saturates) * SELECT);
    const bool only_shifts = requantizer_only_shifts(stage, &widths);
    pass_piece(way, ((widths.multiplies && !only_shifts) || widths.side_multiplies) * MULTIPLY +
                        (chain->sloped || op == SIDE_MUL) * SELECT);
    pass_piece(way, offsets + (op == SIDE_ADD ? SELECT : op > SIDE_MUL ? COMPARE : 0));
    pass_piece(way, (widths.clamps_low || widths.clamps_high || chain->ties_to >= 0) * SELECT +
                        chain->has_table * SELECT);
    if (!chain->has_table)
        return;
    pass_registers(way, 1);
    way->arrival = READ_BLOCK + in_luts(6);
    pass_piece(way, 1);
}

static void pass_datapath(path *way, const stream_stage *stage) {
    if (stage->folding.period > 1 && (stage->kind == STAGE_DOT || stage->kind == STAGE_SCALE))
        way->arrival = fmax(way->arrival, READ_BLOCK);
    if (stage->kind == STAGE_DOT) {
        pass_dot(way, stage);
    } else if (stage->kind == STAGE_POOL) {
        pass_pool(way, stage);
    } else if (stage->kind == STAGE_MERGE) {
        way->arrival += stage->folding.by_turns * SELECT;
    } else if (stage->kind == STAGE_SCALE && stage->scaling->form == BY_ARITHMETIC) {
        pass_arithmetic(way, stage);
    } else if (stage->kind == STAGE_SCALE && stage->scaling->form == BY_THRESHOLDS) {
        pass_piece(way, COMPARE);
    } else if (stage->kind == STAGE_SCALE) {
        pass_registers(way, 1);
        way->arrival = READ_BLOCK;
    }
}

void stream_pipeline(stream_design *design, double clock_mhz) {
    arena scratch = {0};
    double *arrivals = ARENA_NEW(&scratch, double, design->stage_count);
    const double budget =
        fmin(1000 / clock_mhz / adder_nanoseconds[design->prices.family], MOST_LEVELS);
    for (int s = 0; s < design->stage_count; s++) {
        stream_stage *stage = &design->stages[s];
        path way = {.budget = budget};
        if (stage->is_direct) {
            const int source = stage->operands[!is_streamed(stage->operands)].source;
            way.arrival = arrivals[source];
            way.clocks = design->stages[source].lag;
        } else if (stage->kind != STAGE_INPUT) {
            way.arrival = READ_BLOCK + stage->operands->padded * SELECT;
            way.clocks = 1;
        }
        pass_datapath(&way, stage);
        stage->cuts = way.cuts;
        stage->lag = way.clocks;
        arrivals[s] = way.arrival;
    }
    arena_release(&scratch);
}
