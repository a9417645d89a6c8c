// A package's integer model against the float model that it came from. The model is only imported:
// all that lowering decided comes from the package, so any later release can judge it.
#include "compiler/stages/compilation.h"
#include "compiler/verbs/eval/advice.h"
#include "compiler/verbs/eval/match.h"
#include "compiler/verbs/eval/stored_reals.h"
#include "compiler/verbs/range_watch.h"
#include "compiler/verbs/support.h"
#include "samples/labels.h"
#include "sim/custom_code.h"

typedef struct {
    const compiler_context *context;
    const eval_request *request;
    const package *contents;
    const ir_model *model;
    network net;
    sample_set *samples;
    evaluation *result;
} evaluator;

static bool import_model(evaluator *run) {
    arena *pool = run->context->pool;
    compilation job = {
        .pool = pool, .log = run->context->log, .model_path = run->request->model_path};
    const char *path = path_join(pool, run->contents->folder, PACKAGE_SETTINGS);
    bool ok = settings_read(pool, job.log, path, &job.settings) && stage_import(&job);
    run->model = job.model;
    compilation_close(&job);
    return ok;
}

// The layers' real numbers serve only if they stand for the model that was given.
static bool load_network(evaluator *run) {
    arena *pool = run->context->pool;
    diag *log = run->context->log;
    const package *contents = run->contents;
    run->net = (network){contents->graph, contents->program, rt_call_custom,
                         custom_code_load(pool, log, &contents->custom)};
    real_numbers reals;
    if (!run->net.custom_state || !stored_reals_read(pool, log, contents, &reals))
        return false;
    match_request request = {.contents = contents,
                             .net = &run->net,
                             .known = reals.program ? &reals.model : NULL,
                             .model = run->model};
    bool differs = false;
    if (!match_model(pool, log, &request, &differs))
        return false;
    if (!reals.program)
        run->result->why_no_layers =
            "the package has no " PACKAGE_REALS ", which earlier releases did not write";
    else if (differs)
        run->result->why_no_layers = "the model is not the one that the layers were made from";
    else
        run->net.program = reals.program;
    return true;
}

static bool open_samples(evaluator *run) {
    const compiler_context *context = run->context;
    const eval_request *request = run->request;
    run->samples = open_package_samples(context, run->contents, request->samples, true);
    if (!run->samples)
        return false;
    agreement *answers = &run->result->answers;
    *answers = agreement_start(context->pool, run->contents->graph,
                               request->has_class_axis ? request->class_axis : NO_AXIS);
    rt_tensor labels;
    return !request->labels_path ||
           (labels_read(context->pool, context->log, request->labels_path, &labels) &&
            agreement_add_labels(answers, context->log, request->labels_path, &labels,
                                 samples_count(run->samples)));
}

static void after_sample(void *state, int64_t index, const rt_tensor *real,
                         const rt_tensor *fixed) {
    evaluator *run = state;
    agreement_add_sample(&run->result->answers, index, real, fixed);
    context_progress(run->context, (double)(index + 1), samples_count(run->samples));
}

static bool measure(evaluator *run) {
    sample_source samples = samples_as_source(run->samples);
    analysis_request request = {.net = run->net,
                                .model = run->model->graph,
                                .lacks_real_numbers = run->result->why_no_layers != NULL,
                                .samples = &samples,
                                .after_sample = after_sample,
                                .state = run};
    run->result->program = run->net.program;
    run->result->output_names = run->model->output_names;
    if (!analyse_errors(run->context->pool, run->context->log, &request, &run->result->errors))
        return false;
    advise_on_layers(&run->net, run->model, &samples, run->result);
    return true;
}

bool compiler_eval(const compiler_context *context, const package *contents,
                   const eval_request *request, evaluation *result) {
    *result = (evaluation){.pool = context->pool};
    evaluator run = {
        .context = context, .request = request, .contents = contents, .result = result};
    bool ok = import_model(&run) && load_network(&run) && open_samples(&run) && measure(&run);
    if (ok)
        warn_of_faint_inputs(context->log, contents, run.samples);
    samples_close(run.samples);
    return ok;
}
