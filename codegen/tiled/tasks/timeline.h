// Estimates when tasks finish, by letting the engines share the read channel as the core does.
#pragma once

#include "codegen/tiled/tasks/graph.h"

// Runs each engine from its task `first` on, as if all before had finished at time 0, and returns
// the cycle of the last store. `compute_ends`, if not NULL, gets the cycle at which each COMPUTE
// task from the first on has stored its results. The tasks must have their waits.
double timeline_run(const task_graph *graph, const int first[ENGINE_COUNT], double *compute_ends);
