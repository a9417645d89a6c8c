// Names and checksums can change with the exporter or with the importer, so they never refuse a
// model alone. What settles it is the package's known sample, for which the right model must give
// about the answers that it gave when it was compiled.
#include "compiler/verbs/eval/match.h"

#include "quant/accuracy/analysis.h"
#include "report/format/json.h"
#include "report/format/table.h"
#include "runtime/driver/known_answer.h"

// One sample may fall this far below the figure for all of calibration.
#define SAMPLE_MARGIN_DB 20.0
// Unrelated answers give 0 dB at most, and above the upper limit no difference matters.
#define EXPECTED_DB ((interval){3, 60})

typedef struct {
    arena *pool;
    diag *log;
    const match_request *request;
    const json_t *report; // NULL if the package has lost its report.json
} matcher;

static bool refuse(const matcher *match, const char *difference) {
    return diag_error(match->log,
                      "package '%s' was not compiled from '%s': %s; name the right model, or "
                      "compile it again",
                      match->request->contents->folder, match->request->model->path, difference);
}

// Sizes that are known on one side only are no difference, since inference may have improved.
static bool can_be_alike(const rt_tensor *a, const rt_tensor *b) {
    if (a->rank == RT_UNKNOWN || b->rank == RT_UNKNOWN)
        return a->type == b->type;
    bool alike = a->type == b->type && a->rank == b->rank;
    for (int axis = 0; alike && axis < a->rank; axis++)
        alike = a->dims[axis] == b->dims[axis] || a->dims[axis] == RT_UNKNOWN ||
                b->dims[axis] == RT_UNKNOWN;
    return alike;
}

static bool check_ports(const matcher *match, bool outputs) {
    const ir_model *model = match->request->model;
    const rt_graph *ours = match->request->contents->graph, *theirs = model->graph;
    const char *noun = outputs ? "output" : "input";
    int wanted = outputs ? ours->output_count : ours->input_count;
    int count = outputs ? theirs->output_count : theirs->input_count;
    if (count != wanted)
        return refuse(match, arena_format(match->pool, "the model has %d %s%s, and the package %d",
                                          count, noun, count == 1 ? "" : "s", wanted));
    for (int i = 0; i < count; i++) {
        const rt_value *given = &theirs->values[(outputs ? theirs->outputs : theirs->inputs)[i]];
        const rt_tensor *stored = graph_tensor(ours, (outputs ? ours->outputs : ours->inputs)[i]);
        if (!can_be_alike(&given->tensor, stored))
            return refuse(
                match,
                arena_format(match->pool, "%s '%s' is %s %s in the model, and %s %s in the package",
                             noun, outputs ? model->output_names[i] : given->name,
                             rt_type_name(given->tensor.type), rt_shape_text(&given->tensor).text,
                             rt_type_name(stored->type), rt_shape_text(stored).text));
    }
    return true;
}

static const char *node_label(arena *pool, const json_t *name, const json_t *op) {
    return arena_format(pool, "'%s' (%s)", json_is_string(name) ? json_string_value(name) : "",
                        json_is_string(op) ? json_string_value(op) : "");
}

// The first node that only one of the model and the report has, or NULL.
static const char *structure_difference(const matcher *match) {
    arena *pool = match->pool;
    const ir_model *model = match->request->model;
    const json_t *nodes = json_object_get(match->report, "nodes");
    if (!json_is_array(nodes))
        return NULL;
    json_t *given = json_object();
    for (const model_origin *origin = model->origins; origin < model->origins + model->origin_count;
         origin++) {
        json_t *name = json_name(pool, origin->name), *op = json_name(pool, origin->op);
        json_object_set_new(given, node_label(pool, name, op), json_false());
        json_decref(name);
        json_decref(op);
    }
    const char *difference = NULL;
    for (size_t i = 0; i < json_array_size(nodes) && !difference; i++) {
        const json_t *node = json_array_get(nodes, i);
        const char *label =
            node_label(pool, json_object_get(node, "name"), json_object_get(node, "op"));
        if (json_object_get(given, label))
            json_object_set_new(given, label, json_true());
        else
            difference = arena_format(pool, "the model has no node %s", label);
    }
    for (void *at = json_object_iter(given); at && !difference;
         at = json_object_iter_next(given, at))
        if (json_is_false(json_object_iter_value(at)))
            difference = arena_format(pool, "the package has no node %s", json_object_iter_key(at));
    json_decref(given);
    return difference;
}

// Tells apart models whose nodes have the same names and other sizes.
static const char *work_difference(const matcher *match) {
    const ir_model *model = match->request->model;
    const json_t *recorded = json_object_get(match->report, "macs_at_one_row");
    recorded = recorded ? recorded : json_object_get(match->report, "macs");
    int64_t macs = 0;
    for (int i = 0; i < model->origin_count; i++)
        macs += model->origins[i].macs;
    if (!json_is_integer(recorded) || json_integer_value(recorded) == macs)
        return NULL;
    return arena_format(match->pool, "the model has %s, and the package %s",
                        counted(match->pool, macs, "MAC"),
                        count_text(match->pool, json_integer_value(recorded)));
}

static const rt_tensor *read_known_sample(void *inputs, int64_t index) {
    (void)index;
    return inputs;
}

static const char *label_known_sample(void *inputs, arena *pool, int64_t index) {
    (void)inputs, (void)pool, (void)index;
    return "the package's known sample";
}

// False if the package has lost its known answer, which only the self-test needs otherwise.
static bool measure_known_sample(const matcher *match, double *reached_db) {
    const match_request *request = match->request;
    const package *contents = request->contents;
    const rt_graph *graph = contents->graph;
    const char *path =
        arena_format(match->pool, "%s/driver/%s.test", contents->folder, contents->name);
    diag quiet = {0};
    file_bytes file = {0};
    rt_known_answer answer;
    bool ok = file_map(&quiet, path, &file) &&
              rt_answer_open(&answer, &contents->image, file.bytes, file.length) == O2R_OK;
    rt_tensor *inputs = ARENA_NEW(match->pool, rt_tensor, graph->input_count);
    for (int i = 0; ok && i < graph->input_count; i++) {
        inputs[i] = rt_answer_next_tensor(&answer.inputs);
        ok = !answer.inputs.failed;
    }
    sample_source sample = {1, read_known_sample, label_known_sample, inputs};
    analysis_request analysis = {.net = *request->net,
                                 .model = request->model->graph,
                                 .lacks_real_numbers = true,
                                 .samples = &sample};
    error_analysis errors;
    ok = ok && analyse_errors(match->pool, &quiet, &analysis, &errors) && errors.has_headline;
    if (ok)
        *reached_db = errors.headline_db;
    file_unmap(&file);
    return ok;
}

// How the model's answers fall short of the package's record, or NULL.
static const char *answer_difference(const matcher *match) {
    const json_t *recorded = json_object_get(match->report, "sqnr_db");
    double recorded_db = json_number_value(recorded), reached_db = 0;
    // A package that was nearly all noise has no answers to know its model by.
    if (json_is_number(recorded) && recorded_db < 3 * EXPECTED_DB.low)
        return NULL;
    if (!measure_known_sample(match, &reached_db) ||
        reached_db >= interval_clamp(EXPECTED_DB, recorded_db - SAMPLE_MARGIN_DB))
        return NULL;
    return arena_format(match->pool, "the package's known sample gives %.1f dB%s", reached_db,
                        json_is_number(recorded)
                            ? arena_format(match->pool, ", and calibration gave %.1f", recorded_db)
                            : "");
}

// Without a record of the model's constants, those that the host graph holds are all that is known.
static const char *weight_difference(const matcher *match) {
    const match_request *request = match->request;
    fingerprint known =
        request->known ? *request->known : fingerprint_of(match->pool, request->contents->graph);
    const char *name = fingerprint_find_change(&known, request->model->graph);
    return name ? arena_format(match->pool, "'%s' has changed", name) : NULL;
}

static bool judge(const matcher *match, bool *differs) {
    const char *model = match->request->model->path, *folder = match->request->contents->folder;
    const char *structure = structure_difference(match);
    const char *weights = weight_difference(match);
    const char *answers = answer_difference(match);
    if (answers && !structure)
        structure = work_difference(match);
    if (answers && structure)
        return refuse(match, structure);
    *differs = weights || answers;
    if (weights)
        diag_warning(match->log,
                     "'%s' has other weights than package '%s' was compiled from (%s), and the "
                     "difference will count as error; if it was retrained, compile it again",
                     model, folder, weights);
    else if (answers)
        diag_warning(match->log,
                     "'%s' has other weights or attributes than package '%s' was compiled from, it "
                     "seems (%s), and the difference will count as error; if it was retrained, "
                     "compile it again",
                     model, folder, answers);
    else if (structure)
        diag_warning(match->log,
                     "'%s' is not quite the model that package '%s' was compiled from (%s), and "
                     "any difference will count as error",
                     model, folder, structure);
    return true;
}

bool match_model(arena *pool, diag *log, const match_request *request, bool *differs) {
    json_t *report =
        json_load_file(path_join(pool, request->contents->folder, "report.json"), 0, NULL);
    matcher match = {.pool = pool, .log = log, .request = request, .report = report};
    bool ok = check_ports(&match, false) && check_ports(&match, true) && judge(&match, differs);
    json_decref(report);
    return ok;
}
