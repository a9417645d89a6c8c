#include "compiler/repair/attempt.h"

attempt *attempt_run(const compilation *start, const node_repair *repairs) {
    arena pool = {0};
    attempt *tried = ARENA_NEW(&pool, attempt, 1);
    *tried = (attempt){.pool = pool, .job = *start, .grade_db = -INFINITY};
    compilation *job = &tried->job;
    job->pool = &tried->pool;
    job->log = &tried->log;
    job->repairs =
        repairs ? arena_copy(job->pool, repairs, (size_t)job->model->origin_count, sizeof *repairs)
                : NULL;
    // Scheduling adds to the origins' MACs.
    job->model = arena_copy(job->pool, job->model, 1, sizeof *job->model);
    job->model->origins = arena_copy(job->pool, job->model->origins,
                                     (size_t)job->model->origin_count, sizeof(model_origin));
    if (stage_partition(job) && stage_accept(job) && stage_quantize(job) && stage_analyse(job))
        tried->grade_db = job->analysis->grade_db;
    return tried;
}

void attempt_discard(attempt *tried) {
    arena pool = tried ? tried->pool : (arena){0};
    arena_release(&pool);
}

int64_t attempt_cycles(attempt *tried) {
    return tried->grade_db > -INFINITY && stage_schedule(&tried->job)
               ? tried->job.plan.estimated_cycles
               : 0;
}
