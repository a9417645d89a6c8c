// Constants that stay on chip from one run to the next. A memory that a whole program never fills
// keeps all that is loaded into it, so a driver that has run a segment once may skip those loads,
// as far as they lead the WEIGHT queue.
#pragma once

#include "codegen/package/plan.h"
#include "codegen/tiled/tasks/sequence.h"

// `state` is at the end of the program. With `reorders`, all such loads are moved to the front,
// which makes a first run slower and the others faster.
planned_segment keep_constants(const sequence *state, bool reorders, task_graph *graph,
                               planned_layer *layers, int layer_count);
