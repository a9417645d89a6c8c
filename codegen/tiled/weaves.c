#include "codegen/tiled/weaves.h"

#include "base/numbers.h"
#include "codegen/tiled/loops.h"
#include "codegen/tiled/rehearse.h"
#include "codegen/tiled/tasks/memory_plan.h"
#include "codegen/tiled/tasks/scratch_plan.h"

#include <math.h>

enum { LEAST_BANDS = 2 }; // a layer of fewer must be finished before the next can start
// All of a weave's results are alive at once, so this bounds what it adds to the work area.
static const int64_t MOST_WOVEN_BYTES = 16 << 20;
// The turns themselves cost about this share of the time, so a smaller gain is not rehearsed.
static const double LEAST_GAIN = 0.04;
// Tuning takes a hundred rehearsals, so it is kept for weaves that gain this much without it.
static const double LEAST_TUNED_GAIN = 0.2;

static bool can_weave(const layer_options *layer) {
    const costed_tiling *finest = &layer->woven[GRAINS - 1];
    return layer->count && layer->map.batch == 1 && !layer_has_matrix(layer->map.layer) &&
           !layer_normalizes(layer->map.layer) && finest->costs.bands >= LEAST_BANDS &&
           tile_count(&layer->map, &finest->plan) <= MOST_WOVEN_TILES;
}

static strided_copy whole_view(const layer_options *layer, const layer_view *view) {
    const int first = view->rank - 3;
    return copy_of_stream(layer->map.on->format, view_start(view), view->dims + first,
                          view->strides + first, view_width(view));
}

// Turns keep a layer behind those whose results it reads, and no other order.
static bool overwrites(const layer_options *later, const layer_options *earlier) {
    const layer_view *views[LAYER_MAX_VIEWS], *output = &later->map.layer->output;
    const strided_copy written = whole_view(later, output);
    for (int i = layer_views(earlier->map.layer, views); i-- > 0;) {
        const strided_copy used = whole_view(earlier, views[i]);
        if (views[i]->buffer == output->buffer && copies_may_overlap(&written, &used))
            return true;
    }
    return false;
}

// Whether the layers can be woven, with all their constants on chip at once, and might gain by it.
static bool is_promising(const scratch_plan *kept, const layer_options *layers, int count) {
    const layer_program *program = kept->program;
    const core_config *core = layers->map.core;
    tiling_costs all = {0};
    int tables = 0;
    int64_t bytes = 0;
    for (const layer_options *layer = layers; layer < layers + count; layer++) {
        if (!can_weave(layer) || layer->map.layer->shares_table ||
            steps_of_layer(program, layer->map.index) > 1)
            return false;
        for (const layer_options *earlier = layers; earlier < layer; earlier++)
            if (overwrites(layer, earlier))
                return false;
        const tiling_costs *costs = &layer->woven[USUAL_GRAIN].costs;
        all.alone += fmax(layer->best->costs.engine, layer->best->costs.reads);
        all.engine += costs->engine;
        all.reads += costs->reads;
        all.weight_words += costs->weight_words;
        all.scaling_words += costs->scaling_words;
        bytes += view_elements(&layer->map.layer->output) * layer->map.result_width *
                 core->activation_bits / 8;
        tables += layer->map.layer->fixed.scaling.table != NULL;
    }
    return tables <= TABLE_BANKS && bytes <= MOST_WOVEN_BYTES &&
           all.weight_words <= core->weight_words && all.scaling_words <= core->scaling_words &&
           (fmax(all.engine, all.reads) < (1 - LEAST_GAIN) * all.alone ||
            scratch_plan_wants_ring(kept, layers->map.index, count));
}

// Cycles saved on a core that has nothing else to do. `alone` remembers each layer's own time.
static double gain_of(const draft_schedule *empty, scratch_plan *kept, const layer_options *layers,
                      int count, double *alone) {
    double one_by_one = 0;
    for (int i = 0; i < count; i++) {
        if (alone[i] == 0)
            alone[i] = rehearse_weave(empty, &layers[i], 1, NULL);
        one_by_one += alone[i];
    }
    double least = INFINITY;
    scratch_plan_hope_for_rings(kept, layers->map.index, count);
    const bool tries_slim = scratch_plan_wants_ring(kept, layers->map.index, count);
    for (int grain = USUAL_GRAIN - 1; grain < grain_count(layers->map.on); grain++) {
        const weave_plan plan = weave_plan_at(grain);
        if (grain <= USUAL_GRAIN + 1 || (grain >= GRAINS && tries_slim))
            least = fmin(least, rehearse_weave(empty, layers, count, &plan));
    }
    // Several rings may fit together only if each layer has a grain of its own.
    if (tries_slim && count > 2 && least < (1 - LEAST_TUNED_GAIN) * one_by_one)
        least = fmin(least, tune_weave_plan(empty, layers, count, &(weave_plan){0}));
    scratch_plan_give_up_rings(kept, layers->map.index, count);
    return one_by_one - least;
}

static void weave_segment(const draft_schedule *empty, scratch_plan *kept,
                          const layer_options *layers, int count, bool *joins_previous) {
    const int longest =
        (int)min64(MOST_WOVEN_LAYERS, field_range(empty->tasks.graph.on->format, SETUP_SLOT));
    arena scratch = {0};
    // For so many layers, the most that weaves gain, and how many of the layers the last one has.
    double *most = ARENA_NEW(&scratch, double, count + 1);
    int *last_length = ARENA_NEW(&scratch, int, count + 1);
    double *alone = ARENA_NEW(&scratch, double, count);
    for (int end = 1; end <= count; end++) {
        most[end] = most[end - 1];
        last_length[end] = 1;
        for (int first = end - 2; first >= max64(0, end - longest); first--) {
            if (!is_promising(kept, &layers[first], end - first))
                continue;
            const double gain =
                most[first] + gain_of(empty, kept, &layers[first], end - first, &alone[first]);
            if (gain > most[end]) {
                most[end] = gain;
                last_length[end] = end - first;
            }
        }
    }
    for (int end = count; end > 0; end -= last_length[end])
        for (int i = end - last_length[end] + 1; i < end; i++)
            joins_previous[i] = true;
    arena_release(&scratch);
}

// The memory plan depends on the weaves, so they are rehearsed on buffers that share no room.
void find_weaves(const layer_program *program, const machine *on, const layer_options *layers,
                 bool *joins_previous) {
    arena scratch = {0};
    int64_t *offset_bytes = ARENA_NEW(&scratch, int64_t, program->buffer_count);
    for (int i = 1; i < program->buffer_count; i++)
        offset_bytes[i] = offset_bytes[i - 1] + buffer_bytes(&program->buffers[i - 1], &on->core);
    scratch_plan kept = scratch_plan_start(&scratch, program, on, offset_bytes);
    draft_schedule empty = {
        .tasks = {.program = program, .buffer_offset_bytes = offset_bytes, .homes = kept.homes}};
    draft_begin_segment(&empty, &scratch, on);
    for (int i = 0; i < program->segment_count; i++) {
        const int first = program->segments[i].first_layer;
        weave_segment(&empty, &kept, layers + first, program->segments[i].layer_count,
                      joins_previous + first);
    }
    arena_release(&scratch);
}
