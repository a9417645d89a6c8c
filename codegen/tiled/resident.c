#include "codegen/tiled/resident.h"

#include "codegen/tiled/encode/descriptors.h"

static bool stays_on_chip(const sequence *state, const task *load) {
    const ring *memory = &state->rings[load->written.in];
    return load->reads[0].in == SPACE_IMAGE && memory->next_place <= memory->capacity;
}

// Nothing that stays overwrites anything, so those loads wait for nothing and may come first.
static void move_to_front(const sequence *state, int staying, task_graph *graph,
                          planned_layer *layers, int layer_count) {
    arena scratch = {0};
    const int count = graph->counts[QUEUE_WEIGHT];
    task *loads = graph->tasks[QUEUE_WEIGHT];
    const task *before = arena_copy(&scratch, loads, (size_t)count, sizeof *loads);
    int *others = ARENA_NEW(&scratch, int, count + 1); // among so many of the loads as they were
    for (int i = 0; i < count; i++) {
        const bool stays = stays_on_chip(state, &before[i]);
        loads[stays ? i - others[i] : staying + others[i]] = before[i];
        others[i + 1] = others[i] + !stays;
    }
    for (int i = 0; i < graph->counts[QUEUE_COMPUTE]; i++) {
        int32_t *after = &graph->tasks[QUEUE_COMPUTE][i].after[QUEUE_WEIGHT];
        *after = others[*after] ? staying + others[*after] : *after;
    }
    for (int i = 0; i < layer_count; i++) {
        layers[i].end[QUEUE_WEIGHT] = (uint32_t)(staying + others[layers[i].end[QUEUE_WEIGHT]]);
        layers[i].first[QUEUE_WEIGHT] = i ? layers[i - 1].end[QUEUE_WEIGHT] : 0;
    }
    arena_release(&scratch);
}

planned_segment keep_constants(const sequence *state, bool reorders, task_graph *graph,
                               planned_layer *layers, int layer_count) {
    const task *loads = graph->tasks[QUEUE_WEIGHT];
    int leading = 0, staying = 0;
    for (int i = 0; i < graph->counts[QUEUE_WEIGHT]; i++) {
        staying += stays_on_chip(state, &loads[i]);
        leading = staying == i + 1 ? staying : leading;
    }
    if (reorders && leading < staying) {
        move_to_front(state, staying, graph, layers, layer_count);
        leading = staying;
    }
    planned_segment kept = {.kept_loads = (uint32_t)leading,
                            .kept_loads_bytes =
                                (uint32_t)(leading * descriptor_bytes(graph->on, QUEUE_WEIGHT)),
                            .keeps_all = true};
    for (int i = leading; i < graph->counts[QUEUE_WEIGHT]; i++)
        kept.keeps_all &= loads[i].reads[0].in != SPACE_IMAGE;
    return kept;
}
