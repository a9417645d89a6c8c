// From a task to its descriptor, in whichever format the core reads.
#pragma once

#include "codegen/tiled/tasks/graph.h"

int descriptor_bytes(const descriptor_format *format, engine runner);

// Fills zeroed bytes.
void encode_task(record out, engine runner, const task *work);
