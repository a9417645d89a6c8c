// One import from start to end: choose the inputs and outputs, import what lies between, report.
#include "frontend/frontend.h"

#include "base/spelling.h"
#include "frontend/import.h"
#include "frontend/inputs.h"
#include "frontend/nodes.h"
#include "frontend/scope.h"
#include "frontend/state.h"
#include "ir/graph/verify.h"

#include <assert.h>
#include <string.h>

typedef struct {
    arena *pool, *scratch;
    diag *log;
    const onnx_file *file;
    const frontend_options *options;
} request;

static const frontend_options no_options = {0};

static graph_slice top_slice(const request *job, const name_map *cuts) {
    const Onnx__GraphProto *graph = job->file->model->graph;
    const frontend_options *options = job->options;
    bool is_cut = options->output_count > 0;
    return (graph_slice){
        .nodes = graph->node,
        .node_count = (int)graph->n_node,
        .wanted =
            is_cut ? options->outputs : value_names(job->pool, graph->output, graph->n_output),
        .wanted_count = is_cut ? options->output_count : (int)graph->n_output,
        .given = cuts,
    };
}

static name_map cut_names(const request *job) {
    name_map cuts = {.pool = job->scratch};
    for (int i = 0; i < job->options->input_count; i++)
        names_set(&cuts, job->options->inputs[i], i);
    return cuts;
}

// Gives the model with every failed node recorded in it, or NULL after a fault in the file.
static ir_model *import_between(const request *job, const input_list *inputs,
                                const graph_slice *slice) {
    ir_model *model = ARENA_NEW(job->pool, ir_model, 1);
    importer import = {.pool = job->pool,
                       .scratch = job->scratch,
                       .log = job->log,
                       .file = job->file,
                       .options = job->options,
                       .model = model,
                       .symbols = inputs->resized ? NULL : &inputs->symbols};
    scope names = scope_enter(&import, NULL, graph_state_new(&import), job->file->model->graph);
    rt_graph *graph = names.graph->builder.graph;
    for (int i = 0; i < inputs->count; i++)
        scope_add_input(&names, inputs->items[i].name, inputs->items[i].tensor);
    model->path = job->file->path;
    model->graph = graph;
    model->output_names = ARENA_NEW(job->pool, const char *, slice->wanted_count);
    for (int i = 0; i < slice->wanted_count; i++) {
        model->output_names[i] = arena_format(job->pool, "%s", slice->wanted[i]);
        (void)ARENA_PUSH(job->pool, graph->outputs, graph->output_count);
    }
    return import_slice(&names, slice, graph->outputs) ? model : NULL;
}

static bool check_tensor_names(const request *job, const input_list *declared, const char *flag,
                               const char *const *names, int count) {
    const Onnx__GraphProto *graph = job->file->model->graph;
    const char **known = NULL;
    int known_count = 0;
    for (int i = 0; count && i < declared->count; i++)
        *ARENA_PUSH(job->scratch, known, known_count) = declared->items[i].name;
    for (size_t i = 0; count && i < graph->n_node; i++)
        for (size_t output = 0; output < graph->node[i]->n_output; output++)
            if (*graph->node[i]->output[output])
                *ARENA_PUSH(job->scratch, known, known_count) = graph->node[i]->output[output];
    for (int i = 0; i < count; i++) {
        int at = 0;
        while (at < known_count && strcmp(known[at], names[i]) != 0)
            at++;
        if (at < known_count)
            continue;
        for (size_t node = 0; node < graph->n_node; node++)
            if (graph->node[node]->n_output && !strcmp(or_empty(graph->node[node]->name), names[i]))
                return diag_error(job->log, "%s: '%s' is a node; name its output tensor, '%s'",
                                  flag, names[i], graph->node[node]->output[0]);
        return diag_error(job->log, "%s: the model has no tensor '%s'; %s", flag, names[i],
                          spelling_advice(job->scratch, names[i], known, known_count));
    }
    return true;
}

// Keeps the options that name one of `inputs`.
static int options_for(const request *job, const input_list *inputs, const named_tensor **list,
                       int count) {
    named_tensor *kept = ARENA_NEW(job->scratch, named_tensor, count);
    int kept_count = 0;
    for (int i = 0; i < count; i++)
        if ((*list)[i].name && find_input(inputs, (*list)[i].name))
            kept[kept_count++] = (*list)[i];
    *list = kept;
    return kept_count;
}

// The types and shapes of the tensors that --inputs names come from the graph that leads to them.
static bool infer_cut_inputs(const request *job, const input_list *declared, input_list *cuts) {
    request trial = *job;
    trial.pool = job->scratch;
    input_list sources = {.symbols.pool = job->scratch};
    for (int i = 0; i < declared->count; i++)
        if (declared->items[i].tensor.type != RT_NO_TYPE)
            *ARENA_PUSH(job->scratch, sources.items, sources.count) = declared->items[i];
    frontend_options own = *job->options;
    own.shape_count = options_for(job, &sources, &own.shapes, own.shape_count);
    own.constant_count = options_for(job, &sources, &own.constants, own.constant_count);
    if (!apply_input_options(job->scratch, job->log, &own, declared, &sources))
        return false;
    default_first_dimensions(&(diag){0}, &sources);

    name_map no_cuts = {0};
    graph_slice slice = top_slice(&trial, &no_cuts);
    slice.wanted = job->options->inputs;
    slice.wanted_count = job->options->input_count;
    const ir_model *model = import_between(&trial, &sources, &slice);
    *cuts = (input_list){.symbols.pool = job->pool, .resized = sources.resized};
    for (int i = 0; model && i < slice.wanted_count; i++) {
        frontend_input *cut = ARENA_PUSH(job->pool, cuts->items, cuts->count);
        const frontend_input *original = find_input(declared, slice.wanted[i]);
        cut->name = arena_format(job->pool, "%s", slice.wanted[i]);
        cut->tensor = *graph_tensor(model->graph, model->graph->outputs[i]);
        cut->tensor.data = NULL;
        if (original)
            *cut = *original;
    }
    return model != NULL;
}

// With --inputs or --outputs, the model's own inputs remain only where they are still needed.
static bool select_inputs(const request *job, const input_list *declared, input_list *inputs) {
    const frontend_options *options = job->options;
    name_map cuts = cut_names(job);
    graph_slice slice = top_slice(job, &cuts);
    graph_plan plan = {0};
    *inputs = (input_list){.symbols.pool = job->pool};
    if (!plan_graph(job->scratch, job->log, job->file->path, &slice, &plan) ||
        (options->input_count && !infer_cut_inputs(job, declared, inputs)))
        return false;
    for (int i = 0; i < declared->count; i++) {
        const char *name = declared->items[i].name;
        if (names_get(&plan.used, name, NULL) && !names_get(&cuts, name, NULL))
            *ARENA_PUSH(job->pool, inputs->items, inputs->count) = declared->items[i];
    }
    for (int i = 0; i < options->input_count; i++)
        if (!names_get(&plan.used, options->inputs[i], NULL))
            return diag_error(job->log, "--inputs: no output depends on '%s'", options->inputs[i]);
    return true;
}

static bool check_input_types(const request *job, const input_list *inputs) {
    const Onnx__GraphProto *graph = job->file->model->graph;
    name_map seen = {.pool = job->scratch};
    for (int i = 0; i < inputs->count; i++) {
        if (names_get(&seen, inputs->items[i].name, NULL))
            return diag_error(job->log, "%s: two inputs are named '%s'", job->file->path,
                              inputs->items[i].name);
        names_set(&seen, inputs->items[i].name, i);
    }
    bool ok = true;
    for (size_t i = 0; i < graph->n_input; i++) {
        frontend_input input;
        const char *problem = read_declaration(job->scratch, graph->input[i], &input);
        if (problem && names_get(&seen, input.name, NULL))
            ok = diag_error(job->log, "%s: input '%s' %s", job->file->path, input.name, problem);
    }
    return ok;
}

static bool choose_inputs(const request *job, input_list *inputs) {
    const frontend_options *options = job->options;
    input_list declared = declared_inputs(job->pool, job->file, options);
    *inputs = declared;
    if (!options->output_count && !job->file->model->graph->n_output)
        return diag_error(job->log, "%s: the graph has no outputs; name some with --outputs",
                          job->file->path);
    if (!check_tensor_names(job, &declared, "--inputs", options->inputs, options->input_count) ||
        !check_tensor_names(job, &declared, "--outputs", options->outputs, options->output_count) ||
        ((options->input_count || options->output_count) && !select_inputs(job, &declared, inputs)))
        return false;
    if (!check_input_types(job, inputs) ||
        !apply_input_options(job->pool, job->log, options, &declared, inputs))
        return false;
    for (int i = options->input_count; options->input_count && i < inputs->count; i++)
        if (!inputs->items[i].tensor.data && !is_state_input(options, inputs->items[i].name))
            return diag_error(job->log,
                              "the outputs also depend on the model's input '%s'. Add it to "
                              "--inputs, or fix it with --const",
                              inputs->items[i].name);
    return check_state_inputs(job->scratch, job->log, options, inputs);
}

bool frontend_inputs(arena *pool, diag *log, const onnx_file *file, const frontend_options *options,
                     frontend_input **inputs, int *count) {
    arena scratch = {0};
    request job = {pool, &scratch, log, file, options ? options : &no_options};
    input_list list = {0};
    bool ok = choose_inputs(&job, &list);
    *inputs = ARENA_NEW(pool, frontend_input, list.count);
    *count = 0;
    for (int i = 0; ok && i < list.count; i++)
        if (!list.items[i].tensor.data && !is_state_input(job.options, list.items[i].name))
            (*inputs)[(*count)++] = list.items[i];
    arena_release(&scratch);
    return ok;
}

static void credit_origins(ir_model *model, const rt_graph *graph, bool *has_work) {
    for (int number = 0; number < graph->node_count; number++) {
        const rt_node *node = &graph->nodes[number];
        has_work[node->origins[0]] = true;
        model->origins[node->origins[0]].macs += graph_node_macs(graph, node);
        for (int i = 0; i < COUNT_OF(node->bodies); i++)
            if (node->bodies[i])
                credit_origins(model, node->bodies[i], has_work);
    }
}

static void finish_model(const request *job, ir_model *model) {
    graph_remove_dead_code(model->graph);
    bool *has_work = ARENA_NEW(job->scratch, bool, model->origin_count);
    credit_origins(model, model->graph, has_work);
    for (int i = 0; i < model->origin_count; i++) {
        model_origin *origin = &model->origins[i];
        model->unsupported_count += origin->unsupported != NULL;
        if (!has_work[i] && !origin->remark)
            origin->remark = "nothing of it is left to do at run time";
    }
}

// Nodes that fail for one reason share one message.
static void report_unsupported(const request *job, const ir_model *model) {
    name_map reasons = {.pool = job->scratch};
    text *messages = ARENA_NEW(job->scratch, text, model->unsupported_count);
    const char **first_nodes = ARENA_NEW(job->scratch, const char *, model->unsupported_count);
    int count = 0;
    for (int i = 0; i < model->origin_count; i++) {
        const char *reason = model->origins[i].unsupported;
        if (!reason)
            continue;
        const char *node = model_describe_origin(job->scratch, model, i);
        int message = 0;
        if (names_get(&reasons, reason, &message)) {
            text_print(&messages[message], "\n  likewise %s", node);
            continue;
        }
        names_set(&reasons, reason, count);
        first_nodes[count] = model->origins[i].name;
        messages[count].pool = job->scratch;
        text_print(&messages[count++], "%s: %s: %s", model->path, node, reason);
    }
    for (int i = 0; i < count; i++)
        diag_report(diag_about(job->log, first_nodes[i]), DIAG_ERROR, "%s",
                    text_string(&messages[i]));
}

static ir_model *import_model(const request *job) {
    input_list inputs = {0};
    if (!choose_inputs(job, &inputs))
        return NULL;
    default_first_dimensions(job->log, &inputs);
    // Without sizes the import still goes on, so that one run shows every problem.
    bool is_sized = check_shapes_known(job->scratch, job->log, job->file->path, &inputs);
    name_map cuts = cut_names(job);
    graph_slice slice = top_slice(job, &cuts);
    ir_model *model = import_between(job, &inputs, &slice);
    if (!model)
        return NULL;
    finish_model(job, model);
    if (!is_sized || (model->unsupported_count && !job->options->keep_unsupported)) {
        report_unsupported(job, model);
        if (inputs.resized && model->unsupported_count)
            diag_note(job->log, "--shape differs from the sizes that the model was exported with; "
                                "a model with fixed sizes inside must be exported again");
        return NULL;
    }
    if (!connect_states(job->pool, job->log, job->options, model))
        return NULL;
    rt_error error = {0};
    bool is_sound = graph_verify(model->graph, &error);
    if (!is_sound)
        diag_report(job->log, DIAG_ERROR, "internal: the imported graph is unsound: %s",
                    error.message);
    assert(is_sound);
    return model;
}

ir_model *frontend_import(arena *pool, diag *log, const onnx_file *file,
                          const frontend_options *options) {
    arena scratch = {0};
    ir_model *model =
        import_model(&(request){pool, &scratch, log, file, options ? options : &no_options});
    arena_release(&scratch);
    return model;
}

ir_model *frontend_load(arena *pool, diag *log, const char *path, const frontend_options *options) {
    const onnx_file *file = frontend_open(pool, log, path);
    return file ? frontend_import(pool, log, file, options) : NULL;
}
