// From a task to its descriptor, in whichever format the core reads.
#pragma once

#include "codegen/tiled/tasks/graph.h"

int descriptor_bytes(const machine *on, engine runner);

// Fills zeroed bytes.
void encode_task(const machine *on, engine runner, const task *work, uint8_t *bytes);
