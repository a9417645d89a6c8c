#include "frontend/emit.h"

#include "frontend/limits.h"
#include "frontend/mismatch.h"
#include "frontend/scope.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_INPUTS_SHOWN = 8, MOST_MISMATCHES_EXPLAINED = 20 };

static graph_builder *builder_of(const node_import *node) {
    return &node->scope->graph->builder;
}

const char *node_name(const node_import *node) {
    return node->scope->import->model->origins[node->origin].name;
}

void refuse(node_import *node, const char *format, ...) {
    if (node->failure)
        return;
    va_list arguments;
    va_start(arguments, format);
    char *reason = arena_vformat(node->scope->import->pool, format, arguments);
    va_end(arguments);
    // A row's limits are a sentence or nothing, and a message ends without a full stop.
    for (size_t end = strlen(reason); end && strchr(". ", reason[end - 1]); end--)
        reason[end - 1] = '\0';
    node->failure = reason;
}

static const char *describe_inputs(const node_import *node) {
    text out = {.pool = node->scope->import->scratch};
    int count = (int)min64(node->input_count, (int64_t)node->proto->n_input);
    for (int i = 0; i < count && i < MOST_INPUTS_SHOWN; i++) {
        if (node->inputs[i] == RT_NO_VALUE || value_sequence(node->scope->graph, node->inputs[i]))
            continue;
        const rt_value *input = &builder_of(node)->graph->values[node->inputs[i]];
        text_print(&out, "%s'%s' %s %s", out.length ? ", " : ". Its inputs are ", input->name,
                   rt_type_name(input->tensor.type), rt_shape_text(&input->tensor).text);
    }
    if (count > MOST_INPUTS_SHOWN)
        text_print(&out, " and %d more", count - MOST_INPUTS_SHOWN);
    return text_string(&out);
}

void refuse_shapes(node_import *node, const char *format, ...) {
    if (node->failure)
        return;
    va_list arguments;
    va_start(arguments, format);
    const char *reason = arena_vformat(node->scope->import->scratch, format, arguments);
    va_end(arguments);
    refuse(node, "%s%s", reason, describe_inputs(node));
    node->failed_on_shapes = true;
}

rt_tensor tensor_of(const node_import *node, int value) {
    if (value == RT_NO_VALUE)
        return (rt_tensor){.type = RT_FLOAT32, .rank = RT_UNKNOWN};
    return *graph_tensor(builder_of(node)->graph, value);
}

int known_rank(node_import *node, int value) {
    int rank = tensor_of(node, value).rank;
    if (rank != RT_UNKNOWN)
        return rank;
    refuse_shapes(node, "the rank of its input must be known at compile time; if a model's input "
                        "decides it, fix that with --const");
    return 0;
}

static void refuse_node(node_import *node, const rt_node *emitted, const rt_error *error) {
    importer *import = node->scope->import;
    refuse_shapes(node, "%s", error->message);
    if (node->blocker == NO_ORIGIN && import->explained_mismatches++ < MOST_MISMATCHES_EXPLAINED)
        node->failure = arena_format(
            import->pool, "%s%s", node->failure,
            explain_mismatch(import->scratch, import->model, builder_of(node)->graph, emitted));
}

void emit_node(node_import *node, rt_node emitted) {
    emitted.name = node_name(node);
    emitted.origins = &node->origin;
    emitted.origin_count = 1;
    rt_error error = {0};
    if (!node->failure && !builder_add(builder_of(node), &emitted, &error))
        refuse_node(node, &emitted, &error);
    for (int i = 0; i < emitted.output_count && !node->failure; i++) {
        rt_tensor output = tensor_of(node, emitted.outputs[i]);
        if (rt_bytes(&output) > LIMIT_TENSOR_BYTES)
            refuse_shapes(node, "its result, %s %s, is past the limit of %" PRId64 " bytes",
                          rt_type_name(output.type), rt_shape_text(&output).text,
                          LIMIT_TENSOR_BYTES);
    }
    for (int i = 0; i < emitted.output_count && node->failure; i++)
        emitted.outputs[i] = RT_NO_VALUE;
}

int emit(node_import *node, rt_op op, const rt_attributes *attributes, const int *inputs,
         int input_count) {
    while (input_count > 1 && inputs[input_count - 1] == RT_NO_VALUE)
        input_count--;
    int output = RT_NO_VALUE;
    emit_node(node, (rt_node){.op = op,
                              .inputs = (int *)inputs,
                              .input_count = input_count,
                              .outputs = &output,
                              .output_count = 1,
                              .attributes = attributes ? *attributes : (rt_attributes){0}});
    return output;
}

void import_direct(node_import *node) {
    emit_node(node, (rt_node){.op = node->row->op,
                              .inputs = node->inputs,
                              .input_count = node->input_count,
                              .outputs = node->outputs,
                              .output_count = node->output_count,
                              .attributes = node->attributes});
}

int emit_binary(node_import *node, rt_binary function, int a, int b) {
    return EMIT(node, RT_OP_BINARY, ATTRIBUTES(.function = function), a, b);
}

int emit_cast(node_import *node, int x, rt_type type) {
    return EMIT(node, RT_OP_CAST, ATTRIBUTES(.type = type), x);
}

int emit_reshape_like(node_import *node, int x, int model) {
    int shape = EMIT(node, RT_OP_SHAPE, NULL, model);
    return EMIT(node, RT_OP_RESHAPE, ATTRIBUTES(.allow_zero = true), x, shape);
}

int emit_trailing_ones(node_import *node, int x, int count) {
    return count > 0 ? EMIT(node, RT_OP_UNSQUEEZE, NULL, x, emit_axes(node, -count, 0)) : x;
}

int emit_constant(node_import *node, rt_tensor tensor) {
    graph_builder *builder = builder_of(node);
    return graph_add_value(builder->pool, builder->graph, node_name(node), tensor);
}

int emit_integers(node_import *node, const int64_t *values, int count) {
    return builder_integers(builder_of(node), values, count);
}

int emit_scalar_like(node_import *node, int model, double value) {
    return builder_scalar(builder_of(node), tensor_of(node, model).type, value);
}

int emit_axes(node_import *node, int first, int end) {
    int64_t axes[RT_MAX_RANK] = {0};
    int count = (int)clamp64(end - first, 0, RT_MAX_RANK);
    for (int i = 0; i < count; i++)
        axes[i] = first + i;
    return emit_integers(node, axes, count);
}
