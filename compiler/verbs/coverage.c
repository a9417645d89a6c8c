// Where each node of a model would run, by the stages that compiling uses.
#include "compiler/compiler.h"
#include "compiler/stages/compilation.h"

#include <string.h>

typedef struct {
    const compiler_context *context;
    const coverage_request *request;
    compilation start; // the settings and the target, which all the models share
    bool *shape_used;
} survey;

// Among several models, a shape is for those that have an input of its name.
static bool select_shapes(survey *all, compilation *job) {
    frontend_options *options = &job->settings.import;
    const named_tensor *given = options->shapes;
    int given_count = options->shape_count;
    named_tensor *kept = ARENA_NEW(job->pool, named_tensor, given_count);
    options->shapes = kept;
    options->shape_count = 0;
    frontend_input *inputs = NULL;
    int count = 0;
    job->file = frontend_open(job->pool, job->log, job->model_path);
    if (!job->file || !frontend_inputs(job->pool, job->log, job->file, options, &inputs, &count))
        return false;
    for (int k = 0; k < given_count; k++) {
        bool matches = !given[k].name;
        for (int i = 0; !matches && i < count; i++)
            matches = strcmp(given[k].name, inputs[i].name) == 0;
        if (matches)
            kept[options->shape_count++] = given[k];
        all->shape_used[k] |= matches;
    }
    return true;
}

static bool check_shapes_used(const survey *all) {
    const frontend_options *options = &all->start.settings.import;
    bool ok = true;
    for (int k = 0; k < options->shape_count; k++)
        if (!all->shape_used[k] && options->shapes[k].name)
            ok = diag_error(all->context->log,
                            "a shape is given for '%s', but no model has that input",
                            options->shapes[k].name);
    return ok;
}

// Fails, naming the operators, if any node has this placement.
static bool check_none(const survey *all, const covered_model *model, placement_kind kind,
                       const char *complaint) {
    arena *pool = all->context->pool;
    text operators = {.pool = pool};
    for (int i = 0; i < model->summary.operator_count; i++)
        if (model->summary.operators[i].placed[kind])
            text_print(&operators, "%s%s", operators.length ? ", " : "",
                       model->summary.operators[i].op);
    return operators.length == 0 ||
           diag_error(all->context->log, "%s has %s %s: %s", model->path,
                      counted(pool, model->summary.total.placed[kind], "node"), complaint,
                      operators.bytes);
}

static bool cover_model(survey *all, covered_model *model) {
    const coverage_request *request = all->request;
    arena pool = {0};
    compilation job = all->start;
    job.pool = &pool;
    job.model_path = model->path;
    bool ok = (request->model_paths.count == 1 || select_shapes(all, &job)) && stage_import(&job) &&
              stage_partition(&job);
    if (ok) {
        placement_summary summary = placement_summarise(&pool, job.model, &job.parts);
        coverage_record(all->context->pool, model, &summary, request->keeps_graphs);
        if (request->placed)
            request->placed(request->state, &summary);
        ok = check_none(all, model, PLACEMENT_UNSUPPORTED, "that cannot be compiled");
        if (request->forbids_host)
            ok &= check_none(all, model, PLACEMENT_HOST, "on the host, which --strict forbids");
        ok &= stage_accept(&job);
    }
    compilation_close(&job);
    arena_release(&pool);
    return ok;
}

bool compiler_coverage(const compiler_context *context, const coverage_request *request,
                       coverage_matrix *result) {
    arena *pool = context->pool;
    survey all = {.context = context,
                  .request = request,
                  .start = {.pool = pool,
                            .log = context->log,
                            .settings = request->settings,
                            .samples_are_for = FOR_SHAPES},
                  .shape_used = ARENA_NEW(pool, bool, request->settings.import.shape_count)};
    all.start.settings.import.keep_unsupported = true;
    *result = (coverage_matrix){0};
    if (!stage_target(&all.start))
        return false;
    int count = request->model_paths.count;
    *result = (coverage_matrix){.target = all.start.where.name,
                                .models = ARENA_NEW(pool, covered_model, count),
                                .model_count = count};
    bool ok = true;
    for (int i = 0; i < count; i++) {
        result->models[i].path = request->model_paths.names[i];
        ok &= cover_model(&all, &result->models[i]);
    }
    ok &= count == 1 || check_shapes_used(&all);
    if (count == 1 && !result->models[0].loaded)
        result->model_count = 0;
    coverage_rank(pool, result);
    return ok;
}
