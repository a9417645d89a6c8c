// onnx2rtl sim: a package's own driver, on its own RTL under Verilator.
#include "base/numbers.h"
#include "cli/command.h"
#include "cli/progress.h"
#include "report/simulation.h"
#include "report/table.h"
#include "samples/results.h"
#include "sim/app.h"
#include "sim/custom_code.h"
#include "sim/package_build.h"

#include <limits.h>
#include <pthread.h>
#include <unistd.h>

enum { MOST_JOBS = 256, WORKER_STACK_BYTES = 16 << 20, ANSWER_LIMIT_BYTES = INT32_MAX };

typedef struct {
    const invocation *call;
    simulation job;                 // what all samples share
    const shim_calls *tracing_shim; // for the first sample, or NULL
    int64_t job_count;

    pthread_mutex_t lock; // over all that follows, and the invocation's pool
    sample_set *samples;
    results out;
    sim_summary summary;
    rt_tensor *first_outputs;
    int64_t next_sample;
    size_t most_host_bytes;
    bool failed;
    double samples_done;
    progress_line progress;
} campaign;

typedef struct {
    campaign *all;
    double share_done; // of its current sample
} worker;

static void note_progress(void *context, double share_done) {
    worker *self = context;
    pthread_mutex_lock(&self->all->lock);
    self->all->samples_done += share_done - self->share_done;
    self->share_done = share_done;
    progress_show(&self->all->progress,
                  self->all->samples_done / (double)self->all->summary.sample_count);
    pthread_mutex_unlock(&self->all->lock);
}

static rt_tensor *copy_tensors(arena *pool, const rt_tensor *tensors, int count) {
    rt_tensor *copies = ARENA_NEW(pool, rt_tensor, count);
    for (int i = 0; i < count; i++) {
        copies[i] = tensors[i];
        copies[i].data = arena_copy(pool, tensors[i].data, (size_t)rt_bytes(&tensors[i]), 1);
    }
    return copies;
}

// Each sample gets a core of its own, just powered up, so results do not depend on the jobs.
static harness_options options_for(const campaign *all, int64_t sample) {
    int64_t seed = all->summary.stall_seed;
    return (harness_options){
        .stall_seed = seed < 0 ? 0 : (uint64_t)seed + 2 + (uint64_t)sample,
        .power_up_seed = (uint32_t)(seed + 1 + sample),
        .trace_path = sample == 0 ? flag_value(all->call, "trace") : NULL,
    };
}

// NULL when there is no more to do.
static const rt_tensor *take_sample(campaign *all, arena *pool, simulation *job, int64_t *sample) {
    const rt_tensor *inputs = NULL;
    pthread_mutex_lock(&all->lock);
    if (!all->failed && all->next_sample < all->summary.sample_count) {
        *sample = all->next_sample++;
        inputs = samples_read(all->samples, *sample);
        all->failed = !inputs;
    }
    if (inputs) {
        inputs = copy_tensors(pool, inputs, job->contents->graph->input_count);
        job->label = samples_label(all->samples, pool, *sample);
        job->options = options_for(all, *sample);
        job->shim = job->options.trace_path ? all->tracing_shim : all->job.shim;
    }
    pthread_mutex_unlock(&all->lock);
    return inputs;
}

static void hand_in(campaign *all, int64_t sample, const simulation_result *result) {
    const package *contents = all->job.contents;
    pthread_mutex_lock(&all->lock);
    all->failed = all->failed || !result || !results_add(&all->out, sample, result->outputs);
    if (!all->failed) {
        simulation_totals_add(&all->summary.totals, &result->totals, contents->program);
        all->summary.sample_cycles[sample] = result->totals.cycles;
        if (result->host_bytes > all->most_host_bytes)
            all->most_host_bytes = result->host_bytes;
        if (sample == 0)
            all->first_outputs =
                copy_tensors(all->call->pool, result->outputs, contents->graph->output_count);
    }
    pthread_mutex_unlock(&all->lock);
}

static void *work(void *context) {
    worker self = {.all = context};
    diag log = {.stream = self.all->call->log->stream};
    simulation job = self.all->job;
    job.progress = note_progress;
    job.context = &self;
    arena pool = {0};
    int64_t sample;
    for (const rt_tensor *inputs; (inputs = take_sample(self.all, &pool, &job, &sample));) {
        simulation_result result;
        self.share_done = 0;
        bool done = simulate(&pool, &log, &job, inputs, &result);
        hand_in(self.all, sample, done ? &result : NULL);
        if (done)
            note_progress(&self, 1);
        arena_release(&pool);
    }
    return NULL;
}

// This thread is one of the workers, so the work is done even if no other can start.
static void run_workers(campaign *all) {
    pthread_t threads[MOST_JOBS];
    pthread_attr_t settings;
    pthread_attr_init(&settings);
    pthread_attr_setstacksize(&settings, WORKER_STACK_BYTES);
    int64_t started = 0, wanted = min64(all->job_count, all->summary.sample_count) - 1;
    all->progress = progress_start("simulating");
    while (started < wanted && pthread_create(&threads[started], &settings, work, all) == 0)
        started++;
    pthread_attr_destroy(&settings);
    work(all);
    while (started > 0)
        pthread_join(threads[--started], NULL);
    all->summary.seconds = wall_seconds() - all->progress.started_at;
    progress_clear(&all->progress);
}

static bool build(campaign *all, int64_t sample_count) {
    arena *pool = all->call->pool;
    diag *log = all->call->log;
    const package *contents = all->job.contents;
    bool traces = flag_given(all->call, "trace");
    if (traces && sample_count > 1)
        diag_note(log, "the trace is of the first sample alone");
    return (!traces || (all->tracing_shim = package_build_core(pool, log, contents, true))) &&
           ((traces && sample_count == 1) ||
            (all->job.shim = package_build_core(pool, log, contents, false))) &&
           (all->job.driver = package_build_driver(pool, log, contents)) &&
           (all->job.functions = custom_code_load(pool, log, &contents->custom));
}

static bool finish(campaign *all) {
    arena *pool = all->call->pool;
    text report = {.pool = pool};
    text_print(&report, "%s", sim_report_json(pool, &all->summary));
    if (!staged_write(&all->out.folder, "sim.json", report.bytes, report.length) ||
        !staged_commit(&all->out.folder))
        return false;
    sim_report_print(pool, &all->summary);
    results_print(&all->out, all->first_outputs, NULL);
    if (all->most_host_bytes > all->job.driver->host_bytes)
        diag_warning(all->call->log,
                     "these samples need more host memory than the %zu bytes in the driver's "
                     "header; %zu sufficed, so give the driver that much on a board",
                     (size_t)all->job.driver->host_bytes, all->most_host_bytes);
    return true;
}

static bool simulate_samples(campaign *all) {
    const invocation *call = all->call;
    const package *contents = all->job.contents;
    sample_request request = {
        .ports = sample_ports_of(call->pool, contents->graph, contents->preprocessing),
        .port_count = contents->graph->input_count,
        .words = flag_values(call, "input"),
        .flag = "--input"};
    all->samples = samples_open(call->pool, call->log, &request);
    if (!all->samples)
        return false;
    int64_t count = all->summary.sample_count = samples_count(all->samples);
    all->summary.sample_cycles = ARENA_NEW(call->pool, uint64_t, count);
    all->summary.totals = simulation_totals_start(call->pool, contents->program);
    bool done = results_begin(&all->out, call->pool, call->log, flag_value(call, "output"),
                              contents->graph, all->samples) &&
                build(all, count);
    if (done)
        run_workers(all);
    done = done && !all->failed && finish(all);
    staged_discard(&all->out.folder);
    samples_close(all->samples);
    return done;
}

static void print_line(void *pool, const char *line) {
    puts(printable(pool, line));
    fflush(stdout);
}

static bool run_self_test(campaign *all) {
    arena *pool = all->call->pool;
    diag *log = all->call->log;
    const package *contents = all->job.contents;
    const char *path = arena_format(pool, "%s/driver/%s.test", contents->folder, contents->name);
    file_bytes answer;
    if (!file_read(pool, log, path, ANSWER_LIMIT_BYTES, &answer) || !build(all, 1))
        return false;
    const o2r_driver *driver = all->job.driver;
    sim_platform board;
    bool done = sim_platform_open(&board, log, contents,
                                  all->tracing_shim ? all->tracing_shim : all->job.shim,
                                  options_for(all, 0), (size_t)driver->host_bytes);
    if (done) {
        void *model;
        o2r_status status = driver->init(&model, &board.setup);
        if (status == O2R_OK)
            status = driver->self_test(model, answer.bytes, answer.length, print_line, pool);
        const char *failure = board.bench->failure;
        if (status != O2R_OK || failure[0])
            done = diag_error(log, "%s", failure[0] ? failure : driver->status_text(status));
    }
    sim_platform_close(&board);
    return done;
}

static bool run_app(const campaign *all, int64_t mebibytes) {
    const invocation *call = all->call;
    const package *contents = all->job.contents;
    name_list words = {
        arena_copy(call->pool, call->operands.names, call->operands.count, sizeof(char *)),
        call->operands.count};
    words.names[0] = flag_value(call, "app");
    const shim_calls *shim =
        package_build_core(call->pool, call->log, contents, flag_given(call, "trace"));
    return shim && app_run(call->pool, call->log, contents, shim, options_for(all, 0),
                           mebibytes << 20, words);
}

static exit_status check_mode(const invocation *call) {
    bool has_app = flag_given(call, "app"), tests_itself = flag_given(call, "self-test");
    bool has_samples = flag_given(call, "input") || flag_given(call, "output");
    if (has_app + tests_itself + has_samples > 1)
        return usage_error(call, "give only one of --self-test, --app, and --input with -o");
    if (!has_app && (call->operands.count > 1 || flag_given(call, "app-memory")))
        return usage_error(call, "arguments after DIR, and --app-memory, go with --app");
    if (!has_app && !tests_itself && !flag_given(call, "output"))
        return usage_error(call, "-o OUT is required");
    return STATUS_OK;
}

static exit_status run_sim(const invocation *call) {
    package contents;
    campaign all = {.call = call,
                    .job.contents = &contents,
                    .job_count = clamp64(sysconf(_SC_NPROCESSORS_ONLN), 1, MOST_JOBS),
                    .lock = PTHREAD_MUTEX_INITIALIZER,
                    .summary = {.contents = &contents, .stall_seed = -1}};
    int64_t app_mebibytes = 64;
    if (!flag_integer(call, "stall-seed", 0, INT64_MAX / 2, &all.summary.stall_seed) ||
        !flag_integer(call, "jobs", 1, MOST_JOBS, &all.job_count) ||
        !flag_integer(call, "app-memory", 1, 2048, &app_mebibytes) || check_mode(call) != STATUS_OK)
        return STATUS_USAGE;
    if (!package_read(call->pool, call->log, call->operands.names[0], &contents))
        return STATUS_FAILED;
    bool done = flag_given(call, "app")         ? run_app(&all, app_mebibytes)
                : flag_given(call, "self-test") ? run_self_test(&all)
                                                : simulate_samples(&all);
    package_close(&contents);
    return status_of(done);
}

static const flag flags[] = {
    {.name = "input",
     .value = "[NAME=]PATH",
     .help = "samples: arrays, images or a folder of them",
     .repeats = true},
    {.name = "output",
     .letter = 'o',
     .value = "OUT",
     .help = "the folder for outputs and sim.json"},
    {.name = "stall-seed", .value = "N", .help = "stall every bus channel at random"},
    {.name = "trace", .value = "FILE.fst", .help = "record waveforms, in a slower build"},
    {.name = "jobs",
     .letter = 'j',
     .value = "N",
     .help = "samples at once; by default, one a core"},
    {.name = "self-test", .help = "run the board's self-test, in place of --input and -o"},
    {.name = "app",
     .value = "FILE.so",
     .help = "run your own program's o2r_main, with the words after DIR"},
    {.name = "app-memory", .value = "MIB", .help = "its device memory; 64 by default"},
    {0}};

const command sim_command = {
    .name = "sim",
    .operands = "DIR",
    .least_operands = 1,
    .most_operands = INT_MAX,
    .summary = "Run a package's driver on its RTL, and check every layer",
    .details = "Needs Verilator. Builds are kept in $ONNX2RTL_CACHE, or in ~/.cache/onnx2rtl.\n\n"
               "  onnx2rtl sim package --input cat.png -o simulated",
    .flags = flags,
    .run = run_sim};
