#include "codegen/tiled/loops.h"

#include "ir/layers/loop.h"

#include <string.h>

const layer_program *program_of_single_steps(arena *pool, const layer_program *program) {
    layer_program *single = arena_copy(pool, program, 1, sizeof *program);
    single->layers =
        arena_copy(pool, program->layers, (size_t)program->layer_count, sizeof(ir_layer));
    for (int first = 0; first < program->layer_count; first++)
        for (int i = first; i < first + program->layers[first].loop.layer_count; i++)
            single->layers[i] = layer_at_step(&program->layers[i], 0);
    return single;
}

int64_t steps_of_layer(const layer_program *program, int index) {
    for (int first = index; first >= 0 && first > index - MOST_LOOP_LAYERS; first--)
        if (program->layers[first].loop.layer_count > index - first)
            return loop_steps(&program->layers[first]);
    return 1;
}

void draft_add_loop(draft_schedule *draft, const layer_options *layers, const ir_layer *first) {
    sequence *state = &draft->tasks;
    tile_walk walks[MOST_LOOP_LAYERS];
    memcpy(draft->since, state->graph.counts, sizeof draft->since);
    sequence_forget(state);
    for (int i = 0; i < first->loop.layer_count; i++)
        walks[i] = walk_begin(state, &layers[i].map, &layers[i].best->plan);
    for (int64_t turn = 0; turn < loop_steps(first); turn++)
        for (tile_walk *walk = walks; walk < walks + first->loop.layer_count; walk++)
            for (walk_take_step(walk, loop_step_at(first, turn)); !walk->finished;)
                walk_on(walk);
    derive_waits(&draft->waits, &state->graph);
}
