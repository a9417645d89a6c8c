// Runs a model in floating point, or a package in its integer model.
#include "compiler/stages/compilation.h"
#include "compiler/verbs/range_watch.h"
#include "compiler/verbs/support.h"
#include "ir/graph/host_context.h"
#include "ir/graph/state.h"
#include "ir/layers/evaluate/integer_model.h"
#include "sim/custom_code.h"

typedef struct {
    const compiler_context *context;
    const ir_model *model; // NULL for a package
    network net;           // without a program for a model
    sample_set *samples;
    range_watch *watch; // for a package
} runner;

static bool report_failure(const runner *run, const rt_error *error, int64_t sample) {
    arena *pool = run->context->pool;
    const char *where = "the model";
    if (error->node)
        where = run->model ? model_describe_node(pool, run->model, error->node)
                           : arena_format(pool, "node '%s'", error->node->name);
    const char *node = error->node ? error->node->name : NULL;
    if (node && run->model && error->node->origin_count > 0)
        node = run->model->origins[error->node->origins[0]].name;
    return diag_error(diag_about(run->context->log, node), "%s fails on %s: %s", where,
                      samples_label(run->samples, pool, sample), error->message);
}

static rt_status run_integers(const runner *run, rt_context *context, int64_t sample,
                              const rt_tensor *inputs, rt_tensor *outputs) {
    arena scratch = {0};
    clip_tally clips = clip_tally_start(&scratch, run->net.program);
    rt_status status =
        integer_model_run(context, &run->net, &(layer_observer){.clips = &clips}, inputs, outputs);
    range_watch_add(run->watch, sample, &clips);
    arena_release(&scratch);
    return status;
}

static bool run_sample(const runner *run, int64_t sample, rt_state state, rt_tensor *outputs,
                       results *out) {
    const rt_tensor *inputs = samples_read(run->samples, sample);
    if (!inputs)
        return false;
    rt_context context = run->model ? host_context_fast() : host_context_exact();
    context.state = state;
    context.hooks = (rt_hooks){.custom = run->net.custom, .state = run->net.custom_state};
    rt_status status = run->model ? rt_run(&context, run->net.graph, inputs, outputs)
                                  : run_integers(run, &context, sample, inputs, outputs);
    if (status != RT_OK)
        return report_failure(run, &context.error, sample);
    bool ok = results_add(out, sample, outputs);
    for (int i = 0; i < run->net.graph->output_count; i++)
        rt_release_tensor(&context, &outputs[i]);
    return ok;
}

static bool run_samples(const runner *run, const char *folder, written_outputs *written) {
    const compiler_context *context = run->context;
    const rt_graph *graph = run->net.graph;
    rt_tensor *outputs = ARENA_NEW(context->pool, rt_tensor, graph->output_count);
    const rt_state state = graph_new_state(context->pool, graph);
    results out;
    bool ok = results_begin(&out, context->pool, context->log, folder, graph, run->samples);
    for (int64_t sample = 0; ok && sample < out.sample_count; sample++) {
        context_progress(context, (double)sample, out.sample_count);
        ok = run_sample(run, sample, state, outputs, &out);
    }
    ok = ok && results_commit(&out);
    if (ok)
        *written = (written_outputs){
            results_describe(&out, outputs, run->model ? run->model->output_names : NULL),
            graph->output_count};
    staged_discard(&out.folder);
    return ok;
}

bool compiler_run_model(const compiler_context *context, const char *model_path,
                        const settings *chosen, const run_request *request,
                        written_outputs *result) {
    compilation job = {.pool = context->pool,
                       .log = context->log,
                       .model_path = model_path,
                       .settings = *chosen,
                       .samples_are_for = FOR_RUNNING};
    job.settings.samples = request->samples;
    job.settings.import.keeps_dynamic_scales = true;
    bool ok = stage_import(&job) && stage_custom(&job);
    if (ok) {
        runner run = {.context = context,
                      .model = job.model,
                      .net = {job.model->graph, NULL, rt_call_custom, job.functions},
                      .samples = job.samples};
        ok = run_samples(&run, request->output, result);
    }
    compilation_close(&job);
    return ok;
}

bool compiler_run_package(const compiler_context *context, const package *contents,
                          const run_request *request, written_outputs *result) {
    range_watch watch = range_watch_start(context->pool, contents);
    runner run = {.context = context,
                  .watch = &watch,
                  .net = {contents->graph, contents->program, rt_call_custom, NULL},
                  .samples = open_package_samples(context, contents, request->samples, false)};
    if (run.samples)
        run.net.custom_state = custom_code_load(context->pool, context->log, &contents->custom);
    bool ok = run.net.custom_state && run_samples(&run, request->output, result);
    if (ok) {
        warn_of_clipping(context->pool, context->log, &watch, run.samples);
        warn_of_faint_inputs(context->log, contents, run.samples);
    }
    samples_close(run.samples);
    return ok;
}

bool compiler_prepare_samples(const compiler_context *context, const package *contents,
                              const run_request *request, written_outputs *result) {
    sample_set *samples = open_package_samples(context, contents, request->samples, false);
    if (!samples)
        return false;
    rt_graph echo = *contents->graph;
    echo.outputs = echo.inputs;
    echo.output_count = echo.input_count;
    const rt_tensor *inputs = NULL;
    results out;
    bool ok = results_begin(&out, context->pool, context->log, request->output, &echo, samples);
    for (int64_t sample = 0; ok && sample < out.sample_count; sample++) {
        context_progress(context, (double)sample, out.sample_count);
        ok = (inputs = samples_read(samples, sample)) && results_add(&out, sample, inputs);
    }
    ok = ok && results_commit(&out);
    if (ok)
        *result = (written_outputs){results_describe(&out, inputs, NULL), echo.output_count};
    staged_discard(&out.folder);
    samples_close(samples);
    return ok;
}
