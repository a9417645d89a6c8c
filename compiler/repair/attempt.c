#include "compiler/repair/attempt.h"

attempt *attempt_of(const compilation *job) {
    arena pool = {0};
    attempt *tried = ARENA_NEW(&pool, attempt, 1);
    *tried = (attempt){
        .pool = pool, .job = *job, .grade_db = job->analysis ? job->analysis->grade_db : -INFINITY};
    tried->job.pool = &tried->pool;
    tried->job.log = &tried->log;
    // Scheduling adds to the origins' MACs.
    ir_model *model = tried->job.model = arena_copy(&tried->pool, job->model, 1, sizeof *model);
    model->origins =
        arena_copy(&tried->pool, model->origins, (size_t)model->origin_count, sizeof(model_origin));
    return tried;
}

attempt *attempt_run(const compilation *start, const node_repair *repairs) {
    attempt *tried = attempt_of(start);
    compilation *job = &tried->job;
    if (repairs)
        job->repairs =
            arena_copy(job->pool, repairs, (size_t)job->model->origin_count, sizeof *repairs);
    if (stage_partition(job) && stage_accept(job) && stage_quantize(job) && stage_analyse(job))
        tried->grade_db = job->analysis->grade_db;
    return tried;
}

void attempt_discard(attempt *tried) {
    arena pool = tried ? tried->pool : (arena){0};
    arena_release(&pool);
}
