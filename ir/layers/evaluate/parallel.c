#include "ir/layers/evaluate/parallel.h"

#include "base/guard.h"
#include "base/numbers.h"

#include <cblas.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { MAX_THREADS = 16, COST_PER_THREAD = 1 << 21 };

typedef struct {
    parallel_task *run;
    const void *context;
    int64_t tasks;
    size_t scratch_bytes;
    atomic_int_fast64_t next;
    guard *owner;
} job;

static void *work(void *argument) {
    job *shared = argument;
    arena pool = {0};
    void *scratch = arena_alloc(&pool, shared->scratch_bytes, 1);
    for (int64_t task; (task = atomic_fetch_add(&shared->next, 1)) < shared->tasks;) {
        guard_check();
        shared->run(shared->context, task, scratch);
    }
    arena_release(&pool);
    return NULL;
}

static void *work_guarded(void *shared) {
    guard_run(((job *)shared)->owner, work, shared);
    return NULL;
}

static int64_t allowed_threads(void) {
    const char *setting = getenv("OMP_NUM_THREADS");
    long wanted = setting ? strtol(setting, NULL, 10) : 0;
    return min64(wanted > 0 ? wanted : openblas_get_num_procs(), MAX_THREADS);
}

void parallel_run(parallel_task *run, const void *context, int64_t tasks, double cost,
                  size_t scratch_bytes) {
    int64_t threads = min64(allowed_threads(), tasks);
    if (cost < (double)threads * COST_PER_THREAD)
        threads = (int64_t)(cost / COST_PER_THREAD);

    job shared = {.run = run,
                  .context = context,
                  .tasks = tasks,
                  .scratch_bytes = scratch_bytes,
                  .owner = guard_current()};
    pthread_t helpers[MAX_THREADS];
    int started = 0;
    if (openblas_get_num_threads() != 1)
        openblas_set_num_threads(1);
    while (started + 1 < threads &&
           pthread_create(&helpers[started], NULL, work_guarded, &shared) == 0)
        started++;
    (started > 0 ? work_guarded : work)(&shared);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
    guard_check();
}
