// Saves the copies into a state's buffer, by having their sources made there in the first place.
#pragma once

#include "ir/layers/layer.h"

// For the program's last segment, before its layers are counted. With `has_scratchpad`, a source
// that other layers read keeps its copy, since they need not then wait for external memory.
void forward_into_states(layer_program *program, layer_segment *segment, bool has_scratchpad);
