#include "frontend/nodes.h"

#include "frontend/attributes.h"
#include "frontend/calls.h"
#include "frontend/emit.h"
#include "frontend/labels.h"
#include "frontend/limits.h"
#include "frontend/location.h"
#include "frontend/operators.h"
#include "frontend/scope.h"

#include <assert.h>
#include <string.h>

enum { PADDED_INPUTS = 18 }; // the most that a row has, short of RT_MANY

static int add_origin(scope *names, const Onnx__NodeProto *proto, int index) {
    arena *pool = names->import->pool;
    ir_model *model = names->import->model;
    const char *name = onnx_node_name(pool, proto, index);
    *ARENA_PUSH(pool, model->origins, model->origin_count) = (model_origin){
        .name = *names->prefix ? arena_format(pool, "%s%s", names->prefix, name) : name,
        .op = or_empty(proto->op_type),
        .location = source_location(pool, proto),
    };
    return model->origin_count - 1;
}

static void read_inputs(node_import *node) {
    const Onnx__NodeProto *proto = node->proto;
    node->input_count = (int)proto->n_input;
    int room = (int)max64(node->input_count, PADDED_INPUTS);
    node->inputs = ARENA_NEW(node->scope->import->scratch, int, room);
    for (int i = 0; i < room; i++) {
        const char *name = i < node->input_count ? proto->input[i] : "";
        const char *problem = NULL;
        const bool may_be_labels = i == 0 && node->row && node->row->takes_labels;
        int value = may_be_labels ? emit_numbers_for_strings(node, name) : RT_NO_VALUE;
        if (*name && value == RT_NO_VALUE && !scope_find(node->scope, name, &value, &problem))
            refuse(node, "its input '%s' %s", name, problem);
        node->inputs[i] = value;
        if (node->blocker == NO_ORIGIN)
            node->blocker = value_blocker(node->scope->graph, value);
    }
}

static void refuse_unknown(node_import *node) {
    const char *domain = node->proto->domain;
    bool is_standard = is_default_domain(domain);
    const char *reason = left_out_reason(or_empty(domain), or_empty(node->proto->op_type));
    if (reason)
        refuse(node, "the operator %s%s%s is not supported: %s", is_standard ? "" : domain,
               is_standard ? "" : ".", or_empty(node->proto->op_type), reason);
    refuse(node,
           "the operator %s%s%s is not supported. Rewrite it with those that `onnx2rtl coverage` "
           "lists, leave it out with --inputs or --outputs, or declare it as a custom operator in "
           "the config file",
           is_standard ? "" : domain, is_standard ? "" : ".", or_empty(node->proto->op_type));
}

static void check_opset(node_import *node) {
    const onnx_operator *row = node->row;
    int until = row->until ? row->until : NEWEST_OPSET;
    if (node->opset < row->since || node->opset > until)
        refuse(node,
               "%s is supported in opsets %d to %d, and the model uses %d. Export it with another "
               "opset, or convert it with onnx.version_converter",
               row->name, row->since, until, node->opset);
}

// Exporters write an absent input as an empty name or as an empty tensor.
static void check_inputs(node_import *node) {
    operator_arity arity = node->row->arity;
    bool is_variadic = arity.most_inputs == RT_MANY;
    for (int i = arity.least_inputs; i < node->input_count && !is_variadic; i++) {
        rt_tensor input = tensor_of(node, node->inputs[i]);
        if (rt_elements(&input) == 0)
            node->inputs[i] = RT_NO_VALUE;
    }
    while (node->input_count > arity.least_inputs && !is_variadic &&
           node->inputs[node->input_count - 1] == RT_NO_VALUE)
        node->input_count--;
    if (node->input_count > arity.most_inputs)
        refuse(node, "it has %d inputs, and %s takes at most %d", node->input_count,
               node->row->name, arity.most_inputs);
    int required =
        is_variadic && arity.least_inputs ? (int)max64(node->input_count, 1) : arity.least_inputs;
    for (int i = 0; i < required; i++)
        if (node->inputs[i] == RT_NO_VALUE)
            refuse(node, "its input number %d is missing, and %s needs it", i + 1, node->row->name);
}

static void check_sequences(node_import *node) {
    for (int i = node->row ? node->row->sequence_inputs : 0; i < node->input_count; i++)
        if (value_sequence(node->scope->graph, node->inputs[i]))
            refuse(node, "its input number %d is a sequence, and must be a tensor", i + 1);
}

// Optional outputs that nothing reads are not computed.
static void check_outputs(node_import *node, const name_map *used) {
    int most = node->row->arity.most_outputs;
    char *const *names = node->proto->output;
    if (most == RT_MANY)
        return;
    while (node->output_count > 1 && !*names[node->output_count - 1])
        node->output_count--;
    if (node->output_count > most)
        refuse(node, "it has %d outputs, and at most %d can be computed. %s", node->output_count,
               most, or_empty(node->row->limits));
    while (node->output_count > 1 && !names_get(used, names[node->output_count - 1], NULL))
        node->output_count--;
}

static void translate(node_import *node, const name_map *used) {
    importer *import = node->scope->import;
    const custom_operator *custom = find_custom(node);
    const char *domain = or_empty(node->proto->domain);
    const bool is_standard = is_default_domain(domain);
    node->row = custom ? NULL : find_operator(domain, or_empty(node->proto->op_type));
    // Outside the default domain, a model's own definition of an operator wins over ours.
    const Onnx__FunctionProto *function =
        custom || (node->row && is_standard)
            ? NULL
            : find_function(import->scratch, import->file, node->proto);
    if (function)
        node->row = NULL;
    if (node->row && is_standard)
        check_opset(node);
    else if (node->row)
        node->opset = NEWEST_OPSET; // the other domains' versions never changed a meaning
    else if (!custom && !function)
        refuse_unknown(node);
    collect_attributes(node);
    read_inputs(node);
    if (!function)
        check_sequences(node);
    if (node->row && !node->failure) {
        apply_rules(node);
        check_inputs(node);
        check_outputs(node, used);
    }
    if (node->failure)
        return;
    if (node->row)
        node->row->import(node);
    else if (custom)
        import_custom(node, custom);
    else
        import_function_call(node, function);
}

// Keeps the graph whole, with the shapes that the file declares, so that later nodes are checked.
static void add_stand_in(node_import *node) {
    importer *import = node->scope->import;
    rt_graph *graph = node->scope->graph->builder.graph;
    if (node->blocker == NO_ORIGIN || !node->failed_on_shapes) {
        import->model->origins[node->origin].unsupported = node->failure;
        node->blocker = node->origin;
        if (node->failed_on_shapes && !import->shape_fault)
            import->shape_fault = 1 + node->origin;
    }
    int *inputs = ARENA_NEW(import->scratch, int, node->input_count);
    int input_count = 0;
    for (int i = 0; i < node->input_count; i++)
        if (node->inputs[i] != RT_NO_VALUE && !value_sequence(node->scope->graph, node->inputs[i]))
            inputs[input_count++] = node->inputs[i];
    node->output_count = (int)node->proto->n_output;
    rt_tensor *declared = ARENA_NEW(import->pool, rt_tensor, node->output_count);
    for (int i = 0; i < node->output_count; i++) {
        declared[i] = scope_declared(node->scope, node->proto->output[i]);
        node->outputs[i] = graph_add_value(import->pool, graph, node_name(node), declared[i]);
    }
    graph_add_node(import->pool, graph,
                   &(rt_node){.op = RT_OP_CUSTOM,
                              .name = node_name(node),
                              .inputs = inputs,
                              .input_count = input_count,
                              .outputs = node->outputs,
                              .output_count = node->output_count,
                              .attributes.symbol = "unsupported",
                              .declared = declared,
                              .origins = &node->origin,
                              .origin_count = 1});
}

static void bind_outputs(node_import *node, int first_new_value, const name_map *given) {
    scope *names = node->scope;
    for (int i = 0; i < node->output_count; i++) {
        const char *name = node->proto->output[i];
        int value = node->outputs[i];
        if (!*name || names_get(given, name, NULL))
            continue;
        names_set(&names->values, name, value);
        if (value >= first_new_value) {
            names->graph->builder.graph->values[value].name = name;
            value_set_blocker(names->graph, value, node->blocker);
        }
    }
}

static const char *remark_on(const node_import *node, int first_new_value) {
    bool all_constant = true;
    bool all_old = true;
    bool all_shaped = true;
    for (int i = 0; i < node->output_count; i++) {
        rt_tensor output = tensor_of(node, node->outputs[i]);
        all_constant = all_constant && output.data;
        all_old = all_old && node->outputs[i] < first_new_value;
        all_shaped = all_shaped && rt_shape_is_known(&output);
    }
    if (all_constant)
        return "computed at compile time";
    if (all_old)
        return "passes its input on unchanged";
    if (node->blocker == NO_ORIGIN || node->blocker == node->origin ||
        (all_shaped && !node->failure))
        return NULL;
    const importer *import = node->scope->import;
    return arena_format(import->pool, "its shapes are unknown after the unsupported node '%s'",
                        import->model->origins[node->blocker].name);
}

static void import_node(scope *names, const Onnx__NodeProto *proto, int origin,
                        const graph_slice *slice, const graph_plan *plan) {
    node_import node = {
        .scope = names,
        .proto = proto,
        .origin = origin,
        .opset = names->opset,
        .outputs = ARENA_NEW(names->import->scratch, int, proto->n_output),
        .output_count = (int)proto->n_output,
        .blocker = NO_ORIGIN,
    };
    int first_new_value = names->graph->builder.graph->value_count;
    translate(&node, &plan->used);
    if (node.failure)
        add_stand_in(&node);
    bind_outputs(&node, first_new_value, slice->given);
    model_origin *record = &names->import->model->origins[origin];
    if (!record->remark)
        record->remark = remark_on(&node, first_new_value);
}

static bool check_limits(importer *import, int node_count) {
    const char *path = import->file->path;
    if (import->depth > LIMIT_NESTING)
        return diag_error(import->log,
                          "'%s' nests graphs and function calls too deeply: the limit is %d levels",
                          path, LIMIT_NESTING);
    import->visited_nodes += node_count;
    if (import->visited_nodes > LIMIT_NODES)
        return diag_error(import->log, "'%s' has too many nodes: the limit is %d", path,
                          LIMIT_NODES);
    return true;
}

// Inputs and initializers are made by no node, but for those that the user has cut the graph at.
static bool check_single_assignment(scope *names, const graph_slice *slice) {
    for (int index = 0; index < slice->node_count; index++) {
        const Onnx__NodeProto *node = slice->nodes[index];
        for (size_t i = 0; i < node->n_output; i++) {
            const char *name = node->output[i];
            bool is_taken = names_get(&names->values, name, NULL) ||
                            names_get(&names->initializers, name, NULL);
            if (*name && is_taken && !names_get(slice->given, name, NULL))
                return diag_error(names->import->log,
                                  "%s: node '%s' makes '%s', which is also an input or an "
                                  "initializer",
                                  names->import->file->path,
                                  onnx_node_name(names->import->scratch, node, index), name);
        }
    }
    return true;
}

static void find_results(scope *names, const graph_slice *slice, int *results) {
    importer *import = names->import;
    for (int i = 0; i < slice->wanted_count && !import->stopped; i++) {
        const char *problem = "is an input that was left out";
        bool is_found =
            scope_find(names, slice->wanted[i], &results[i], &problem) && results[i] != RT_NO_VALUE;
        if (is_found && !import->depth && value_sequence(names->graph, results[i]))
            problem = "is a sequence; a model's outputs must be tensors";
        else if (is_found)
            continue;
        if (!import->stopped)
            diag_report(import->log, DIAG_ERROR, "%s: the output '%s' %s", import->file->path,
                        slice->wanted[i], problem);
        import->stopped = true;
    }
}

bool import_slice(scope *names, const graph_slice *slice, int *results) {
    importer *import = names->import;
    graph_plan plan = {0};
    if (import->stopped || !check_limits(import, slice->node_count) ||
        !check_single_assignment(names, slice) ||
        !plan_graph(import->scratch, import->log, import->file->path, slice, &plan)) {
        import->stopped = true;
        return false;
    }
    import->depth++;
    for (int turn = 0; turn < slice->node_count && !import->stopped; turn++) {
        int index = plan.order[turn];
        int origin = add_origin(names, slice->nodes[index], index);
        if (plan.needed[index])
            import_node(names, slice->nodes[index], origin, slice, &plan);
        else
            import->model->origins[origin].remark = "no output depends on it";
    }
    import->depth--;
    find_results(names, slice, results);
    return !import->stopped;
}

bool import_subgraph(scope *names, int *results) {
    const Onnx__GraphProto *graph = names->proto;
    assert(graph);
    graph_slice slice = {
        .nodes = graph->node,
        .node_count = (int)graph->n_node,
        .wanted = value_names(names->import->scratch, graph->output, graph->n_output),
        .wanted_count = (int)graph->n_output,
        .given = &(name_map){0},
    };
    return import_slice(names, &slice, results);
}
