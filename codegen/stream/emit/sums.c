#include "codegen/stream/emit/sums.h"

#include "base/numbers.h"
#include "codegen/stream/emit/constants.h"
#include "codegen/stream/model/adders.h"

#include <inttypes.h>

static const char *datapath_ports(arena *pool, const char *s) {
    return arena_format(
        pool, ".valid_i(%s_in_valid), .data_i(%s_in_0), .valid_o(%s_valid), .data_o(%s_data)", s, s,
        s, s);
}

// Which of a result's terms one input of the datapath has, at one of the result's steps.
static int64_t term_at(const stream_stage *stage, int64_t step, int64_t input) {
    int64_t term = 0, inner = 1;
    for (int axis = stage->axis_count - 1; axis >= stage->result_axes; axis--) {
        const int64_t spread = stage->folding.spread[axis], turns = stage->counts[axis] / spread;
        term += (step % turns * spread + input % spread) * inner;
        step /= turns;
        input /= spread;
        inner *= stage->counts[axis];
    }
    return term;
}

static void emit_weights(emitter *out, const stream_stage *stage) {
    const stream_folding *folding = &stage->folding;
    const int bits = stage->weight_bits;
    const int64_t depth = layer_depth(stage->layer);
    const constant_table table =
        constant_table_start(out->pool, folding->period, folding->lanes * folding->terms * bits);
    uint8_t *at = table.bits;
    for (int64_t step = 0; step < folding->period; step++)
        for (int64_t lane = 0; lane < folding->lanes; lane++) {
            const int64_t channel =
                stage_channel(stage, step / folding->fold * folding->lanes + lane);
            for (int64_t input = 0; input < folding->terms; input++, at += bits) {
                const int weight =
                    stage->weights[channel * depth + term_at(stage, step % folding->fold, input)];
                put_bits(at, bits, bits == 1 ? weight > 0 : weight);
            }
        }
    emit_step_constants(out, stage, &table);
}

static void emit_folded(emitter *out, const stream_stage *stage) {
    arena *pool = out->pool;
    const stream_folding *folding = &stage->folding;
    const char *s = stage_prefix(out, stage);
    const bool by_sign = folding->style == PRODUCTS_BY_SIGN;
    const int data_bits = stage->operands->format.bits;
    const int term_bits = by_sign                             ? data_bits
                          : folding->style == PRODUCTS_PAIRED ? 16
                                                              : stage->term_bits;
    const int64_t start =
        by_sign ? 0 : -stage->sums->origin - (layer_depth(stage->layer) << (term_bits - 1));
    emit_weights(out, stage);
    print_instance(
        out->top, "o2r_stream_dot",
        arena_format(
            pool,
            ".GROUPS(%" PRId64 "), .OUTPUTS(%" PRId64 "), .TERMS(%" PRId64 "), .FOLD(%" PRId64
            "), .DATA_BITS(%d), .WEIGHT_BITS(%d), .TERM_BITS(%d), .BITS(%d), .START(%s), "
            ".STYLE(%d), .CUT(%u)",
            folding->lanes / folding->sharing, folding->sharing, folding->terms, folding->fold,
            data_bits, stage->weight_bits, term_bits, stage->format.bits,
            number_literal(pool, start, stage->format.bits), (int)folding->style, stage->cuts),
        arena_format(pool, "%s_dot", s), true,
        arena_format(pool, ".weights_i(%s_constants), %s", s, datapath_ports(pool, s)));
}

typedef struct {
    text *file;
    const stream_stage *stage;
    int *copied; // by node: the last rank of registers that holds it
} adder_printer;

// How many ranks of registers come before the adders of a level, counted from 1.
static int rank_of(const stream_stage *stage, int level) {
    return __builtin_popcount(stage->cuts & ((1U << level) - 1));
}

// The operand as it stands after so many ranks, with registers added to carry it there.
static const char *operand_text(const adder_printer *printer, adder_operand operand, int rank) {
    arena *pool = printer->file->pool;
    const adder_node *node = &printer->stage->adders->nodes[operand.node];
    const int own = rank_of(printer->stage, node->level);
    const char *name =
        node->level ? arena_format(pool, "n%d[%d:1]", operand.node, node->bits)
                    : arena_format(pool, "data_i[%d+:%d]", operand.node * node->bits, node->bits);
    for (int next = own + 1; next <= rank; next++) {
        const char *copy = arena_format(pool, "n%d_q%d", operand.node, next);
        if (next > printer->copied[operand.node])
            text_line(printer->file, "reg [%d:0] %s; always @(posedge clk_i) %s <= %s;",
                      node->bits - 1, copy, copy, name);
        name = copy;
    }
    printer->copied[operand.node] = (int)max64(printer->copied[operand.node], rank);
    return name;
}

// Synthesis may swap a sum's operands, and the carry chain would then need an inverter for each bit
// of a complement. So that is written as taking away a number that has been extended with ones.
static void print_adder(const adder_printer *printer, int index) {
    const adder_node *nodes = printer->stage->adders->nodes, *node = &nodes[index];
    const int taken = !node->operands[0].inverted;
    const char *terms[2];
    for (int i = 0; i < 2; i++) {
        arena *pool = printer->file->pool;
        const adder_operand operand = node->operands[i];
        const int ones = operand.inverted * (node->bits - operand.shift - nodes[operand.node].bits);
        terms[i] = arena_format(
            pool, "{%s%s, %d'b0}", ones > 0 ? arena_format(pool, "~%d'b0, ", ones) : "",
            operand_text(printer, operand, rank_of(printer->stage, node->level)),
            operand.shift + 1);
    }
    text_line(printer->file, "wire [%d:0] n%d = %s %c %s;", node->bits, index, terms[!taken],
              node->operands[taken].inverted ? '-' : '+', terms[taken]);
}

static const char *emit_adders(emitter *out, const stream_stage *stage) {
    const adder_graph *graph = stage->adders;
    const char *module = arena_format(out->pool, "onnx2rtl_%s_adders", stage_prefix(out, stage));
    const adder_printer printer = {add_module(out, module), stage,
                                   ARENA_NEW(out->pool, int, graph->node_count)};
    const int bits = stage->format.bits;
    text *file = printer.file;
    text_line(
        file,
        "// Written by onnx2rtl: a constant matrix as unsigned adders. Each sum has a zero below "
        "its\n"
        "// lowest bit, which costs nothing and keeps synthesis from joining it to the next.\n"
        "module %s (\n    input  wire clk_i,\n    input  wire [%d:0] data_i,\n"
        "    output wire [%" PRId64 ":0] data_o\n);\n"
        "    /* verilator lint_off WIDTH */\n    /* verilator lint_off UNUSED */\n"
        "    wire unused = |{clk_i, data_i};",
        module, graph->input_count * graph->nodes->bits - 1, stage->channels * bits - 1);
    file->indent++;
    for (int n = graph->input_count; n < graph->node_count; n++)
        print_adder(&printer, n);
    for (int c = 0; c < stage->channels; c++) {
        const adder_operand sum = graph->outputs[c].operand;
        const char *value =
            sum.node < 0 ? "1'b0" : operand_text(&printer, sum, rank_of(stage, graph->levels));
        text_line(file, "assign data_o[%d+:%d] = {%s%s%s};", c * bits, bits,
                  sum.inverted ? "~" : "", value,
                  sum.shift ? arena_format(out->pool, ", %d'b0", sum.shift) : "");
    }
    text_line(file, "/* verilator lint_on UNUSED */\n    /* verilator lint_on WIDTH */\nendmodule");
    return module;
}

static void emit_unrolled(emitter *out, const stream_stage *stage) {
    arena *pool = out->pool;
    const char *s = stage_prefix(out, stage), *module = emit_adders(out, stage);
    const int64_t in_bits = (int64_t)stage->adders->input_count * stage->operands->format.bits;
    const int64_t out_bits = stage->channels * stage->format.bits;
    for (int64_t pixel = 0; pixel < stage->folding.lanes / stage->channels; pixel++)
        print_instance(out->top, module, "", arena_format(pool, "%s_adders_%" PRId64, s, pixel),
                       false,
                       arena_format(pool,
                                    ".data_i(%s_in_0[%" PRId64 "+:%" PRId64
                                    "]), .data_o(%s_data[%" PRId64 "+:%" PRId64 "])",
                                    s, pixel * in_bits, in_bits, s, pixel * out_bits, out_bits));
    emit_valid_delay(out, stage, __builtin_popcount(stage->cuts));
}

void emit_dot(emitter *out, const stream_stage *stage) {
    (stage->adders ? emit_unrolled : emit_folded)(out, stage);
}

void emit_pool(emitter *out, const stream_stage *stage) {
    const ir_layer *layer = stage->layer;
    const stream_folding *folding = &stage->folding;
    const char *s = stage_prefix(out, stage);
    print_instance(out->top, "o2r_stream_pool",
                   arena_format(out->pool,
                                ".LANES(%" PRId64 "), .TERMS(%" PRId64 "), .FOLD(%" PRId64
                                "), .DATA_BITS(%d), .BITS(%d), .EXTREME(%d), .INDEX(%d), .CUTS(%u)",
                                folding->lanes, folding->terms, folding->fold,
                                stage->operands->format.bits, stage->format.bits,
                                layer_has_sum_weight(layer)  ? 0
                                : layer_seeks_minimum(layer) ? -1
                                                             : 1,
                                !layer_gives_indices(layer) ? 0
                                : layer->last_index_wins    ? -1
                                                            : 1,
                                stage->cuts),
                   arena_format(out->pool, "%s_pool", s), true, datapath_ports(out->pool, s));
}
