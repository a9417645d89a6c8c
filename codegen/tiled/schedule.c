#include "codegen/tiled/schedule.h"

#include "base/numbers.h"
#include "base/text.h"
#include "codegen/tiled/encode/pack.h"
#include "codegen/tiled/interface.h"
#include "codegen/tiled/memory_plan.h"
#include "codegen/tiled/tasks/sequence.h"
#include "codegen/tiled/tasks/timeline.h"
#include "codegen/tiled/tiling/search.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    MOST_DESCRIPTORS = (1 << TRANSFER_AFTER_STORE_BITS) - 1, // in one queue of one segment
    // Past this many tiles the closed-form cost is trusted: the layer's edges hardly count.
    MOST_TILES_REHEARSED = 4096,
    START_CYCLES = 110, // to fetch the first descriptors, and at the end to raise the interrupt
};
static const int64_t MOST_REGION_BYTES = (int64_t)1 << 31;

unsigned schedule_units(const layer_program *program) {
    static const unsigned by_kind[] = {
        [LAYER_DEPTHWISE] = UNIT_DEPTHWISE,
        [LAYER_SUM] = UNIT_VECTOR,
        [LAYER_FILTER] = UNIT_VECTOR,
        [LAYER_MAX] = UNIT_VECTOR | UNIT_EXTREMUM,
        [LAYER_MIN] = UNIT_VECTOR | UNIT_EXTREMUM,
        [LAYER_ARGMAX] = UNIT_VECTOR | UNIT_EXTREMUM | UNIT_INDEX,
        [LAYER_ARGMIN] = UNIT_VECTOR | UNIT_EXTREMUM | UNIT_INDEX,
    };
    unsigned units = 0;
    for (const ir_layer *layer = program->layers; layer < program->layers + program->layer_count;
         layer++) {
        units |= by_kind[layer->kind];
        if (layer->side_op != SIDE_NONE)
            units |= UNIT_SIDE;
        if (layer->real.function || layer->fixed.scaling.table)
            units |= UNIT_TABLE;
        if (layer->kind == LAYER_CONV && layer->fixed.weight_bits == 8 &&
            program->activation_bits == 16)
            units |= UNIT_NARROW_WEIGHTS;
    }
    return units;
}

int64_t schedule_rough_cycles(const layer_program *program, const core_config *core) {
    double cycles = 0;
    for (int i = 0; i < program->layer_count; i++) {
        const layer_mapping map = map_layer(&program->layers[i], core);
        const shortlist best = search_tilings(&map);
        if (!best.count)
            return INT64_MAX;
        cycles += best.cycles[0];
    }
    return (int64_t)cycles;
}

static double tile_count(const layer_mapping *map, const tiling *plan) {
    double tiles = (double)map->batch;
    for (int axis = 0; axis < TILE_AXES; axis++)
        tiles *= (double)tiles_along(map, plan, axis);
    return tiles;
}

// The closed-form cost cannot see how a layer dovetails with the one before it, so each tiling on
// the shortlist is rehearsed after that layer. `since` is where that layer's descriptors begin.
static const tiling *rehearse(const sequence *state, const layer_mapping *map,
                              const shortlist *best, const int since[QUEUE_COUNT]) {
    const tiling *chosen = &best->plans[0];
    double least = INFINITY;
    for (int i = 0; i < best->count && tile_count(map, &best->plans[0]) <= MOST_TILES_REHEARSED;
         i++) {
        if (tile_count(map, &best->plans[i]) > 2 * MOST_TILES_REHEARSED)
            continue;
        arena scratch = {0};
        sequence trial = *state;
        trial.lists.pool = &scratch;
        sequence_layer(&trial, map, &best->plans[i]);
        double cycles = timeline_run(&trial.lists, since, NULL) + best->cycles[i] / 4;
        arena_release(&scratch);
        if (cycles < least) {
            least = cycles;
            chosen = &best->plans[i];
        }
    }
    return chosen;
}

static const char *describe(arena *pool, const layer_mapping *map, const tiling *plan) {
    const int64_t *size = plan->size;
    text words = {.pool = pool};
    text_print(&words, "%" PRId64 "x%" PRId64 "x%" PRId64 " outputs", size[ROWS], size[COLUMNS],
               size[CHANNELS]);
    if (memcmp(size + KERNEL_ROWS, map->extent + KERNEL_ROWS, 3 * sizeof *size) != 0)
        text_print(&words, ", summed %" PRId64 "x%" PRId64 "x%" PRId64 " at a time",
                   size[KERNEL_ROWS], size[KERNEL_COLUMNS], size[DEPTH]);
    if (plan->channels_outer)
        text_print(&words, ", channels outermost");
    if (plan->several_taps)
        text_print(&words, ", %d taps a step", map->core->depthwise_taps);
    return text_string(&words);
}

typedef struct {
    arena *pool, scratch;
    diag *log;
    const core_config *core;
    sequence state;
    queues *segment_queues;
    hardware_plan *result;
} scheduler;

static bool too_many_descriptors(scheduler *work, const ir_layer *layer) {
    return diag_error(work->log,
                      "layer '%s' takes its segment past %d descriptors; use a target with larger "
                      "buffers, or a smaller input",
                      layer->name, MOST_DESCRIPTORS);
}

static bool fits_region(scheduler *work, const char *region, int64_t bytes) {
    return bytes < MOST_REGION_BYTES ||
           diag_error(work->log,
                      "the %s would take %" PRId64 " MiB or more; the core can address 2048",
                      region, bytes >> 20);
}

static bool schedule_layer(scheduler *work, int index, int since[QUEUE_COUNT]) {
    const ir_layer *layer = &work->state.program->layers[index];
    planned_layer *result = &work->result->layers[index];
    const int *counts = work->state.lists.counts;
    layer_mapping *map = ARENA_NEW(&work->scratch, layer_mapping, 1);
    *map = map_layer(layer, work->core);
    const shortlist best = search_tilings(map);
    if (!best.count)
        return diag_error(
            work->log,
            "layer '%s' needs a whole window on chip, and the activation buffer holds "
            "only %d elements",
            layer->name, work->core->activation_elements);
    if (tile_count(map, &best.plans[0]) > MOST_DESCRIPTORS)
        return too_many_descriptors(work, layer);
    const tiling *plan = rehearse(&work->state, map, &best, since);
    memcpy(since, counts, QUEUE_COUNT * sizeof *since);
    sequence_layer(&work->state, map, plan);
    result->tiling = describe(work->pool, map, plan);
    for (core_queue queue = 0; queue < QUEUE_COUNT; queue++) {
        if (counts[queue] > MOST_DESCRIPTORS)
            return too_many_descriptors(work, layer);
        result->first[queue] = (uint32_t)since[queue];
        result->end[queue] = (uint32_t)counts[queue];
    }
    return fits_region(work, "image", work->state.image_bytes);
}

static void estimate_segment(scheduler *work, const layer_segment *segment) {
    const queues *lists = &work->state.lists;
    double *ends = ARENA_NEW(&work->scratch, double, lists->counts[QUEUE_COMPUTE]);
    timeline_run(lists, (const int[QUEUE_COUNT]){0}, ends);
    int64_t elapsed = 0;
    for (int i = 0; i < segment->layer_count; i++) {
        planned_layer *result = &work->result->layers[segment->first_layer + i];
        result->estimated_cycles =
            START_CYCLES + llround(ends[result->end[QUEUE_COMPUTE] - 1]) - elapsed;
        elapsed += result->estimated_cycles;
    }
    work->result->estimated_cycles += elapsed;
}

static bool schedule_segments(scheduler *work) {
    const layer_program *program = work->state.program;
    for (int s = 0; s < program->segment_count; s++) {
        const layer_segment *segment = &program->segments[s];
        int since[QUEUE_COUNT] = {0};
        sequence_begin_segment(&work->state, &work->scratch, work->core);
        for (int i = 0; i < segment->layer_count; i++)
            if (!schedule_layer(work, segment->first_layer + i, since))
                return false;
        estimate_segment(work, segment);
        work->segment_queues[s] = work->state.lists;
    }
    return true;
}

static void place_constant_buffers(scheduler *work) {
    const layer_program *program = work->state.program;
    for (int i = 0; i < program->buffer_count; i++) {
        if (!buffer_is_constant(&program->buffers[i]))
            continue;
        work->result->buffer_offset_bytes[i] = work->state.image_bytes;
        work->state.image_bytes +=
            round_up(program->buffers[i].elements * work->core->activation_bits / 8,
                     buffer_alignment_bytes(work->core));
    }
}

// Returns the offset after the segment's descriptors.
static int64_t write_descriptors(scheduler *work, int segment_index, int64_t offset) {
    const layer_segment *segment = &work->state.program->segments[segment_index];
    const queues *lists = &work->segment_queues[segment_index];
    for (core_queue queue = 0; queue < QUEUE_COUNT; queue++) {
        const int size = descriptor_bytes(queue);
        for (int i = 0; i < segment->layer_count; i++) {
            planned_layer *result = &work->result->layers[segment->first_layer + i];
            result->offset_bytes[queue] = (uint32_t)(offset + (int64_t)result->first[queue] * size);
        }
        for (int i = 0; i < lists->counts[queue]; i++, offset += size)
            command_encode(queue, &lists->commands[queue][i], work->result->image + offset);
    }
    return offset;
}

// The image holds constant buffers, then each layer's constants, then descriptors, then room for
// the queues to read ahead.
static bool write_image(scheduler *work) {
    const layer_program *program = work->state.program;
    hardware_plan *result = work->result;
    const int64_t alignment = buffer_alignment_bytes(work->core);
    int64_t offset = round_up(work->state.image_bytes, alignment);
    int64_t end = offset + FORMAT_PREFETCH_BEATS * work->core->bus_bits / 8 + COMPUTE_BYTES;
    for (int s = 0; s < program->segment_count; s++)
        for (core_queue queue = 0; queue < QUEUE_COUNT; queue++)
            end += (int64_t)work->segment_queues[s].counts[queue] * descriptor_bytes(queue);
    result->image_bytes = round_up(end, alignment);
    if (!fits_region(work, "image", result->image_bytes))
        return false;
    result->image = ARENA_NEW(work->pool, uint8_t, result->image_bytes);
    for (int i = 0; i < program->buffer_count; i++)
        if (buffer_is_constant(&program->buffers[i]))
            pack_activations(work->core, program->buffers[i].fixed_constant,
                             program->buffers[i].elements,
                             result->image + result->buffer_offset_bytes[i]);
    for (int i = 0; i < work->state.piece_count; i++)
        pack_piece(&work->state.pieces[i], result->image);
    for (int s = 0; s < program->segment_count; s++)
        offset = write_descriptors(work, s, offset);
    return true;
}

bool schedule_program(arena *pool, diag *log, const layer_program *program, const core_config *core,
                      hardware_plan *result) {
    *result =
        (hardware_plan){.signature = core_signature(core),
                        .units = schedule_units(program),
                        .address_bits = core->address_bits,
                        .burst_beats = core->burst_beats,
                        .multipliers = core->input_lanes * core->output_lanes,
                        .queue_count = QUEUE_COUNT,
                        .buffer_offset_bytes = ARENA_NEW(pool, int64_t, program->buffer_count),
                        .layers = ARENA_NEW(pool, planned_layer, program->layer_count)};
    scheduler work = {.pool = pool, .log = log, .core = core, .result = result};
    work.state = (sequence){.program = program, .buffer_offset_bytes = result->buffer_offset_bytes};
    work.segment_queues = ARENA_NEW(&work.scratch, queues, program->segment_count);
    result->work_bytes = plan_memory(program, core, result->buffer_offset_bytes);
    place_constant_buffers(&work);
    bool done = fits_region(&work, "work area", result->work_bytes) && schedule_segments(&work) &&
                write_image(&work);
    arena_release(&work.scratch);
    return done;
}
