#include "codegen/tiled/schedule.h"

#include "base/numbers.h"
#include "base/text.h"
#include "codegen/tiled/core/kinds.h"
#include "codegen/tiled/core/signature.h"
#include "codegen/tiled/encode/core_image.h"
#include "codegen/tiled/tasks/memory_plan.h"
#include "codegen/tiled/tasks/timeline.h"
#include "codegen/tiled/tasks/waits.h"
#include "codegen/tiled/tiling/cost.h"
#include "codegen/tiled/tiling/search.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

// Past this many tiles the closed form is trusted: the layer's edges hardly count.
enum { MOST_TILES_REHEARSED = 4096 };
// A rehearsal stops at the layer's last store, so it cannot see what a tiling leaves the next layer
// to overlap with. Among tilings that end at about the same time, this favours the leaner one.
static const double OWN_TIME_WEIGHT = 0.25;
static const int64_t MOST_AREA_BYTES = (int64_t)1 << 31;

int64_t schedule_rough_cycles(const layer_program *program, const machine *on) {
    double cycles = 0;
    for (int i = 0; i < program->layer_count; i++) {
        arena scratch = {0};
        const shortlist best = search_layer(&scratch, program, i, on, &(layer_mapping){0});
        arena_release(&scratch);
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

// A segment as far as it has been scheduled. A copy is a snapshot to go back to.
typedef struct {
    sequence tasks;
    wait_history waits;
} draft_schedule;

static void add_layer(draft_schedule *draft, const layer_mapping *map, const tiling *plan) {
    sequence_layer(&draft->tasks, map, plan);
    derive_waits(&draft->waits, &draft->tasks.graph);
}

// The closed form cannot see how a layer dovetails with the one before it, so each tiling on the
// shortlist is rehearsed after that layer. `since` is where that layer's tasks begin.
static const tiling *rehearse(const draft_schedule *draft, const layer_mapping *map,
                              const shortlist *best, const int since[ENGINE_COUNT]) {
    const tiling *chosen = &best->plans[0];
    double least = INFINITY;
    for (int i = 0; i < best->count && tile_count(map, &best->plans[0]) <= MOST_TILES_REHEARSED;
         i++) {
        if (tile_count(map, &best->plans[i]) > 2 * MOST_TILES_REHEARSED)
            continue;
        arena scratch = {0};
        draft_schedule trial = *draft;
        trial.tasks.graph.pool = &scratch;
        add_layer(&trial, map, &best->plans[i]);
        double cycles =
            timeline_run(&trial.tasks.graph, since, NULL) + OWN_TIME_WEIGHT * best->cycles[i];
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
    const machine *on;
    const layer_program *program;
    draft_schedule draft;
    task_graph *graphs; // one for each segment
    hardware_plan *result;
} scheduler;

// In one queue of one segment.
static int most_descriptors(const machine *on) {
    return (int)field_range(on->format, TRANSFER_AFTER_STORE) - 1;
}

static bool too_many_descriptors(scheduler *work, const ir_layer *layer) {
    return diag_error(work->log,
                      "layer '%s' takes its segment past %d descriptors; use a target with larger "
                      "buffers, or a smaller input",
                      layer->name, most_descriptors(work->on));
}

static bool fits_area(diag *log, const char *area, int64_t bytes) {
    return bytes < MOST_AREA_BYTES ||
           diag_error(log, "the %s would take %" PRId64 " MiB or more; the core can address 2048",
                      area, bytes >> 20);
}

static bool schedule_layer(scheduler *work, int index, int since[QUEUE_COUNT]) {
    const ir_layer *layer = &work->program->layers[index];
    planned_layer *result = &work->result->layers[index];
    const int *counts = work->draft.tasks.graph.counts;
    layer_mapping *map = ARENA_NEW(&work->scratch, layer_mapping, 1);
    const shortlist best = search_layer(&work->scratch, work->program, index, work->on, map);
    if (!best.count)
        return diag_error(
            work->log,
            "layer '%s' needs a whole window on chip, and the activation buffer holds "
            "only %d elements",
            layer->name, work->on->core.activation_elements);
    if (tile_count(map, &best.plans[0]) > most_descriptors(work->on))
        return too_many_descriptors(work, layer);
    const tiling *plan = rehearse(&work->draft, map, &best, since);
    memcpy(since, counts, QUEUE_COUNT * sizeof *since);
    add_layer(&work->draft, map, plan);
    result->tiling = describe(work->pool, map, plan);
    if (map->layer != layer)
        result->tiling = arena_format(work->pool, "%s, picked by the array", result->tiling);
    for (core_queue queue = 0; queue < QUEUE_COUNT; queue++) {
        if (counts[queue] > most_descriptors(work->on))
            return too_many_descriptors(work, layer);
        result->first[queue] = (uint32_t)since[queue];
        result->end[queue] = (uint32_t)counts[queue];
    }
    return fits_area(work->log, "image", work->draft.tasks.image_bytes);
}

static void estimate_segment(scheduler *work, const layer_segment *segment) {
    const task_graph *graph = &work->draft.tasks.graph;
    double *ends = ARENA_NEW(&work->scratch, double, graph->counts[QUEUE_COMPUTE]);
    timeline_run(graph, (const int[QUEUE_COUNT]){0}, ends);
    int64_t elapsed = 0;
    for (int i = 0; i < segment->layer_count; i++) {
        planned_layer *result = &work->result->layers[segment->first_layer + i];
        result->estimated_cycles =
            start_cycles(work->on) + llround(ends[result->end[QUEUE_COMPUTE] - 1]) - elapsed;
        elapsed += result->estimated_cycles;
    }
    work->result->estimated_cycles += elapsed;
}

static bool schedule_segments(scheduler *work) {
    const layer_program *program = work->program;
    for (int s = 0; s < program->segment_count; s++) {
        const layer_segment *segment = &program->segments[s];
        int since[QUEUE_COUNT] = {0};
        sequence_begin_segment(&work->draft.tasks, &work->scratch, work->on);
        work->draft.waits = (wait_history){0};
        for (int i = 0; i < segment->layer_count; i++)
            if (!schedule_layer(work, segment->first_layer + i, since))
                return false;
        estimate_segment(work, segment);
        work->graphs[s] = work->draft.tasks.graph;
    }
    return true;
}

static void place_constant_buffers(scheduler *work) {
    const layer_program *program = work->program;
    for (int i = 0; i < program->buffer_count; i++) {
        if (!buffer_is_constant(&program->buffers[i]))
            continue;
        work->result->buffer_offset_bytes[i] = work->draft.tasks.image_bytes;
        work->draft.tasks.image_bytes +=
            round_up(program->buffers[i].elements * work->on->core.activation_bits / 8,
                     buffer_alignment_bytes(&work->on->core));
    }
}

static bool write_image(scheduler *work) {
    hardware_plan *result = work->result;
    result->image_bytes = core_image_bytes(work->on, &work->draft.tasks, work->graphs);
    if (!fits_area(work->log, "image", result->image_bytes))
        return false;
    result->image = ARENA_NEW(work->pool, uint8_t, result->image_bytes);
    core_image_write(work->on, &work->draft.tasks, work->graphs, result);
    return true;
}

bool schedule_check_work_area(diag *log, const layer_program *program, const machine *on) {
    arena scratch = {0};
    const int64_t bytes =
        plan_memory(program, &on->core, ARENA_NEW(&scratch, int64_t, program->buffer_count));
    arena_release(&scratch);
    return fits_area(log, "work area", bytes);
}

bool schedule_program(arena *pool, diag *log, const layer_program *program, const machine *on,
                      hardware_plan *result) {
    *result =
        (hardware_plan){.signature = core_signature(&on->core, on->format),
                        .units = units_needed(program),
                        .address_bits = on->core.address_bits,
                        .burst_beats = on->core.burst_beats,
                        .multipliers = core_multipliers(&on->core),
                        .queue_count = on->format->facts[FORMAT_QUEUES],
                        .buffer_offset_bytes = ARENA_NEW(pool, int64_t, program->buffer_count),
                        .layers = ARENA_NEW(pool, planned_layer, program->layer_count)};
    scheduler work = {.pool = pool, .log = log, .on = on, .program = program, .result = result};
    work.draft.tasks =
        (sequence){.program = program, .buffer_offset_bytes = result->buffer_offset_bytes};
    work.graphs = ARENA_NEW(&work.scratch, task_graph, program->segment_count);
    result->work_bytes = plan_memory(program, &on->core, result->buffer_offset_bytes);
    place_constant_buffers(&work);
    bool done = fits_area(log, "work area", result->work_bytes) && schedule_segments(&work) &&
                write_image(&work);
    arena_release(&work.scratch);
    return done;
}
