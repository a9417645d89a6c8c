#include "codegen/stream/emit/scale.h"

#include "codegen/stream/emit/constants.h"
#include "codegen/stream/model/requantizer.h"
#include "codegen/stream/plan/pipeline.h"
#include "ir/layers/requantize.h"

#include <inttypes.h>

// A lane's constants are its requantizer's numbers, then its constant operands.
typedef struct {
    emitter *out;
    const stream_stage *stage;
    const char *prefix;
    scale_widths widths;
    int64_t lane_bits;
    int64_t operand_starts[2];
} scale_emitter;

static int64_t constant_code(const scale_emitter *work, const stream_operand *operand,
                             int64_t element) {
    const stream_stage *stage = work->stage;
    int64_t at = operand->offset;
    for (int axis = stage->result_axes - 1; axis >= 0; element /= stage->counts[axis--])
        at += element % stage->counts[axis] * operand->strides[axis];
    return (work->out->design->program->buffers[operand->buffer].fixed_constant[at] -
            operand->format.base) /
           operand->format.step;
}

static void put_lane(const scale_emitter *work, int64_t element, uint8_t *bits) {
    const stream_stage *stage = work->stage;
    const int64_t channel = stage_channel(stage, element);
    const int threshold_bits = stage->operands->format.bits + 1;
    uint8_t *at = bits;
    if (stage->scaling->form == BY_THRESHOLDS) {
        for (int64_t i = 0; i < stage->format.top; i++, at += threshold_bits)
            put_bits(at, threshold_bits, requantizer_threshold(stage, channel, i));
        *at = stage->scaling->channels[channel].falls;
        return;
    }
    for (int n = 0; n < NUMBER_COUNT; at += work->widths.bits[n++]) {
        const bool is_unused = n == NUMBER_NEGATIVE_MULTIPLIER && !stage->scaling->sloped;
        put_bits(at, work->widths.bits[n], is_unused ? 0 : requantizer_number(stage, channel, n));
    }
    for (int i = 0; i < stage->operand_count; i++)
        if (!is_streamed(&stage->operands[i]))
            put_bits(bits + work->operand_starts[i], stage->operands[i].format.bits,
                     constant_code(work, &stage->operands[i], element));
}

static void emit_lane_constants(scale_emitter *work) {
    const stream_stage *stage = work->stage;
    const stream_folding *folding = &stage->folding;
    if (stage->scaling->form == BY_THRESHOLDS)
        work->lane_bits = stage->format.top * (stage->operands->format.bits + 1) + 1;
    else
        work->widths = requantizer_widths(stage);
    for (int n = 0; n < NUMBER_COUNT; n++)
        work->lane_bits += work->widths.bits[n];
    for (int i = 0; i < stage->operand_count; i++) {
        work->operand_starts[i] = work->lane_bits;
        work->lane_bits += is_streamed(&stage->operands[i]) ? 0 : stage->operands[i].format.bits;
    }
    const constant_table table =
        constant_table_start(work->out->pool, folding->period, folding->lanes * work->lane_bits);
    for (int64_t element = 0; element < folding->period * folding->lanes; element++)
        put_lane(work, element, table.bits + element * work->lane_bits);
    emit_step_constants(work->out, stage, &table);
}

static const char *lane_constant(const scale_emitter *work, int64_t first, int64_t bits) {
    return arena_format(work->out->pool, "%s_constants[lane*%" PRId64 "+%" PRId64 "+:%" PRId64 "]",
                        work->prefix, work->lane_bits, first, bits);
}

static const char *lane_operand(const scale_emitter *work, int index) {
    if (index >= work->stage->operand_count)
        return "1'b0";
    const int bits = work->stage->operands[index].format.bits;
    return is_streamed(&work->stage->operands[index])
               ? arena_format(work->out->pool, "%s_in_%d[lane*%d+:%d]", work->prefix, index, bits,
                              bits)
               : lane_constant(work, work->operand_starts[index], bits);
}

static const char *lane_result(const scale_emitter *work) {
    const int bits = work->stage->format.bits;
    return arena_format(work->out->pool, "%s_data[lane*%d+:%d]", work->prefix, bits, bits);
}

static void print_thresholds(const scale_emitter *work) {
    const stream_stage *stage = work->stage;
    arena *pool = work->out->pool;
    print_instance(work->out->top, "o2r_stream_thresholds",
                   arena_format(pool, ".IN_BITS(%d), .THRESHOLDS(%" PRId64 "), .BITS(%d), .CUT(%u)",
                                stage->operands->format.bits, stage->format.top, stage->format.bits,
                                stage->cuts),
                   "compare", false,
                   arena_format(pool, ".data_i(%s), .thresholds_i(%s), .falls_i(%s), .data_o(%s)",
                                lane_operand(work, 0), lane_constant(work, 0, work->lane_bits - 1),
                                lane_constant(work, work->lane_bits - 1, 1), lane_result(work)));
}

static void print_arithmetic(const scale_emitter *work, const char *result) {
    static const char *const ports[] = {
        "gain", "bias", "shift", "multiplier", "negative_multiplier", "offset"};
    const stream_stage *stage = work->stage;
    const requantizer *chain = stage->scaling;
    const scale_widths *widths = &work->widths;
    const int *bits = widths->bits;
    text parameters = {.pool = work->out->pool}, wires = parameters;
    text_print(&parameters,
               ".IN_BITS(%d), .GAIN_BITS(%d), .SUM_BITS(%d), .SHIFT_BITS(%d), .NARROW_BITS(%d), "
               ".SATURATES(%d), "
               ".MULTIPLIER_BITS(%d), .SLOPED(%d), .IN_LOGIC(%d), ",
               stage->operands->format.bits, bits[NUMBER_GAIN], bits[NUMBER_BIAS],
               bits[NUMBER_SHIFT], widths->narrow_bits, chain->saturates, bits[NUMBER_MULTIPLIER],
               chain->sloped,
               widths->multiplies_in_luts && !requantizer_only_shifts(stage, widths));
    if (stage->operand_count > 1)
        text_print(
            &parameters,
            ".SIDE(%d), .SIDE_BITS(%d), .SIDE_GAIN_BITS(%d), .SIDE_GAIN(%s), .SIDE_BIAS(%s), ",
            (int)stage->layer->side_op, stage->operands[1].format.bits, widths->side_gain_bits,
            number_literal(wires.pool, chain->side_gain, 64),
            number_literal(wires.pool, chain->side_bias, 64));
    text_print(&parameters,
               ".VALUE_BITS(%d), .SHIFT(%d), .TIES_TO(%d), .CLAMPS_LOW(%d), .CLAMPS_HIGH(%d), "
               ".LOW(%" PRId64 "), .HIGH(%" PRId64 "), .BITS(%d), .CUTS(%u)",
               bits[NUMBER_OFFSET], chain->shift, chain->ties_to, widths->clamps_low,
               widths->clamps_high, chain->low, chain->high, chain->bits,
               stage->cuts % CUT_IN_TABLE);
    text_print(&wires, ".data_i(%s), .side_i(%s), ", lane_operand(work, 0), lane_operand(work, 1));
    for (int n = 0, first = 0; n < NUMBER_COUNT; first += bits[n++])
        text_print(&wires, ".%s_i(%s), ", ports[n], lane_constant(work, first, bits[n]));
    text_print(&wires, ".data_o(%s)", result);
    print_instance(work->out->top, "o2r_stream_scale", parameters.bytes, "scale", false,
                   wires.bytes);
}

static void print_table(const scale_emitter *work, const char *address, const char *result) {
    const requantizer *table = work->stage->scaling;
    arena *pool = work->out->pool;
    const int bits = work->stage->format.bits + table->table_shift;
    const constant_table rows =
        constant_table_start(pool, table->entry_count, bits + table->rise_bits);
    for (int64_t i = 0; i < rows.depth; i++) {
        put_bits(rows.bits + i * rows.width, bits, table->entries[i]);
        if (table->rises)
            put_bits(rows.bits + i * rows.width + bits, table->rise_bits, table->rises[i]);
    }
    print_instance(
        work->out->top, emit_memory(work->out, arena_format(pool, "%s_table", work->prefix), &rows),
        "", "entries", false, arena_format(pool, ".address_i(%s), .data_o(%s)", address, result));
}

static void print_interpolated(const scale_emitter *work) {
    const stream_stage *stage = work->stage;
    const requantizer *table = stage->scaling;
    arena *pool = work->out->pool;
    text *top = work->out->top;
    text_line(top, "wire [15:0] level;");
    text_line(top, "wire [%d:0] start;", stage->format.bits + table->table_shift - 1);
    text_line(top, "wire [%d:0] rise;", table->rise_bits - 1);
    print_arithmetic(work, "level");
    print_table(work, arena_format(pool, "level[15:%d]", TABLE_FRACTION_BITS), "{rise, start}");
    print_instance(
        top, "o2r_stream_interpolate",
        arena_format(pool, ".FRACTION_BITS(%d), .RISE_BITS(%d), .SHIFT(%d), .BITS(%d), .CUT(%u)",
                     TABLE_FRACTION_BITS, table->rise_bits, table->table_shift, stage->format.bits,
                     stage->cuts / CUT_IN_TABLE),
        "line", false,
        arena_format(pool, ".fraction_i(level[%d:0]), .start_i(start), .rise_i(rise), .data_o(%s)",
                     TABLE_FRACTION_BITS - 1, lane_result(work)));
}

void emit_scale(emitter *out, const stream_stage *stage) {
    const requantizer *scaling = stage->scaling;
    scale_emitter work = {.out = out, .stage = stage, .prefix = stage_prefix(out, stage)};
    if (scaling->form != BY_LOOKUP)
        emit_lane_constants(&work);
    text_line(out->top,
              "generate for (lane = 0; lane < %" PRId64 "; lane = lane + 1) begin : %s_lanes",
              stage->folding.lanes, work.prefix);
    out->top->indent++;
    if (scaling->form == BY_THRESHOLDS)
        print_thresholds(&work);
    else if (scaling->form == BY_LOOKUP)
        print_table(&work, lane_operand(&work, 0), lane_result(&work));
    else if (scaling->has_table)
        print_interpolated(&work);
    else
        print_arithmetic(&work, lane_result(&work));
    out->top->indent--;
    text_line(out->top, "end endgenerate");
    emit_valid_delay(out, stage, __builtin_popcount(stage->cuts) + (scaling->entry_count > 0));
}
