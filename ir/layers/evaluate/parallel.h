// Independent tasks, spread over the processor's cores.
#pragma once

#include "base/arena.h"

#include <stdint.h>

// `scratch` is memory of the calling thread's own, kept from one of its tasks to the next.
typedef void parallel_task(const void *context, int64_t task, void *scratch);

// `cost` is a rough count of operations in all tasks; small jobs stay on the calling thread.
// Tasks may call BLAS, which is kept to one thread so that sums never depend on the core count.
void parallel_run(parallel_task *run, const void *context, int64_t tasks, double cost,
                  size_t scratch_bytes);
