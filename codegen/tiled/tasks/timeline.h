// Estimates when descriptors finish, by letting the queues share the read channel as the core does.
#pragma once

#include "codegen/tiled/tasks/queues.h"

// Runs each queue from its descriptor `first` on, as if all before had finished at time 0, and
// returns the cycle of the last store. `compute_ends`, if not NULL, gets the cycle at which each
// COMPUTE descriptor from the first on has stored its results.
double timeline_run(const queues *lists, const int first[QUEUE_COUNT], double *compute_ends);
