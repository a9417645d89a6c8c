// Shares a set of samples out among threads, each of which simulates and checks one at a time.
#include "base/clock.h"
#include "base/guard.h"
#include "base/numbers.h"
#include "compiler/verbs/range_watch.h"
#include "compiler/verbs/sim/setup.h"
#include "compiler/verbs/sim/streams.h"
#include "compiler/verbs/support.h"
#include "ir/graph/state.h"

#include <pthread.h>

enum { WORKER_STACK_BYTES = 16 << 20 };

typedef struct {
    const compiler_context *context;
    const sim_request *request;
    sim_builds builds;
    guard *owner;

    pthread_mutex_t lock; // over all that follows, and the context's pool and callbacks
    sample_set *samples;
    results out;
    sim_summary summary;
    range_watch watch;
    rt_tensor *first_outputs;
    int64_t next_sample;
    bool failed;
    diag_store complaint; // the messages of the earliest sample that failed
    int64_t failed_sample;
    double samples_done;
} campaign;

typedef struct {
    campaign *all;
    double share_done; // of its current sample
} worker;

static void unlock_held(void *lock, size_t unused) {
    (void)unused;
    guard_drop(lock);
    pthread_mutex_unlock(lock);
}

static void lock(campaign *all) {
    pthread_mutex_lock(&all->lock);
    guard_hold(unlock_held, &all->lock, 0);
}

static void unlock(campaign *all) {
    unlock_held(&all->lock, 0);
}

static void note_progress(void *context, double share_done) {
    worker *self = context;
    lock(self->all);
    self->all->samples_done += share_done - self->share_done;
    self->share_done = share_done;
    context_progress(self->all->context, self->all->samples_done, self->all->summary.sample_count);
    unlock(self->all);
}

static rt_tensor *copy_tensors(arena *pool, const rt_tensor *tensors, int count) {
    rt_tensor *copies = ARENA_NEW(pool, rt_tensor, count);
    for (int i = 0; i < count; i++) {
        copies[i] = tensors[i];
        copies[i].data = arena_copy(pool, tensors[i].data, (size_t)rt_bytes(&tensors[i]), 1);
    }
    return copies;
}

// NULL when there is no more to do.
static const rt_tensor *take_sample(campaign *all, arena *pool, simulation *job, int64_t *sample) {
    const rt_tensor *inputs = NULL;
    lock(all);
    if (!all->failed && all->next_sample < all->summary.sample_count) {
        *sample = all->next_sample++;
        inputs = samples_read(all->samples, *sample);
        all->failed = !inputs;
    }
    if (inputs) {
        inputs = copy_tensors(pool, inputs, job->contents->graph->input_count);
        job->label = samples_label(all->samples, pool, *sample);
        job->options = sim_options(&all->request->conditions, *sample);
        job->shim = *sample == 0 ? all->builds.first_shim : all->builds.shim;
    }
    unlock(all);
    return inputs;
}

static void hand_in(campaign *all, int64_t sample, const simulation_result *result) {
    const package *contents = all->summary.contents;
    lock(all);
    all->failed = all->failed || !result || !results_add(&all->out, sample, result->outputs);
    if (!all->failed) {
        simulation_totals_add(&all->summary.totals, &result->totals, contents->program);
        range_watch_add(&all->watch, sample, &result->clips);
        all->summary.sample_cycles[sample] = result->totals.cycles;
        all->summary.host_nodes_differ |= result->host_nodes_differ;
        if (result->host_bytes > all->summary.host_bytes_needed)
            all->summary.host_bytes_needed = result->host_bytes;
        if (sample == 0)
            all->first_outputs =
                copy_tensors(all->context->pool, result->outputs, contents->graph->output_count);
    }
    unlock(all);
}

// One fault usually fails every sample under way, so only the earliest failure is told.
static bool simulate_quietly(campaign *all, arena *pool, const simulation *job,
                             const rt_tensor *inputs, int64_t sample, simulation_result *result) {
    diag_store messages = {.pool = pool};
    diag log = diag_into(&messages);
    bool done = simulate(pool, &log, job, inputs, result);
    lock(all);
    if (done) {
        diag_replay(&messages, all->context->log);
    } else if (all->complaint.count == 0 || sample < all->failed_sample) {
        all->complaint = (diag_store){.pool = all->context->pool};
        for (int i = 0; i < messages.count; i++)
            diag_keep(&all->complaint, &messages.messages[i]);
        all->failed_sample = sample;
    }
    unlock(all);
    return done;
}

static void *work(void *context) {
    worker self = {.all = context};
    simulation job = {.contents = self.all->summary.contents,
                      .driver = self.all->builds.driver,
                      .functions = self.all->builds.functions,
                      .progress = note_progress,
                      .context = &self};
    arena pool = {0}, lasting = {0};
    sim_sequence sequence = {.state = graph_new_state(&lasting, job.contents->graph)};
    job.sequence = graph_has_state(job.contents->graph) ? &sequence : NULL;
    int64_t sample;
    for (const rt_tensor *inputs; (inputs = take_sample(self.all, &pool, &job, &sample));) {
        simulation_result result;
        self.share_done = 0;
        bool done = simulate_quietly(self.all, &pool, &job, inputs, sample, &result);
        hand_in(self.all, sample, done ? &result : NULL);
        if (done)
            note_progress(&self, 1);
        arena_release(&pool);
    }
    sim_platform_close(&sequence.board);
    arena_release(&lasting);
    return NULL;
}

static void *work_guarded(void *all) {
    guard_run(((campaign *)all)->owner, work, all);
    return NULL;
}

// This thread is one of the workers, so the work is done even if no other can start.
static void run_workers(campaign *all) {
    pthread_t threads[SIM_MOST_JOBS];
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, WORKER_STACK_BYTES);
    // With state, the samples are one sequence.
    int jobs = graph_has_state(all->summary.contents->graph)
                   ? 1
                   : sim_job_count(&all->request->conditions);
    int64_t started = 0, wanted = min64(jobs, all->summary.sample_count) - 1;
    double started_at = wall_seconds();
    context_progress(all->context, 0, all->summary.sample_count);
    while (started < wanted &&
           pthread_create(&threads[started], &attributes, work_guarded, all) == 0)
        started++;
    pthread_attr_destroy(&attributes);
    work_guarded(all);
    while (started > 0)
        pthread_join(threads[--started], NULL);
    guard_check();
    diag_replay(&all->complaint, all->context->log);
    all->summary.seconds = wall_seconds() - started_at;
}

static bool finish(campaign *all, sim_result *result) {
    all->summary.host_bytes_declared = (size_t)all->builds.driver.calls->host_bytes;
    const char *report = sim_report_json(all->context->pool, &all->summary);
    if (!results_add_file(&all->out, "sim.json", report) || !results_commit(&all->out))
        return false;
    warn_of_clipping(all->context->pool, all->context->log, &all->watch, all->samples);
    warn_of_faint_inputs(all->context->log, all->summary.contents, all->samples);
    *result = (sim_result){.summary = all->summary,
                           .outputs = {results_describe(&all->out, all->first_outputs, NULL),
                                       all->out.graph->output_count}};
    return true;
}

bool compiler_sim(const compiler_context *context, const package *contents,
                  const sim_request *request, sim_result *result) {
    if (contents->streams)
        return sim_streaming_core(context, contents, request, result);
    const sim_conditions *conditions = &request->conditions;
    campaign all = {.context = context,
                    .request = request,
                    .owner = guard_current(),
                    .lock = PTHREAD_MUTEX_INITIALIZER,
                    .watch = range_watch_start(context->pool, contents),
                    .samples =
                        open_package_samples(context, contents, request->run.samples, false)};
    if (!all.samples)
        return false;
    int64_t count = samples_count(all.samples);
    all.summary = (sim_summary){.contents = contents,
                                .totals = simulation_totals_start(context->pool, contents->program),
                                .sample_count = count,
                                .sample_cycles = ARENA_NEW(context->pool, uint64_t, count),
                                .stall_seed = conditions->stalls ? conditions->stall_seed : -1};
    bool done = results_begin(&all.out, context->pool, context->log, request->run.output,
                              contents->graph, all.samples) &&
                sim_build(context, contents, conditions, count, &all.builds);
    if (done)
        run_workers(&all);
    done = done && !all.failed && finish(&all, result);
    staged_discard(&all.out.folder);
    samples_close(all.samples);
    return done;
}
