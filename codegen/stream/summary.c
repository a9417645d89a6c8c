#include "codegen/stream/summary.h"

#include "base/numbers.h"
#include "codegen/stream/model/access.h"
#include "codegen/stream/model/adders.h"
#include "codegen/stream/model/requantizer.h"
#include "codegen/stream/plan/plan.h"

#include <inttypes.h>

static stream_wire wire_of(const stream_design *design, const stream_stage *stage,
                           const char *signal) {
    const stream_format *format = &stage->format;
    // A port is signed if the real number 0 lies above its least value.
    const bool is_signed =
        stage->transfer && format->step == 1 && format->bits > 1 &&
        design->program->buffers[stage->written.buffer].zero_point > format->base;
    const int64_t half = is_signed ? INT64_C(1) << (format->bits - 1) : 0;
    return (stream_wire){signal,
                         stage->folding.lanes,
                         stage->elements / stage->folding.lanes,
                         format->bits,
                         is_signed,
                         format->base + half,
                         format->step,
                         -half,
                         format->top - half};
}

static const char *describe_dot(arena *pool, const stream_stage *stage) {
    static const char *const styles[] = {"in LUTs", "in DSPs", "two to a DSP", "by sign"};
    const stream_folding *folding = &stage->folding;
    const char *widths = arena_format(pool, "%d-bit weights on %d bits", stage->weight_bits,
                                      stage->operands->format.bits);
    if (stage->adders)
        return arena_format(pool, "unrolled into %" PRId64 " adders, %s",
                            (stage->adders->node_count - stage->adders->input_count) *
                                folding->lanes / stage->channels,
                            widths);
    return arena_format(pool, "%" PRId64 " sums of %" PRId64 " products a clock, %s, %s",
                        folding->lanes, folding->terms, styles[folding->style], widths);
}

static const char *describe(arena *pool, const stream_stage *stage) {
    static const char *const forms[] = {"rescales", "compares", "looks up"};
    const stream_folding *folding = &stage->folding;
    if (stage->kind == STAGE_DOT)
        return describe_dot(pool, stage);
    if (stage->kind == STAGE_POOL)
        return arena_format(pool, "%s over %" PRId64 " x %" PRId64 " values a clock",
                            layer_kind_name(stage->layer->kind), folding->lanes, folding->terms);
    const char *verb = stage->kind == STAGE_SCALE   ? forms[stage->scaling->form]
                       : stage->kind == STAGE_MERGE ? "joins"
                       : stage->kind == STAGE_INPUT ? "takes in"
                                                    : "gives out";
    return arena_format(pool, "%s %" PRId64 " x %d bits a clock", verb, folding->lanes,
                        stage->format.bits);
}

static int64_t buffered_bits(const stream_design *design, const stream_stage *stage) {
    int64_t bits = stage->queue * stage->folding.lanes * stage->format.bits;
    for (int i = 0; i < stage->operand_count; i++) {
        const stream_operand *operand = &stage->operands[i];
        const stream_access *access = &stage->folding.accesses[i];
        if (has_buffer(stage, i))
            bits += operand->depth * access->tap_count * operand->format.bits *
                    word_between(design->stages[operand->source].folding.lanes, access).lanes;
    }
    return bits;
}

static void add_wire(arena *pool, const stream_design *design, int index,
                     stream_interface *streams) {
    const stream_stage *stage = &design->stages[index];
    if (stage->kind == STAGE_INPUT) {
        const stream_wire wire =
            wire_of(design, stage, arena_format(pool, "s_axis_%d", streams->input_count));
        *ARENA_PUSH(pool, streams->inputs, streams->input_count) = wire;
    } else if (stage->kind == STAGE_OUTPUT) {
        const stream_wire wire =
            wire_of(design, stage, arena_format(pool, "m_axis_%d", streams->output_count));
        *ARENA_PUSH(pool, streams->outputs, streams->output_count) = wire;
    } else if (stage->kind == STAGE_SCALE) {
        *ARENA_PUSH(pool, streams->layers, streams->layer_count) =
            wire_of(design, stage, arena_format(pool, "s%d", index));
    }
}

hardware_plan stream_summarise(arena *pool, const stream_design *design) {
    const layer_program *program = design->program;
    stream_interface *streams = ARENA_NEW(pool, stream_interface, 1);
    *streams = (stream_interface){.latency = design->latency,
                                  .interval = design->interval,
                                  .area = stream_total_area(design),
                                  .stages = ARENA_NEW(pool, stage_summary, design->stage_count),
                                  .stage_count = design->stage_count};
    // There is no bus, but a package's image states one.
    hardware_plan plan = {.address_bits = 32,
                          .burst_beats = 1,
                          .buffer_offset_bytes = ARENA_NEW(pool, int64_t, program->buffer_count),
                          .layers = ARENA_NEW(pool, planned_layer, program->layer_count),
                          .estimated_cycles = design->latency,
                          .streams = streams,
                          .design = design};
    int64_t done_at = 0, products = 0;
    for (int s = 0; s < design->stage_count; s++) {
        const stream_stage *stage = &design->stages[s];
        streams->stages[s] =
            (stage_summary){stage->name, describe(pool, stage), stage->folding.steps,
                            buffered_bits(design, stage), stage->area};
        streams->memory_bits += stage->memory_bits;
        products += stage->kind == STAGE_DOT ? stage->folding.lanes * stage->folding.terms : 0;
        add_wire(pool, design, s, streams);
        if (stage->kind != STAGE_SCALE)
            continue;
        // As in a simulation, a layer is charged from the last result before it to its own.
        const bool is_last = streams->layer_count == program->layer_count;
        const int64_t end =
            is_last ? design->latency : clamp64(stage->done_at, done_at, design->latency);
        planned_layer *layer = &plan.layers[streams->layer_count - 1];
        layer->estimated_cycles = end - done_at;
        layer->tiling = stage->operands->buffer == NO_BUFFER
                            ? arena_format(pool, "%s; %s", streams->stages[s - 1].folding,
                                           streams->stages[s].folding)
                            : streams->stages[s].folding;
        done_at = end;
    }
    // Its views of the buffers must lie within a work area.
    for (int i = 0; i < program->buffer_count; i++)
        plan.work_bytes =
            max64(plan.work_bytes, program->buffers[i].elements * program->activation_bits / 8);
    plan.multipliers = (int)clamp64(products, 1, INT32_MAX);
    return plan;
}
