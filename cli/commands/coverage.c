// onnx2rtl coverage: where each node of a model would run, by the stages that `compile` uses.
#include "report/coverage.h"
#include "codegen/tiled/schedule.h"
#include "compiler/stages/compilation.h"
#include "report/page.h"
#include "samples/arrays.h"

#include <limits.h>
#include <string.h>

typedef struct {
    const invocation *call;
    compilation start; // the settings and the target, which all the models share
    output_style style;
    bool prints_tables;
    bool *shape_used;
    coverage_matrix matrix;
    json_t *reports; // one for each model
    json_t *graphs;  // the same, if there is a page to write
} survey;

// Among several models, a --shape is for those that have an input of its name.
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
            ok =
                diag_error(all->call->log, "a shape is given for '%s', but no model has that input",
                           options->shapes[k].name);
    return ok;
}

// Fails, naming the operators, if any node has this placement.
static bool check_none(const survey *all, const covered_model *model, placement_kind kind,
                       const char *complaint) {
    arena *pool = all->call->pool;
    text operators = {.pool = pool};
    for (int i = 0; i < model->summary.operator_count; i++)
        if (model->summary.operators[i].placed[kind])
            text_print(&operators, "%s%s", operators.length ? ", " : "",
                       model->summary.operators[i].op);
    return operators.length == 0 ||
           diag_error(all->call->log, "%s has %s %s: %s", model->path,
                      counted(pool, model->summary.total.placed[kind], "node"), complaint,
                      operators.bytes);
}

// Keeps what the matrix needs, so that one model's memory is released before the next is read.
static void keep_summary(arena *pool, covered_model *model, const placement_summary *summary) {
    operator_tally *operators =
        arena_copy(pool, summary->operators, (size_t)summary->operator_count, sizeof *operators);
    for (int i = 0; i < summary->operator_count; i++)
        operators[i].op = arena_format(pool, "%s", operators[i].op);
    model->loaded = true;
    model->summary = (placement_summary){
        .total = summary->total, .operators = operators, .operator_count = summary->operator_count};
    model->share = placement_share_text(pool, summary->parts);
    model->segment_count = summary->parts->program->segment_count;
}

static void record_model(survey *all, const compilation *job, covered_model *model,
                         json_t *report) {
    placement_summary summary = placement_summarise(job->pool, job->model, &job->parts);
    keep_summary(all->call->pool, model, &summary);
    json_object_update_new(report, placement_json(job->pool, &summary));
    if (all->graphs)
        json_array_set_new(all->graphs, (size_t)(model - all->matrix.models),
                           placement_graph_json(job->pool, &summary));
    if (all->prints_tables && all->matrix.model_count == 1)
        coverage_print_model(job->pool, &summary, all->style);
    fflush(stdout);
}

// A fixed core may lack a unit, and `compile` would then refuse the model.
static bool check_core(const compilation *job) {
    core_config core;
    return !job->where.shape.activation_bits ||
           target_core(job->log, &job->where, job->settings.quantize.activation_bits,
                       schedule_units(job->parts.program), &core);
}

static bool cover_model(survey *all, covered_model *model) {
    arena pool = {0};
    compilation job = all->start;
    job.pool = &pool;
    job.model_path = model->path;
    json_t *report = json_pack("{so so}", "path", json_name(&pool, model->path), "target",
                               json_name(&pool, job.where.name));
    json_array_append_new(all->reports, report);
    if (all->graphs)
        json_array_append_new(all->graphs, json_null());
    bool ok = (all->matrix.model_count == 1 || select_shapes(all, &job)) && stage_import(&job) &&
              stage_partition(&job);
    if (ok) {
        record_model(all, &job, model, report);
        ok = check_none(all, model, PLACEMENT_UNSUPPORTED, "that cannot be compiled");
        if (flag_given(all->call, "strict"))
            ok &= check_none(all, model, PLACEMENT_HOST, "on the host, which --strict forbids");
        ok &= check_core(&job);
    }
    json_object_set_new(report, "loaded", json_boolean(model->loaded));
    compilation_close(&job);
    arena_release(&pool);
    return ok;
}

static bool write_page(const survey *all, const json_t *document, const char *path) {
    for (size_t i = 0; i < json_array_size(all->reports); i++)
        json_object_set(json_array_get(all->reports, i), "graph", json_array_get(all->graphs, i));
    text page = {.pool = all->call->pool};
    page_print(&page, document);
    return file_write(all->call->log, path, page.bytes, page.length);
}

static bool present(survey *all) {
    const invocation *call = all->call;
    bool several = all->matrix.model_count > 1;
    if (!several && !all->matrix.models[0].loaded)
        return false;
    coverage_rank(call->pool, &all->matrix);
    json_t *document = json_pack("{sO so}", "models", all->reports, "operators",
                                 coverage_matrix_json(call->pool, &all->matrix));
    if (!all->prints_tables)
        fputs(json_text(call->pool,
                        json_incref(several ? document : json_array_get(all->reports, 0))),
              stdout);
    else if (several)
        coverage_print_matrix(call->pool, &all->matrix, all->style);
    bool ok = !all->graphs || write_page(all, document, flag_value(call, "html"));
    json_decref(document);
    return ok;
}

static bool cover_models(survey *all) {
    const invocation *call = all->call;
    int count = call->operands.count;
    all->matrix.models = ARENA_NEW(call->pool, covered_model, count);
    all->matrix.model_count = count;
    all->shape_used = ARENA_NEW(call->pool, bool, all->start.settings.import.shape_count);
    all->reports = json_array();
    all->graphs = flag_given(call, "html") ? json_array() : NULL;
    bool ok = true;
    for (int i = 0; i < count; i++) {
        all->matrix.models[i].path = call->operands.names[i];
        ok &= cover_model(all, &all->matrix.models[i]);
    }
    ok &= count == 1 || check_shapes_used(all);
    ok &= present(all);
    json_decref(all->reports);
    json_decref(all->graphs);
    return ok;
}

static exit_status list_operators(const survey *all) {
    const invocation *call = all->call;
    if (flag_given(call, "html"))
        return usage_error(call, "--html needs a model");
    if (all->prints_tables)
        coverage_print_operators(call->pool, all->style);
    else
        fputs(json_text(call->pool, coverage_operators_json(call->pool)), stdout);
    return STATUS_OK;
}

static exit_status coverage(const invocation *call) {
    survey all = {.call = call,
                  .start = {.pool = call->pool, .log = call->log, .samples_are_for = FOR_SHAPES},
                  .style = flag_given(call, "markdown") ? STYLE_MARKDOWN : STYLE_PLAIN,
                  .prints_tables = !flag_given(call, "json")};
    if (flag_given(call, "json") && flag_given(call, "markdown"))
        return usage_error(call, "give --json or --markdown, not both");
    if (flag_given(call, "html") && has_extension(flag_value(call, "html"), ".onnx"))
        return usage_error(call, "--html would overwrite '%s'; it takes the page's file name",
                           flag_value(call, "html"));
    if (call->operands.count == 0)
        return list_operators(&all);
    exit_status status = settings_from_flags(call, WITH_TARGET_FLAGS, &all.start.settings);
    if (status != STATUS_OK)
        return status;
    all.start.settings.import.keep_unsupported = true;
    return status_of(stage_target(&all.start) && cover_models(&all));
}

static const flag flags[] = {{.name = "json", .help = "print JSON instead of tables"},
                             {.name = "markdown", .help = "print the tables as Markdown"},
                             {.name = "html",
                              .value = "FILE",
                              .help = "also write a page with the graph, coloured by placement"},
                             {.name = "strict", .help = "fail if a node is on the host"},
                             TARGET_FLAGS,
                             MODEL_FLAGS,
                             {0}};

const command coverage_command = {
    .name = "coverage",
    .operands = "[MODEL.onnx]...",
    .most_operands = INT_MAX,
    .summary = "Show where each node of a model would run, and why",
    .details =
        "Several models give a matrix of operators by model; none gives the supported operators.\n"
        "The exit status is 1 if a node is unsupported.\n\n"
        "  onnx2rtl coverage model.onnx --html coverage.html",
    .flags = flags,
    .run = coverage};
