// A layer's stores come after all loads of the layers before it, since those fed the tiles ahead
// of it in the pipeline. So a buffer is free once its last reader's layer is over, with no waits.
// The layers of a weave count as one.
#include "codegen/tiled/tasks/memory_plan.h"

#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    int buffer;
    int birth, death; // 0 if it is never used
    int64_t offset, bytes;
} lifetime;

int64_t buffer_alignment_bytes(const core_config *core) {
    return max64(64, core->burst_beats * core->bus_bits / 8);
}

int64_t buffer_bytes(const layer_buffer *buffer, const core_config *core) {
    const int bits = buffer->is_wide ? 16 : core->activation_bits;
    return round_up(buffer->elements * bits / 8, buffer_alignment_bytes(core));
}

static void use(lifetime *lives, const layer_view *view, int time) {
    lifetime *life = &lives[view->buffer];
    life->birth = life->birth ? life->birth : time;
    life->death = time;
}

static void find_lifetimes(const layer_program *program, const bool *joins_previous,
                           lifetime *lives) {
    int time = 0;
    for (int s = 0; s < program->segment_count; s++) {
        const layer_segment *segment = &program->segments[s];
        time++;
        for (int i = 0; i < segment->input_count; i++)
            use(lives, &segment->inputs[i].device, time);
        for (int i = 0; i < segment->layer_count; i++) {
            const layer_view *views[LAYER_MAX_VIEWS];
            time += !joins_previous || !joins_previous[segment->first_layer + i];
            for (int v = layer_views(&program->layers[segment->first_layer + i], views); v-- > 0;)
                use(lives, views[v], time);
        }
        for (int i = 0; i < segment->output_count; i++)
            use(lives, &segment->outputs[i].device, time);
    }
}

static int by_birth(const void *left, const void *right) {
    const lifetime *a = left, *b = right;
    return a->birth != b->birth ? a->birth - b->birth : a->buffer - b->buffer;
}

// `live` is in address order. Drops the dead, and takes the lowest gap that is wide enough.
static int place_among(lifetime *live, int count, lifetime *life) {
    int kept = 0, at = 0;
    for (int i = 0; i < count; i++)
        if (live[i].death >= life->birth)
            live[kept++] = live[i];
    for (; at < kept && live[at].offset < life->offset + life->bytes; at++)
        life->offset = live[at].offset + live[at].bytes;
    memmove(live + at + 1, live + at, (size_t)(kept - at) * sizeof *live);
    live[at] = *life;
    return kept + 1;
}

// State comes first, and for good. The driver's cache upkeep for other buffers must not reach it.
static int64_t place_states(const layer_program *program, const core_config *core,
                            int64_t *offset_bytes) {
    int64_t end = 0;
    for (int i = 0; i < program->buffer_count; i++) {
        if (!program->buffers[i].holds_state)
            continue;
        offset_bytes[i] = end;
        end += round_up(buffer_bytes(&program->buffers[i], core), RT_CACHE_SPAN_BYTES);
    }
    return end;
}

int64_t plan_memory(const layer_program *program, const core_config *core,
                    const bool *joins_previous, int64_t *offset_bytes) {
    arena scratch = {0};
    lifetime *lives = ARENA_NEW(&scratch, lifetime, program->buffer_count);
    lifetime *live = ARENA_NEW(&scratch, lifetime, program->buffer_count);
    for (int i = 0; i < program->buffer_count; i++) {
        lives[i].buffer = i;
        lives[i].bytes = buffer_bytes(&program->buffers[i], core);
    }
    find_lifetimes(program, joins_previous, lives);
    qsort(lives, (size_t)program->buffer_count, sizeof *lives, by_birth);
    int live_count = 0;
    const int64_t state_bytes = place_states(program, core, offset_bytes);
    int64_t total = state_bytes;
    for (lifetime *life = lives; life < lives + program->buffer_count; life++) {
        const layer_buffer *buffer = &program->buffers[life->buffer];
        if (!life->birth || buffer_is_constant(buffer) || buffer->holds_state)
            continue;
        live_count = place_among(live, live_count, life);
        offset_bytes[life->buffer] = state_bytes + life->offset;
        total = max64(total, state_bytes + life->offset + life->bytes);
    }
    arena_release(&scratch);
    return total;
}
