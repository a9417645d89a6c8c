#include "frontend/calls.h"

#include "frontend/attributes.h"
#include "frontend/emit.h"
#include "frontend/nodes.h"
#include "frontend/scope.h"
#include "frontend/wire.h"

#include <stdlib.h>
#include <string.h>

enum { FUNCTION_DEFAULTS_FIELD = 11 };

// The call's attributes, then the function's defaults, since the first of a name is the one found.
static attribute_list call_arguments(const node_import *node, const Onnx__FunctionProto *function) {
    const importer *import = node->scope->import;
    attribute_list list = {0};
    for (int i = 0; i < node->given.count; i++)
        *ARENA_PUSH(import->scratch, list.items, list.count) = node->given.items[i];
    for (unsigned i = 0; i < function->base.n_unknown_fields; i++) {
        const Onnx__AttributeProto *fallback =
            wire_unknown_message(import->pool, &function->base, i, FUNCTION_DEFAULTS_FIELD,
                                 &onnx__attribute_proto__descriptor);
        if (fallback)
            *ARENA_PUSH(import->scratch, list.items, list.count) =
                (named_attribute){or_empty(fallback->name), fallback};
    }
    return list;
}

void import_function_call(node_import *node, const Onnx__FunctionProto *function) {
    importer *import = node->scope->import;
    if ((size_t)node->input_count > function->n_input ||
        (size_t)node->output_count > function->n_output) {
        refuse(node, "it has %d inputs and %d outputs, and its function only %zu and %zu",
               node->input_count, node->output_count, function->n_input, function->n_output);
        return;
    }
    scope body = scope_enter(import, NULL, node->scope->graph, NULL);
    body.opset = (int)default_opset(function->opset_import, function->n_opset_import, body.opset);
    body.prefix = arena_format(import->scratch, "%s/", node_name(node));
    body.arguments = call_arguments(node, function);
    for (int i = 0; i < (int)function->n_input; i++)
        names_set(&body.values, function->input[i],
                  i < node->input_count ? node->inputs[i] : RT_NO_VALUE);
    graph_slice slice = {
        .nodes = function->node,
        .node_count = (int)function->n_node,
        .wanted = (const char *const *)function->output,
        .wanted_count = node->output_count,
        .given = &(name_map){0},
    };
    if (!import_slice(&body, &slice, node->outputs))
        refuse(node, "its function cannot be read");
    import->model->origins[node->origin].remark = "replaced by the nodes of its function";
}

static bool names_operator(const char *wanted, const Onnx__NodeProto *proto) {
    const char *domain = or_empty(proto->domain);
    size_t length = strlen(domain);
    const char *op = or_empty(proto->op_type);
    return strcmp(wanted, op) == 0 ||
           (strncmp(wanted, domain, length) == 0 && wanted[length] == '.' &&
            strcmp(wanted + length + 1, op) == 0);
}

// A declaration for this very node wins over one for its operator.
const custom_operator *find_custom(const node_import *node) {
    const frontend_options *options = node->scope->import->options;
    const custom_operator *found = NULL;
    for (int i = 0; i < options->custom_count; i++) {
        const custom_operator *custom = &options->custom[i];
        if (names_operator(custom->op, node->proto) &&
            (custom->node ? strcmp(custom->node, node_name(node)) == 0 : !found))
            found = custom;
    }
    return found;
}

static int compare_attributes(const void *a, const void *b) {
    return strcmp(((const named_attribute *)a)->name, ((const named_attribute *)b)->name);
}

static rt_tensor declared_output(node_import *node, rt_tensor output) {
    rt_tensor first = tensor_of(node, node->inputs[0]);
    bool borrows = output.type == RT_NO_TYPE || output.rank == RT_UNKNOWN ||
                   (output.rank > 0 && output.dims[0] == RT_UNKNOWN);
    if (borrows && node->inputs[0] == RT_NO_VALUE)
        refuse(node, "it has no first input, so declare its outputs' types and shapes in full");
    rt_type type = output.type == RT_NO_TYPE ? first.type : output.type;
    if (output.rank == RT_UNKNOWN)
        output = first;
    output.type = type;
    output.data = NULL;
    bool is_sized = output.rank != RT_UNKNOWN;
    for (int axis = 1; axis < output.rank; axis++)
        is_sized = is_sized && output.dims[axis] != RT_UNKNOWN;
    if (!is_sized)
        refuse_shapes(node,
                      "only the first dimension of a custom operator's output may be unknown");
    return output;
}

void import_custom(node_import *node, const custom_operator *custom) {
    const importer *import = node->scope->import;
    if (custom->output_count != node->output_count) {
        refuse(node, "it has %d outputs, and its custom operator is declared with %d",
               node->output_count, custom->output_count);
        return;
    }
    rt_node call = {
        .op = RT_OP_CUSTOM,
        .inputs = ARENA_NEW(import->scratch, int, node->input_count + node->given.count),
        .outputs = node->outputs,
        .output_count = node->output_count,
        .attributes = {.symbol = custom->function, .index = custom - import->options->custom},
        .declared = ARENA_NEW(import->pool, rt_tensor, node->output_count),
    };
    for (int i = 0; i < node->input_count; i++)
        call.inputs[call.input_count++] = node->inputs[i];
    if (node->given.count)
        qsort(node->given.items, (size_t)node->given.count, sizeof *node->given.items,
              compare_attributes);
    for (int i = 0; i < node->given.count; i++)
        call.inputs[call.input_count++] = attribute_constant(node, node->given.items[i].value);
    for (int i = 0; i < node->output_count; i++)
        call.declared[i] = declared_output(node, custom->outputs[i]);
    emit_node(node, call);
}
