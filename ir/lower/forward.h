// Saves the copies into a state's buffer, by having their sources made there in the first place.
#pragma once

#include "ir/layers/layer.h"

// For the program's last segment, before its layers are counted.
void forward_into_states(layer_program *program, layer_segment *segment);
