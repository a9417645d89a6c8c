// Loops of layers. Their steps are written out in the descriptors, over one copy of the constants,
// which are loaded once if they fit on chip together.
#pragma once

#include "codegen/tiled/rehearse.h"

// The program with each layer of a loop cut down to its first step, which is what gets tiled.
const layer_program *program_of_single_steps(arena *pool, const layer_program *program);

// How many steps the layer takes; 1 outside a loop.
int64_t steps_of_layer(const layer_program *program, int index);

// `layers` are those of one step, and `first` is the loop's first layer in the whole program.
void draft_add_loop(draft_schedule *draft, const layer_options *layers, const ir_layer *first);
