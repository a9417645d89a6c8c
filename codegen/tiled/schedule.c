#include "codegen/tiled/schedule.h"

#include "base/numbers.h"
#include "base/text.h"
#include "codegen/tiled/core/kinds.h"
#include "codegen/tiled/core/signature.h"
#include "codegen/tiled/encode/core_image.h"
#include "codegen/tiled/loops.h"
#include "codegen/tiled/rehearse.h"
#include "codegen/tiled/resident.h"
#include "codegen/tiled/tasks/memory_plan.h"
#include "codegen/tiled/tasks/scratch_plan.h"
#include "codegen/tiled/tasks/timeline.h"
#include "codegen/tiled/tiling/cost.h"
#include "codegen/tiled/weaves.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

static const int64_t MOST_AREA_BYTES = (int64_t)1 << 31;

int64_t schedule_rough_cycles(const layer_program *program, const machine *on) {
    arena pool = {0};
    const layer_program *single = program_of_single_steps(&pool, program);
    double cycles = 0;
    for (int i = 0; i < program->layer_count && isfinite(cycles); i++) {
        arena scratch = {0};
        const layer_options found = search_layer(&scratch, single, i, on);
        arena_release(&scratch);
        cycles +=
            found.count ? found.best->costs.alone * (double)steps_of_layer(program, i) : INFINITY;
    }
    arena_release(&pool);
    return isfinite(cycles) ? (int64_t)cycles : INT64_MAX;
}

static text describe(arena *pool, const layer_mapping *map, const tiling *plan) {
    const int64_t *size = plan->size;
    text words = {.pool = pool};
    text_print(&words, "%" PRId64 "x%" PRId64 "x%" PRId64 " outputs", size[ROWS], size[COLUMNS],
               size[CHANNELS]);
    if (memcmp(size + KERNEL_ROWS, map->extent + KERNEL_ROWS, 3 * sizeof *size) != 0)
        text_print(&words, ", summed %" PRId64 "x%" PRId64 "x%" PRId64 " at a time",
                   size[KERNEL_ROWS], size[KERNEL_COLUMNS], size[DEPTH]);
    if (plan->channels_outer)
        text_print(&words, ", channels outermost");
    if (plan->taps != ONE_TAP)
        text_print(&words, ", %d taps a step%s", map->core->depthwise_taps,
                   plan->taps == TAPS_DOWN ? " down a column" : "");
    if (plan->loads_gaps)
        text_print(&words, ", loaded with their gaps");
    return words;
}

typedef struct {
    arena *pool, scratch;
    diag *log;
    const machine *on;
    const layer_program *program, *tiled; // the second has one step of each loop
    layer_options *options;               // for each layer
    bool *joins_previous; // likewise: it is in a weave or a loop with the layer before
    weave_plan *weaves;   // likewise, for the first of a weave
    scratch_plan kept;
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

static bool can_schedule(scheduler *work, const layer_options *layer) {
    if (!layer->count)
        return diag_error(
            work->log,
            "layer '%s' needs a whole window on chip, and the activation buffer holds "
            "only %d elements",
            layer->map.layer->name, work->on->core.activation_elements);
    const double steps = (double)steps_of_layer(work->program, layer->map.index);
    return steps * tile_count(&layer->map, &layer->best->plan) <= most_descriptors(work->on) ||
           too_many_descriptors(work, layer->map.layer);
}

// One layer, or a weave or a loop, whose first layer then has all the descriptors.
static bool schedule_together(scheduler *work, const layer_options *layers, int count,
                              const weave_plan *weave) {
    const int *counts = work->draft.tasks.graph.counts, first = layers->map.index;
    const ir_layer *loop =
        work->program->layers[first].loop.layer_count ? &work->program->layers[first] : NULL;
    const tiling *plan = weave || loop ? NULL : rehearse_layer(&work->draft, layers);
    if (loop)
        draft_add_loop(&work->draft, layers, loop);
    else if (weave)
        draft_add_weave(&work->draft, layers, count, weave);
    else
        draft_add_layer(&work->draft, &layers->map, plan);
    for (int i = 0; i < count; i++) {
        const layer_mapping *map = &layers[i].map;
        planned_layer *result = &work->result->layers[first + i];
        plan = loop ? &layers[i].best->plan : plan;
        text words =
            describe(work->pool, map, weave ? &layers[i].woven[weave->grains[i]].plan : plan);
        if (map->layer != &work->tiled->layers[map->index])
            text_print(&words, ", %s", layers[i].restated_as);
        if (weave || loop)
            text_print(&words, ", in a %s of layers %d to %d", loop ? "loop" : "weave", first,
                       first + count - 1);
        result->tiling = text_string(&words);
        for (core_queue queue = 0; queue < QUEUE_COUNT; queue++) {
            if (counts[queue] > most_descriptors(work->on))
                return too_many_descriptors(work, map->layer);
            result->first[queue] = (uint32_t)(i ? counts[queue] : work->draft.since[queue]);
            result->end[queue] = (uint32_t)counts[queue];
        }
    }
    return fits_area(work->log, "image", work->draft.tasks.image_bytes);
}

static bool schedule_layers(scheduler *work, int first, int count) {
    const layer_options *layers = &work->options[first];
    for (int i = 0; i < count; i++)
        if (!can_schedule(work, &layers[i]))
            return false;
    if (work->program->layers[first].loop.layer_count)
        return schedule_together(work, layers, count, NULL);
    weave_plan *weave = &work->weaves[first];
    if (count > 1 && (scratch_plan_has_ring(&work->kept, first, count) ||
                      choose_weave_plan(&work->draft, layers, count, weave)))
        return schedule_together(work, layers, count, weave);
    scratch_plan_give_up_rings(&work->kept, first, count);
    for (int i = 0; i < count; i++) {
        work->joins_previous[first + i] = false;
        if (!schedule_together(work, &layers[i], 1, NULL))
            return false;
    }
    return true;
}

// 1 for a layer that runs by itself.
static int weave_length(const scheduler *work, int first) {
    int count = 1;
    while (first + count < work->program->layer_count && work->joins_previous[first + count])
        count++;
    return count;
}

// The layers of a weave share its time as they share the engine.
static void estimate_segment(scheduler *work, int index) {
    const layer_segment *segment = &work->program->segments[index];
    const task_graph *graph = &work->graphs[index];
    const int skipped = work->program->streams ? (int)work->result->segments[index].kept_loads : 0;
    double *ends = ARENA_NEW(&work->scratch, double, graph->counts[QUEUE_COMPUTE]);
    timeline_run(graph, (const int[QUEUE_COUNT]){[QUEUE_WEIGHT] = skipped}, ends);
    int64_t elapsed = 0;
    for (int i = segment->first_layer; i < segment->first_layer + segment->layer_count; i++) {
        planned_layer *result = &work->result->layers[i];
        const int64_t left =
            start_cycles(work->on) + llround(ends[result->end[QUEUE_COMPUTE] - 1]) - elapsed;
        double engine_left = 0;
        for (int k = weave_length(work, i); k-- > 0;)
            engine_left += work->options[i + k].best->costs.engine;
        result->estimated_cycles =
            llround((double)left * (work->options[i].best->costs.engine / engine_left));
        elapsed += result->estimated_cycles;
    }
    work->result->estimated_cycles += elapsed;
}

static bool draft_segments(scheduler *work) {
    const layer_program *program = work->program;
    for (int s = 0; s < program->segment_count; s++) {
        const layer_segment *segment = &program->segments[s];
        draft_begin_segment(&work->draft, &work->scratch, work->on);
        for (int done = 0, count = 0; done < segment->layer_count; done += count) {
            count = weave_length(work, segment->first_layer + done);
            if (!schedule_layers(work, segment->first_layer + done, count))
                return false;
        }
        work->graphs[s] = work->draft.tasks.graph;
    }
    return true;
}

// Drafts the whole program once, to learn what each buffer asks of the scratchpad.
static bool plan_scratchpad(scheduler *work) {
    work->kept = scratch_plan_start(&work->scratch, work->program, work->on,
                                    work->result->buffer_offset_bytes);
    work->draft.tasks.homes = work->kept.homes;
    if (!work->on->core.scratch_bytes)
        return true;
    for (int first = 0, count = 0; first < work->program->layer_count; first += count) {
        count = weave_length(work, first);
        if (count > 1)
            scratch_plan_hope_for_rings(&work->kept, first, count);
    }
    const draft_schedule empty = work->draft;
    if (!draft_segments(work))
        return false;
    work->draft = empty;
    scratch_plan_settle(&work->kept, work->graphs, work->joins_previous);
    return true;
}

static bool schedule_segments(scheduler *work) {
    const layer_program *program = work->program;
    if (!plan_scratchpad(work) || !draft_segments(work))
        return false;
    assert(scratch_plan_holds(&work->kept, work->graphs));
    for (int i = 0; i < program->buffer_count; i++)
        work->result->scratch_bytes[i] =
            work->kept.homes[i].elements * program->activation_bits / 8;
    for (int s = 0; s < program->segment_count; s++) {
        const layer_segment *segment = &program->segments[s];
        work->result->segments[s] =
            keep_constants(&work->draft.tasks, program->streams, &work->graphs[s],
                           &work->result->layers[segment->first_layer], segment->layer_count);
        estimate_segment(work, s);
    }
    return true;
}

static void list_options(scheduler *work) {
    const layer_program *program = work->program;
    work->tiled = program_of_single_steps(&work->scratch, program);
    work->options = ARENA_NEW(&work->scratch, layer_options, program->layer_count);
    work->joins_previous = ARENA_NEW(&work->scratch, bool, program->layer_count);
    work->weaves = ARENA_NEW(&work->scratch, weave_plan, program->layer_count);
    for (int i = 0; i < program->layer_count; i++)
        work->options[i] = search_layer(&work->scratch, work->tiled, i, work->on);
    find_weaves(program, work->on, work->options, work->joins_previous);
    for (int first = 0; first < program->layer_count; first++)
        for (int i = 1; i < program->layers[first].loop.layer_count; i++)
            work->joins_previous[first + i] = true;
}

static void place_constant_buffers(scheduler *work) {
    const layer_program *program = work->program;
    for (int i = 0; i < program->buffer_count; i++) {
        if (!buffer_is_constant(&program->buffers[i]))
            continue;
        work->result->buffer_offset_bytes[i] = work->draft.tasks.image_bytes;
        work->draft.tasks.image_bytes += buffer_bytes(&program->buffers[i], &work->on->core);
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
        plan_memory(program, &on->core, NULL, ARENA_NEW(&scratch, int64_t, program->buffer_count));
    arena_release(&scratch);
    return fits_area(log, "work area", bytes);
}

static bool schedule(arena *pool, diag *log, const layer_program *program, const machine *on,
                     bool with_image, hardware_plan *result) {
    *result =
        (hardware_plan){.signature = core_signature(&on->core, on->format),
                        .units = units_needed(program),
                        .address_bits = on->core.address_bits,
                        .burst_beats = on->core.burst_beats,
                        .multipliers = core_multipliers(&on->core),
                        .queue_count = on->format->facts[FORMAT_QUEUES],
                        .buffer_offset_bytes = ARENA_NEW(pool, int64_t, program->buffer_count),
                        .scratch_bytes = ARENA_NEW(pool, int64_t, program->buffer_count),
                        .layers = ARENA_NEW(pool, planned_layer, program->layer_count),
                        .segments = ARENA_NEW(pool, planned_segment, program->segment_count)};
    scheduler work = {.pool = pool, .log = log, .on = on, .program = program, .result = result};
    work.draft.tasks =
        (sequence){.program = program, .buffer_offset_bytes = result->buffer_offset_bytes};
    work.graphs = ARENA_NEW(&work.scratch, task_graph, program->segment_count);
    list_options(&work);
    result->work_bytes =
        plan_memory(program, &on->core, work.joins_previous, result->buffer_offset_bytes);
    place_constant_buffers(&work);
    bool done = fits_area(log, "work area", result->work_bytes) && schedule_segments(&work) &&
                (!with_image || write_image(&work));
    arena_release(&work.scratch);
    return done;
}

bool schedule_program(arena *pool, diag *log, const layer_program *program, const machine *on,
                      hardware_plan *result) {
    return schedule(pool, log, program, on, true, result);
}

int64_t schedule_cycles(const layer_program *program, const machine *on) {
    arena pool = {0};
    hardware_plan plan;
    const bool done = schedule(&pool, &(diag){0}, program, on, false, &plan);
    arena_release(&pool);
    return done ? plan.estimated_cycles : INT64_MAX;
}
