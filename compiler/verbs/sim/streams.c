// Samples go through the integer model a batch at a time, and then through the core back to back.
// Every beat must equal the model's, so the model's outputs are the core's.
#include "compiler/verbs/sim/streams.h"

#include "base/clock.h"
#include "base/numbers.h"
#include "compiler/verbs/range_watch.h"
#include "compiler/verbs/sim/setup.h"
#include "compiler/verbs/support.h"
#include "ir/graph/host_context.h"
#include "ir/layers/evaluate/integer_model.h"
#include "sim/custom_code.h"
#include "sim/stream/recorder.h"

enum { BATCH_INTEGERS = 1 << 24, MOST_IN_BATCH = 1024, LEAST_FED = 4 };

typedef struct {
    const compiler_context *context;
    const package *contents;
    const sim_conditions *conditions;
    bench_layout layout;
    const stream_shim_calls *shim, *tracing_shim;
    network net;
    sample_set *samples;
    results out;
    range_watch watch;
    rt_tensor *outputs; // of the latest sample, for their shapes
    sim_summary summary;
} campaign;

static bool run_model(campaign *all, arena *pool, int64_t number, stream_sample *sample) {
    const rt_tensor *inputs = samples_read(all->samples, number);
    if (!inputs)
        return false;
    stream_recorder record = stream_recorder_start(pool, all->net.program);
    *sample = (stream_sample){samples_label(all->samples, pool, number), record.integers};
    const clip_tally clips = clip_tally_start(pool, all->net.program);
    rt_context context = host_context_exact();
    if (integer_model_run(&context, &all->net,
                          &(layer_observer){stream_record_layer, &record, &clips}, inputs,
                          all->outputs) != RT_OK)
        return network_report_failure(all->context->log, &context, sample->label);
    range_watch_add(&all->watch, number, &clips);
    const bool ok = results_add(&all->out, number, all->outputs);
    network_release_outputs(&context, &all->net, all->outputs);
    return ok;
}

// Each layer is charged the clocks from the last result before it to its own.
static void charge_layers(campaign *all, const traffic_record *record, int64_t first,
                          int64_t count) {
    const stream_interface *streams = all->contents->streams;
    simulation_totals *totals = &all->summary.totals;
    for (int64_t sample = 0; sample < count; sample++) {
        const int64_t latency = traffic_elapsed(&all->layout, record, sample, -1);
        int64_t charged = 0;
        for (int i = 0; i < streams->layer_count; i++) {
            const int64_t done_at =
                traffic_elapsed(&all->layout, record, sample, streams->input_count + i);
            const int64_t end =
                i + 1 < streams->layer_count ? clamp64(done_at, charged, latency) : latency;
            totals->layers[i].runs++;
            totals->layers[i].counts.cycles += (uint64_t)(end - charged);
            charged = end;
        }
        totals->cycles += all->summary.sample_cycles[first + sample] = (uint64_t)latency;
    }
}

// The first batch is timed with no stalls, and with enough samples to fill the core.
static bool run_batch(campaign *all, arena *pool, int64_t first, int64_t count) {
    const stream_interface *streams = all->contents->streams;
    stream_sample *samples = ARENA_NEW(pool, stream_sample, count);
    for (int64_t i = 0; i < count; i++)
        if (!run_model(all, pool, first + i, &samples[i]))
            return false;
    const int64_t filling = max64(LEAST_FED, streams->latency / streams->interval + 2);
    stream_traffic job = {.shim = first == 0 ? all->tracing_shim : all->shim,
                          .layout = &all->layout,
                          .samples = samples,
                          .sample_count = count,
                          .fed_count = max64(count, filling),
                          .options = sim_options(all->conditions, first)};
    job.options.clock_mhz = all->contents->where.clock_mhz;
    traffic_record record;
    if (!traffic_run(pool, all->context->log, &job, &record))
        return false;
    charge_layers(all, &record, first, count);
    if (first == 0 && job.options.stall_seed) {
        job.fed_count = filling;
        job.options.stall_seed = 0;
        job.options.trace_path = NULL;
        job.shim = all->shim;
        if (!traffic_run(pool, all->context->log, &job, &record))
            return false;
    }
    if (first == 0)
        all->summary.timing = traffic_timing(&job, &record);
    return true;
}

static bool run_batches(campaign *all) {
    const int64_t count = all->summary.sample_count;
    int64_t integers = 0;
    for (int i = 0; i < all->layout.stream_count; i++)
        integers += all->layout.streams[i].wire->beats * all->layout.streams[i].wire->lanes;
    const int64_t batch = clamp64(BATCH_INTEGERS / max64(integers, 1), 1, MOST_IN_BATCH);
    const double started_at = wall_seconds();
    bool ok = true;
    for (int64_t first = 0; ok && first < count; first += batch) {
        arena scratch = {0};
        context_progress(all->context, (double)first, count);
        ok = run_batch(all, &scratch, first, min64(batch, count - first));
        arena_release(&scratch);
    }
    all->summary.seconds = wall_seconds() - started_at;
    return ok;
}

static bool build(campaign *all) {
    arena *pool = all->context->pool;
    diag *log = all->context->log;
    const int jobs = sim_job_count(all->conditions);
    all->net = (network){all->contents->graph, all->contents->program, rt_call_custom,
                         custom_code_load(pool, log, &all->contents->custom)};
    all->shim = all->tracing_shim =
        bench_build(pool, log, all->contents, &all->layout, false, jobs);
    if (all->shim && all->conditions->trace_path)
        all->tracing_shim = bench_build(pool, log, all->contents, &all->layout, true, jobs);
    return all->net.custom_state && all->tracing_shim;
}

bool sim_streaming_core(const compiler_context *context, const package *contents,
                        const sim_request *request, sim_result *result) {
    arena *pool = context->pool;
    campaign all = {.context = context,
                    .contents = contents,
                    .conditions = &request->conditions,
                    .layout = bench_lay_out(pool, contents),
                    .samples = open_package_samples(context, contents, request->run.samples, false),
                    .watch = range_watch_start(pool, contents),
                    .outputs = ARENA_NEW(pool, rt_tensor, contents->graph->output_count)};
    if (!all.samples)
        return false;
    const int64_t count = samples_count(all.samples);
    all.summary =
        (sim_summary){.contents = contents,
                      .totals = simulation_totals_start(pool, contents->program),
                      .sample_count = count,
                      .sample_cycles = ARENA_NEW(pool, uint64_t, count),
                      .stall_seed = all.conditions->stalls ? all.conditions->stall_seed : -1};
    all.summary.totals.clipping =
        (o2r_clipping){O2R_UNKNOWN, O2R_UNKNOWN, O2R_UNKNOWN, O2R_UNKNOWN};
    bool done = results_begin(&all.out, pool, context->log, request->run.output, contents->graph,
                              all.samples) &&
                build(&all) && run_batches(&all);
    const char *report = done ? sim_report_json(pool, &all.summary) : NULL;
    done = done && results_add_file(&all.out, "sim.json", report) && results_commit(&all.out);
    if (done) {
        warn_of_clipping(pool, context->log, &all.watch, all.samples);
        warn_of_faint_inputs(context->log, contents, all.samples);
        *result = (sim_result){
            all.summary,
            {results_describe(&all.out, all.outputs, NULL), contents->graph->output_count}};
    }
    staged_discard(&all.out.folder);
    samples_close(all.samples);
    return done;
}
