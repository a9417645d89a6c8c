#include "codegen/stream/plan/area.h"

#include "base/numbers.h"
#include "codegen/stream/model/adders.h"
#include "codegen/stream/model/requantizer.h"

#include <math.h>

typedef struct {
    int lut_inputs;
    double mux_luts;             // for each input of a wide multiplexer
    double product_luts;         // for each bit of one factor times each of the other
    int ram_words;               // of a RAM in LUTs, or 0 if there is none
    double ram_luts;             // for each of its bits' columns
    int block_words, block_bits; // of the smallest block RAM, at its widest
    double block_share;          // of the blocks that are counted
    int dsp_bits[2];
    double flip_flop_price; // in LUTs
} family_costs;

static const family_costs families[FAMILY_COUNT] = {
    [FAMILY_XC7] = {6, 0.36, 2.0, 64, 4.0 / 3, 512, 36, 0.5, {25, 18}, 0.15},
    [FAMILY_XCUP] = {6, 0.36, 2.0, 64, 8.0 / 7, 512, 36, 0.5, {27, 18}, 0.15},
    [FAMILY_ECP5] = {4, 0.9, 3.0, 16, 1.5, 512, 36, 1, {18, 18}, 0.3},
    [FAMILY_ICE40] = {4, 0.8, 1.6, 0, 0, 256, 16, 1, {16, 16}, 0.6},
};

typedef struct {
    const stream_prices *prices;
    const family_costs *costs;
    resources used;
    int64_t bits;
} tally;

static tally start_tally(const stream_prices *prices) {
    return (tally){.prices = prices, .costs = &families[prices->family]};
}

static resources end_tally(const tally *sum, int64_t *bits) {
    if (bits)
        *bits += sum->bits;
    return sum->used;
}

static void add_logic(tally *sum, double luts, double flip_flops) {
    sum->used.amount[RESOURCE_LUTS] += luts;
    sum->used.amount[RESOURCE_FLIP_FLOPS] += flip_flops;
}

double price_of(const stream_prices *prices, const resources *used) {
    return used->amount[RESOURCE_LUTS] +
           used->amount[RESOURCE_FLIP_FLOPS] * families[prices->family].flip_flop_price +
           used->amount[RESOURCE_DSPS] * prices->dsp +
           used->amount[RESOURCE_BLOCK_RAMS] * prices->block_ram;
}

void add_resources(resources *total, const resources *part, double times) {
    for (int kind = 0; kind < RESOURCE_COUNT; kind++)
        total->amount[kind] += part->amount[kind] * times;
}

static double mux_luts(const family_costs *costs, int64_t inputs) {
    return inputs > 1 ? fmax(1, costs->mux_luts * (double)inputs) : 0;
}

static memory_choice in_blocks(const family_costs *costs, int64_t depth, int64_t width) {
    memory_choice best = {MEMORY_BLOCKS, {{0}}};
    double least = INFINITY;
    for (int words = costs->block_words, bits = costs->block_bits;
         bits > (costs->ram_words ? 0 : 1); words *= 2, bits /= 2) {
        const int64_t banks = divide_up(depth, words);
        const double blocks = (double)(banks * divide_up(width, bits));
        if (blocks > least)
            continue;
        least = blocks;
        best.used.amount[RESOURCE_BLOCK_RAMS] = blocks * costs->block_share;
        best.used.amount[RESOURCE_LUTS] = (double)width * mux_luts(costs, banks);
    }
    return best;
}

static memory_choice cheaper(const stream_prices *prices, memory_choice a, memory_choice b) {
    return price_of(prices, &a.used) <= price_of(prices, &b.used) ? a : b;
}

static memory_choice in_logic(memory_kind kind, double luts, double flip_flops) {
    return (memory_choice){kind, {{[RESOURCE_LUTS] = luts, [RESOURCE_FLIP_FLOPS] = flip_flops}}};
}

static memory_choice without_blocks(const stream_prices *prices, int64_t depth, int64_t width) {
    const family_costs *costs = &families[prices->family];
    const double columns = (double)width;
    const memory_choice registers =
        in_logic(MEMORY_REGISTERS, columns * mux_luts(costs, depth) + (double)depth,
                 columns * (double)(depth + (depth > 1)));
    if (!costs->ram_words || depth == 1)
        return registers;
    const int64_t banks = divide_up(depth, costs->ram_words);
    const double each =
        depth <= 32 && costs->lut_inputs == 6 ? costs->ram_luts / 2 : costs->ram_luts;
    return cheaper(
        prices, registers,
        in_logic(MEMORY_LUTS,
                 (double)banks * 4 * ceil(columns * each / 4) + columns * mux_luts(costs, banks),
                 columns));
}

memory_choice choose_ram(const stream_prices *prices, int64_t depth, int64_t width) {
    const memory_choice small = without_blocks(prices, depth, width);
    return depth == 1 ? small
                      : cheaper(prices, small, in_blocks(&families[prices->family], depth, width));
}

memory_choice choose_rom(const stream_prices *prices, int64_t depth, int64_t width) {
    const family_costs *costs = &families[prices->family];
    // A shallow memory has few different columns.
    const double possible = depth < 24 ? ldexp(1, (int)depth) - 2 : INFINITY;
    const double columns =
        depth < 24 ? possible * (1 - exp(-(double)width / fmax(possible, 1))) : (double)width;
    const int64_t leaves = divide_up(depth, 1 << costs->lut_inputs);
    const double each = (double)leaves * (costs->lut_inputs == 6 ? 1.1 : leaves > 1 ? 1.6 : 1);
    return cheaper(prices, in_logic(MEMORY_LUTS, columns * each, columns),
                   in_blocks(costs, depth, width));
}

static void add_counter(tally *sum, int64_t count) {
    if (count > 1)
        add_logic(sum,
                  sum->costs->lut_inputs == 6 ? 2 + 0.2 * halvings(count)
                                              : 2 + 1.2 * halvings(count),
                  1 + halvings(count));
}

static void add_rom(tally *sum, int64_t depth, int64_t width, double copies) {
    if (depth == 1 || width == 0)
        return;
    const memory_choice choice = choose_rom(sum->prices, depth, width);
    add_resources(&sum->used, &choice.used, copies);
    sum->bits += depth * width * (int64_t)copies;
}

static void add_constants(tally *sum, int64_t period, int64_t width) {
    add_rom(sum, period, width, 1);
    if (width)
        add_counter(sum, period);
}

static void add_multiplier(tally *sum, int a, int b, bool in_luts, double count) {
    const int *limits = sum->costs->dsp_bits;
    const int64_t wide = max64(a, b), narrow = min64(a, b);
    if (in_luts) {
        add_logic(sum, count * sum->costs->product_luts * a * b, 0);
        return;
    }
    const double blocks =
        (double)(divide_up(wide - 1, limits[0] - 1) * divide_up(narrow - 1, limits[1] - 1));
    sum->used.amount[RESOURCE_DSPS] += count * fmax(blocks, 1);
    add_logic(sum, count * fmax(blocks - 1, 0) * (double)narrow, 0);
}

// Registers follow each level if `registered`.
static void add_tree(tally *sum, int64_t lanes, int64_t terms, int bits, int most_bits,
                     bool registered) {
    for (; terms > 1; terms = divide_up(terms, 2), bits += bits < most_bits) {
        const int64_t adders = lanes * (terms / 2);
        add_logic(sum, (double)(adders * (bits + (bits == 1 || sum->costs->lut_inputs == 4))),
                  registered ? (double)(lanes * divide_up(terms, 2) * (bits + 1)) : 0);
    }
}

// On Xilinx's carry chains, a bit that meets no other needs a LUT only if it is inverted.
static double adder_luts(const family_costs *costs, const adder_graph *graph,
                         const adder_node *node) {
    const adder_operand *first = &node->operands[0], *second = &node->operands[1];
    const int first_top = graph->nodes[first->node].bits;
    const int second_top = second->shift + graph->nodes[second->node].bits;
    const double overlap = (double)max64(0, min64(first_top, second_top) - second->shift);
    const adder_operand *longer = first_top > second_top ? first : second;
    const double beyond = (double)(max64(first_top, second_top) - second->shift) - overlap;
    if (costs->lut_inputs == 6)
        return overlap + longer->inverted * beyond + first->inverted * second->shift;
    return overlap + beyond + 1 +
           (first->inverted || second->inverted) * (costs->ram_words ? 0 : 0.6 * overlap);
}

static void add_unrolled(tally *sum, const stream_stage *stage, const stream_folding *folding) {
    const adder_graph *graph = stage->adders;
    const double copies = (double)folding->lanes / (double)stage->channels;
    if (!graph) {
        const double adders = (double)stage->digits * (stage->weight_bits > 2 ? 0.5 : 0.6) * copies;
        const double bits = stage->operands->format.bits + (sum->costs->lut_inputs == 6 ? 1.5 : 4);
        add_logic(sum, adders * bits, adders * bits / 4);
        return;
    }
    for (const adder_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        add_logic(sum, node->level ? copies * adder_luts(sum->costs, graph, node) : 0,
                  copies * (stage->cuts >> node->level & 1) * node->bits);
}

static void add_dot(tally *sum, const stream_stage *stage, const stream_folding *folding) {
    const int data_bits = stage->operands->format.bits, bits = stage->format.bits;
    const double products = (double)(folding->lanes * folding->terms);
    int64_t leaves = folding->terms;
    int leaf_bits = stage->term_bits;
    if (folding->style == PRODUCTS_UNROLLED) {
        add_unrolled(sum, stage, folding);
        return;
    }
    if (folding->style == PRODUCTS_BY_SIGN) {
        leaves = data_bits == 1 ? divide_up(leaves, 3) : leaves;
        leaf_bits = data_bits == 1 && folding->terms > 1 ? 2 : data_bits;
        const double outputs = (double)(folding->lanes * leaves * leaf_bits);
        add_logic(sum, outputs * (data_bits == 1 && sum->costs->lut_inputs == 4 ? 2.5 : 1),
                  outputs);
    } else if (folding->style == PRODUCTS_PAIRED) {
        leaf_bits = 16;
        sum->used.amount[RESOURCE_DSPS] += products / 2;
    } else if (folding->style == PRODUCTS_IN_DSPS) {
        add_multiplier(sum, data_bits + 1, stage->weight_bits, false, products);
        add_logic(sum, products / 2, sum->costs->lut_inputs == 6 ? 0 : products * leaf_bits);
    } else if (data_bits + stage->weight_bits <= sum->costs->lut_inputs) {
        add_logic(sum, products * leaf_bits, products * leaf_bits);
    } else {
        add_multiplier(sum, data_bits, stage->weight_bits, true, products);
        add_logic(sum, 0, products * leaf_bits);
    }
    add_tree(sum, folding->lanes, leaves, leaf_bits, bits, true);
    const int added_bits =
        sum->costs->lut_inputs == 6 ? (int)min64(bits, leaf_bits + halvings(leaves)) : bits;
    add_logic(sum, (double)(folding->lanes * added_bits),
              (double)(folding->lanes * bits * (1 + (folding->fold > 1))));
    add_counter(sum, folding->fold);
    add_constants(sum, folding->period, folding->lanes * folding->terms * stage->weight_bits);
}

static void add_pool(tally *sum, const stream_stage *stage, const stream_folding *folding) {
    const int data_bits = stage->operands->format.bits;
    const bool sums = layer_has_sum_weight(stage->layer), folds = folding->fold > 1;
    const int bits = stage->format.bits + (layer_gives_indices(stage->layer) ? data_bits : 0);
    if (sums)
        add_tree(sum, folding->lanes, folding->terms, data_bits, bits, false);
    else
        add_logic(sum, (double)(folding->lanes * (folding->terms - 1) * bits) * 2, 0);
    add_logic(sum, (double)(folding->lanes * bits * folds) * (sums ? 1 : 2),
              (double)(folding->lanes * bits * (1 + folds)));
    add_counter(sum, folding->fold);
}

// Yields the bits of a lane's constants that differ between channels.
static int add_arithmetic(tally *sum, const stream_stage *stage, const stream_folding *folding) {
    const requantizer *chain = stage->scaling;
    const scale_widths widths = requantizer_widths(stage);
    const double lanes = (double)folding->lanes;
    const int *bits = widths.bits, in_bits = stage->operands->format.bits;
    const bool changes = folding->period > 1, narrow_luts = sum->costs->lut_inputs == 4;
    const side_op op = stage->layer->side_op;
    int constant_bits = 0;
    for (int n = 0; n < NUMBER_COUNT; n++)
        constant_bits +=
            widths.varies[n] && (n != NUMBER_NEGATIVE_MULTIPLIER || chain->sloped) ? bits[n] : 0;
    // Adding a constant takes an inverter for about half of the bits.
    const double bias = changes && widths.varies[NUMBER_BIAS] ? 1 : narrow_luts ? 1 : 0.5;
    const double offset = changes && widths.varies[NUMBER_OFFSET] ? 1 : narrow_luts ? 1 : 0.5;
    double luts = widths.adds_early * bias * bits[NUMBER_BIAS];
    luts += widths.varies[NUMBER_SHIFT] * changes * widths.narrow_bits *
            (narrow_luts ? bits[NUMBER_SHIFT] : (bits[NUMBER_SHIFT] + 1) / 2);
    luts += chain->saturates * (widths.narrow_bits + 4) + chain->sloped * bits[NUMBER_MULTIPLIER];
    if (widths.gain_multiplies)
        add_multiplier(sum, in_bits + 1, bits[NUMBER_GAIN], false, lanes);
    const bool is_constant =
        op != SIDE_MUL && !chain->sloped && !(changes && widths.varies[NUMBER_MULTIPLIER]);
    if (is_constant && widths.multiplies_in_luts)
        luts += 2 * widths.multiplier_adders * widths.narrow_bits;
    else if (widths.multiplies)
        add_multiplier(sum, widths.narrow_bits, bits[NUMBER_MULTIPLIER], widths.multiplies_in_luts,
                       is_constant ? round(lanes * widths.multiplying_share) : lanes);
    if (widths.side_multiplies)
        add_multiplier(sum, stage->operands[1].format.bits + 1, widths.side_gain_bits, false,
                       lanes);
    if (widths.multiplies || widths.varies[NUMBER_OFFSET] ||
        requantizer_number(stage, 0, NUMBER_OFFSET))
        luts += offset * bits[NUMBER_OFFSET];
    luts += op == SIDE_NONE || op == SIDE_MUL ? 0 : 2 * bits[NUMBER_OFFSET];
    luts += widths.clamps_low || widths.clamps_high ? chain->bits + 1 : 0;
    luts += chain->ties_to < 0 ? 0 : 1 + chain->shift / (sum->costs->lut_inputs - 1);
    add_logic(sum, lanes * luts,
              lanes * __builtin_popcount(stage->cuts) *
                  (bits[NUMBER_OFFSET] + 0.5 * changes * constant_bits));
    if (chain->has_table) {
        add_rom(sum, chain->entry_count,
                stage->format.bits + chain->table_shift - 6 + chain->rise_bits, lanes);
        add_multiplier(sum, chain->rise_bits, 6, true, lanes);
        add_logic(sum, lanes * (stage->format.bits + chain->table_shift), lanes * 6);
    }
    return constant_bits;
}

static void add_scale(tally *sum, const stream_stage *stage, const stream_folding *folding) {
    const int in_bits = stage->operands->format.bits;
    const double lanes = (double)folding->lanes, top = (double)stage->format.top;
    int64_t constant_bits = 0;
    if (stage->scaling->form == BY_LOOKUP) {
        add_rom(sum, stage->scaling->entry_count, stage->format.bits, lanes);
    } else if (stage->scaling->form == BY_THRESHOLDS) {
        // An iCE40 compares in its carry chain alone.
        const double each = sum->prices->family == FAMILY_ICE40                  ? 0.1
                            : folding->period > 1 || sum->costs->lut_inputs == 4 ? 1.1
                                                                                 : 0.55;
        add_logic(sum, lanes * (top * (each * in_bits + 1) + stage->format.bits), 0);
        constant_bits = stage->channels > 1 ? stage->format.top * in_bits : 0;
    } else {
        constant_bits = add_arithmetic(sum, stage, folding);
    }
    for (int i = 0; i < stage->operand_count; i++)
        constant_bits += is_streamed(&stage->operands[i]) ? 0 : stage->operands[i].format.bits;
    add_constants(sum, folding->period, folding->lanes * constant_bits);
}

resources datapath_area(const stream_prices *prices, const stream_stage *stage,
                        const stream_folding *folding, int64_t *bits) {
    tally sum = start_tally(prices);
    const int64_t width = folding->lanes * stage->format.bits;
    if (stage->kind == STAGE_DOT) {
        add_dot(&sum, stage, folding);
    } else if (stage->kind == STAGE_POOL) {
        add_pool(&sum, stage, folding);
    } else if (stage->kind == STAGE_SCALE) {
        add_scale(&sum, stage, folding);
    } else if (stage->kind == STAGE_MERGE) {
        add_logic(&sum,
                  folding->by_turns *
                      (20 + (double)width * mux_luts(sum.costs, stage->operand_count)),
                  8);
    } else if (stage->kind == STAGE_OUTPUT) {
        const memory_choice queue = without_blocks(prices, stage->queue ? stage->queue : 4, width);
        add_resources(&sum.used, &queue.used, 1);
        add_logic(&sum, 12, 12);
        sum.bits += stage->queue * width;
    } else {
        add_logic(&sum, 8, 8);
    }
    add_counter(&sum, stage->transfer ? folding->steps : folding->fold);
    add_logic(&sum, 3, 3);
    return end_tally(&sum, bits);
}

resources buffer_area(const stream_prices *prices, const stream_operand *operand,
                      const stream_access *access, buffer_word word, int64_t *bits) {
    tally sum = start_tally(prices);
    const int64_t width = word.lanes * operand->format.bits, part_bits = width / word.parts;
    const int count_bits = access_count_bits(access, operand, word.parts);
    const int place_bits = halvings(operand->depth) + halvings(word.parts);
    const double taps = access->tap_count, choice = access->levels ? 1.6 : 1.1;
    const memory_choice memory = choose_ram(prices, operand->depth, width);
    add_resources(&sum.used, &memory.used, taps);
    sum.bits = operand->depth * width * access->tap_count;
    add_logic(&sum, taps * (double)part_bits * mux_luts(sum.costs, word.parts),
              (double)width * (1 - 1 / (double)word.beats));
    add_logic(&sum, taps * place_bits * (is_power_of_two(word.parts) ? 1 : 2.5), taps * place_bits);
    add_logic(&sum, (2 + operand->padded) * count_bits * choice + 2,
              (2 + operand->padded) * count_bits);
    add_counter(&sum, word.beats);
    add_counter(&sum, word.beats);
    add_counter(&sum, operand->depth);
    for (int level = 0; level < access->levels; level++)
        add_counter(&sum, access->counts[level]);
    if (operand->padded)
        add_logic(&sum,
                  30 + taps *
                           (double)(part_bits * (word.parts < 2 || sum.costs->lut_inputs == 4) + 4),
                  12 + taps);
    return end_tally(&sum, bits);
}
