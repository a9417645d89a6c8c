// onnx2rtl run: a model in floating point, or a package in its integer model.
#include "base/numbers.h"
#include "cli/progress.h"
#include "compiler/stages/compilation.h"
#include "ir/graph/host_context.h"
#include "ir/layers/evaluate/integer_model.h"
#include "samples/results.h"
#include "sim/custom_code.h"

typedef struct {
    const invocation *call;
    const ir_model *model; // NULL for a package
    network net;           // without a program for a model
    sample_set *samples;
} runner;

static bool report_failure(const runner *run, const rt_error *error, int64_t sample) {
    arena *pool = run->call->pool;
    const char *where = "the model";
    if (error->node)
        where = run->model ? model_describe_node(pool, run->model, error->node)
                           : arena_format(pool, "node '%s'", error->node->name);
    return diag_error(run->call->log, "%s fails on %s: %s", where,
                      samples_label(run->samples, pool, sample), error->message);
}

static bool run_sample(const runner *run, int64_t sample, rt_tensor *outputs, results *out) {
    const rt_tensor *inputs = samples_read(run->samples, sample);
    if (!inputs)
        return false;
    rt_context context = run->model ? host_context_fast() : host_context_exact();
    context.hooks = (rt_hooks){.custom = run->net.custom, .state = run->net.custom_state};
    rt_status status = run->model ? rt_run(&context, run->net.graph, inputs, outputs)
                                  : integer_model_run(&context, &run->net, NULL, inputs, outputs);
    if (status != RT_OK)
        return report_failure(run, &context.error, sample);
    bool ok = results_add(out, sample, outputs);
    for (int i = 0; i < run->net.graph->output_count; i++)
        rt_release_tensor(&context, &outputs[i]);
    return ok;
}

static bool run_samples(const runner *run) {
    const invocation *call = run->call;
    const rt_graph *graph = run->net.graph;
    rt_tensor *outputs = ARENA_NEW(call->pool, rt_tensor, graph->output_count);
    results out;
    bool ok =
        results_begin(&out, call->pool, call->log, flag_value(call, "output"), graph, run->samples);
    progress_line progress = progress_start("running");
    for (int64_t sample = 0; ok && sample < out.sample_count; sample++) {
        progress_show(&progress, (double)sample / (double)out.sample_count);
        ok = run_sample(run, sample, outputs, &out);
    }
    progress_clear(&progress);
    ok = ok && staged_commit(&out.folder);
    if (ok)
        results_print(&out, outputs, run->model ? run->model->output_names : NULL);
    staged_discard(&out.folder);
    return ok;
}

static exit_status run_model(const invocation *call) {
    compilation job = {.pool = call->pool,
                       .log = call->log,
                       .model_path = call->operands.names[0],
                       .samples_are_for = FOR_RUNNING};
    exit_status status = settings_from_flags(call, WITH_MODEL_FLAGS, &job.settings);
    if (status != STATUS_OK)
        return status;
    job.settings.samples = flag_values(call, "input");
    bool ok =
        stage_import(&job) && stage_custom(&job) &&
        run_samples(&(runner){
            call, job.model, {job.model->graph, NULL, rt_call_custom, job.functions}, job.samples});
    compilation_close(&job);
    return status_of(ok);
}

static exit_status run_package(const invocation *call) {
    static const flag model_flags[] = {MODEL_FLAGS};
    for (int i = 0; i < COUNT_OF(model_flags); i++)
        if (flag_given(call, model_flags[i].name))
            return usage_error(call,
                               "--%s is for a model; a package keeps what it was compiled with",
                               model_flags[i].name);
    package contents;
    if (!package_read(call->pool, call->log, call->operands.names[0], &contents))
        return STATUS_FAILED;
    sample_request request = {
        .ports = sample_ports_of(call->pool, contents.graph, contents.preprocessing),
        .port_count = contents.graph->input_count,
        .words = flag_values(call, "input"),
        .flag = "--input"};
    runner run = {.call = call,
                  .net = {contents.graph, contents.program, rt_call_custom, NULL},
                  .samples = samples_open(call->pool, call->log, &request)};
    if (run.samples)
        run.net.custom_state = custom_code_load(call->pool, call->log, &contents.custom);
    bool ok = run.net.custom_state && run_samples(&run);
    samples_close(run.samples);
    package_close(&contents);
    return status_of(ok);
}

static exit_status run_either(const invocation *call) {
    return path_is_folder(call->operands.names[0]) ? run_package(call) : run_model(call);
}

static const flag flags[] = {{.name = "input",
                              .value = "[NAME=]PATH",
                              .help = "samples: arrays, images or a folder of them",
                              .repeats = true},
                             {.name = "output",
                              .letter = 'o',
                              .value = "OUT",
                              .help = "the folder for output_0.npy, output_1.npy, ...",
                              .required = true},
                             MODEL_FLAGS,
                             {0}};

const command run_command = {
    .name = "run",
    .operands = "MODEL.onnx|DIR",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Run a model in floating point, or a package as its hardware would",
    .details = "A package gives the same bits as 'onnx2rtl sim', and needs no Verilator. It takes\n"
               "--input and --output alone.\n\n"
               "  onnx2rtl run model.onnx --input cat.png -o float\n"
               "  onnx2rtl run package --input cat.png -o integer",
    .flags = flags,
    .run = run_either};
