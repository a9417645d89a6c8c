#include "codegen/tiled/encode/core_image.h"

#include "base/numbers.h"
#include "codegen/tiled/encode/descriptors.h"
#include "codegen/tiled/encode/pack.h"
#include "codegen/tiled/tasks/memory_plan.h"

static int64_t descriptors_offset(const machine *on, const sequence *state) {
    return round_up(state->image_bytes, buffer_alignment_bytes(&on->core));
}

int64_t core_image_bytes(const machine *on, const sequence *state, const task_graph *graphs) {
    int64_t end = descriptors_offset(on, state) +
                  on->format->facts[FORMAT_PREFETCH_BEATS] * core_beat_bits(&on->core) / 8 +
                  descriptor_bytes(on, QUEUE_COMPUTE);
    for (int s = 0; s < state->program->segment_count; s++)
        for (engine runner = 0; runner < QUEUE_COUNT; runner++)
            end += (int64_t)graphs[s].counts[runner] * descriptor_bytes(on, runner);
    return round_up(end, buffer_alignment_bytes(&on->core));
}

// All the weights of a tile's channels come before their scaling, and after that of other channels.
static void pack_pieces(const sequence *state, uint8_t *image) {
    arena scratch = {0};
    int64_t *pair_sums = NULL;
    for (int i = 0; i < state->piece_count; i++) {
        const image_piece *piece = &state->pieces[i];
        const layer_mapping *map = piece->map;
        uint8_t *bytes = image + piece->offset_bytes;
        if (piece->target == TARGET_TABLE) {
            pack_table(map->core, map->layer->fixed.scaling.table, bytes);
        } else if (piece->target == TARGET_SCALING) {
            pack_scaling(map, &piece->part, pair_sums, bytes);
            pair_sums = NULL;
        } else {
            pack_weights(map, &piece->plan, &piece->part, bytes);
            if (pairs_products(map) && !pair_sums)
                pair_sums = ARENA_NEW(&scratch, int64_t, piece->part.count[CHANNELS]);
            if (pair_sums)
                add_pair_sums(map, &piece->plan, &piece->part, bytes, pair_sums);
        }
    }
    arena_release(&scratch);
}

// Returns the offset after the segment's descriptors.
static int64_t write_descriptors(const layer_segment *segment, const task_graph *graph,
                                 hardware_plan *plan, int64_t offset) {
    for (engine runner = 0; runner < QUEUE_COUNT; runner++) {
        const int size = descriptor_bytes(graph->on, runner);
        for (int i = 0; i < segment->layer_count; i++) {
            planned_layer *layer = &plan->layers[segment->first_layer + i];
            layer->offset_bytes[runner] = (uint32_t)(offset + (int64_t)layer->first[runner] * size);
        }
        for (int i = 0; i < graph->counts[runner]; i++, offset += size)
            encode_task(graph->on, runner, &graph->tasks[runner][i], plan->image + offset);
    }
    return offset;
}

void core_image_write(const machine *on, const sequence *state, const task_graph *graphs,
                      hardware_plan *plan) {
    const layer_program *program = state->program;
    for (int i = 0; i < program->buffer_count; i++)
        if (buffer_is_constant(&program->buffers[i]))
            pack_activations(program->buffers[i].fixed_constant, program->buffers[i].elements,
                             buffer_bits(program, i), plan->image + plan->buffer_offset_bytes[i]);
    pack_pieces(state, plan->image);
    int64_t offset = descriptors_offset(on, state);
    for (int s = 0; s < program->segment_count; s++)
        offset = write_descriptors(&program->segments[s], &graphs[s], plan, offset);
}
