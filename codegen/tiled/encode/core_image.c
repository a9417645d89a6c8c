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
                  on->format->facts[FORMAT_PREFETCH_BEATS] * on->core.bus_bits / 8 +
                  descriptor_bytes(on->format, QUEUE_COMPUTE);
    for (int s = 0; s < state->program->segment_count; s++)
        for (engine runner = 0; runner < QUEUE_COUNT; runner++)
            end += (int64_t)graphs[s].counts[runner] * descriptor_bytes(on->format, runner);
    return round_up(end, buffer_alignment_bytes(&on->core));
}

static void pack_piece(const image_piece *piece, uint8_t *image) {
    const layer_mapping *map = piece->map;
    uint8_t *bytes = image + piece->offset_bytes;
    if (piece->target == TARGET_TABLE)
        pack_table(map->core, map->layer->fixed.scaling.table, bytes);
    else if (piece->target == TARGET_SCALING)
        pack_scaling(map, &piece->part, bytes);
    else
        pack_weights(map, &piece->plan, &piece->part, bytes);
}

// Returns the offset after the segment's descriptors.
static int64_t write_descriptors(const layer_segment *segment, const task_graph *graph,
                                 hardware_plan *plan, int64_t offset) {
    const descriptor_format *format = graph->on->format;
    for (engine runner = 0; runner < QUEUE_COUNT; runner++) {
        const int size = descriptor_bytes(format, runner);
        for (int i = 0; i < segment->layer_count; i++) {
            planned_layer *layer = &plan->layers[segment->first_layer + i];
            layer->offset_bytes[runner] = (uint32_t)(offset + (int64_t)layer->first[runner] * size);
        }
        for (int i = 0; i < graph->counts[runner]; i++, offset += size)
            encode_task((record){format, plan->image + offset}, runner, &graph->tasks[runner][i]);
    }
    return offset;
}

void core_image_write(const machine *on, const sequence *state, const task_graph *graphs,
                      hardware_plan *plan) {
    const layer_program *program = state->program;
    for (int i = 0; i < program->buffer_count; i++)
        if (buffer_is_constant(&program->buffers[i]))
            pack_activations(&on->core, program->buffers[i].fixed_constant,
                             program->buffers[i].elements,
                             plan->image + plan->buffer_offset_bytes[i]);
    for (int i = 0; i < state->piece_count; i++)
        pack_piece(&state->pieces[i], plan->image);
    int64_t offset = descriptors_offset(on, state);
    for (int s = 0; s < program->segment_count; s++)
        offset = write_descriptors(&program->segments[s], &graphs[s], plan, offset);
}
