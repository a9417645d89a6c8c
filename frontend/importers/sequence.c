// Sequences exist only at compile time, as lists of values. PyTorch's exporter writes chunk, unbind
// and as_strided with them.
#include "frontend/attributes.h"
#include "frontend/emit.h"
#include "frontend/importers/bodies.h"
#include "frontend/importers/importers.h"
#include "frontend/limits.h"
#include "frontend/scope.h"

#include <inttypes.h>

static value_list read_sequence(node_import *node) {
    const value_list *list = value_sequence(node->scope->graph, node->inputs[0]);
    if (!list)
        refuse_shapes(node, "its first input must be a sequence");
    return list ? *list : (value_list){0};
}

static int emit_sequence(node_import *node, value_list list) {
    if (list.count > LIMIT_SEQUENCE)
        refuse(node, "its sequence has %d tensors; the limit is %d", list.count, LIMIT_SEQUENCE);
    const int value = emit_constant(node, (rt_tensor){.rank = RT_UNKNOWN});
    value_set_sequence(node->scope->graph, value,
                       arena_copy(node->scope->import->scratch, &list, 1, sizeof list));
    return value;
}

static void set_result(node_import *node, value_list list) {
    node->outputs[0] = emit_sequence(node, list);
}

static void append(const node_import *node, value_list *list, int value) {
    *ARENA_PUSH(node->scope->import->scratch, list->values, list->count) = value;
}

// From 0 to `last`, which is also the default. Negative positions count back from `length`.
static int read_position(node_import *node, int value, int length, int last) {
    rt_tensor tensor = tensor_of(node, value);
    if (value != RT_NO_VALUE && (!tensor.data || rt_elements(&tensor) != 1))
        refuse_shapes(node, "its position must be one number that is known at compile time");
    int64_t given = value == RT_NO_VALUE || node->failure ? last : rt_get_integer(&tensor, 0);
    int64_t position = given < 0 ? given + length : given;
    if (position < 0 || position > last)
        refuse_shapes(node, "position %" PRId64 " is outside its sequence of %d", given, length);
    return node->failure ? 0 : (int)position;
}

void import_identity(node_import *node) {
    node->outputs[0] = node->inputs[0];
}

void import_sequence_construct(node_import *node) {
    set_result(node, (value_list){node->inputs, node->input_count});
}

void import_sequence_length(node_import *node) {
    int length = INTEGERS(node, read_sequence(node).count);
    node->outputs[0] = EMIT(node, RT_OP_SQUEEZE, NULL, length);
}

void import_sequence_at(node_import *node) {
    value_list list = read_sequence(node);
    int position = read_position(node, node->inputs[1], list.count, list.count - 1);
    if (list.values && !node->failure)
        node->outputs[0] = list.values[position];
}

void import_sequence_insert(node_import *node) {
    value_list old = read_sequence(node);
    int position = read_position(node, node->inputs[2], old.count, old.count);
    value_list list = {0};
    for (int i = 0; i <= old.count; i++) {
        if (i == position)
            append(node, &list, node->inputs[1]);
        if (i < old.count)
            append(node, &list, old.values[i]);
    }
    set_result(node, list);
}

void import_sequence_erase(node_import *node) {
    value_list old = read_sequence(node);
    int position = read_position(node, node->inputs[1], old.count, old.count - 1);
    value_list list = {0};
    for (int i = 0; i < old.count; i++)
        if (i != position)
            append(node, &list, old.values[i]);
    set_result(node, list);
}

// An input that is no sequence goes whole to every call of the body.
static void pick_items(node_import *node, int count, int position, int *items) {
    for (int i = 0; i < node->input_count; i++) {
        const value_list *list = value_sequence(node->scope->graph, node->inputs[i]);
        if (list && list->count != count)
            refuse_shapes(node, "its sequences differ in length");
        items[i] = list && !node->failure ? list->values[position] : node->inputs[i];
    }
}

void import_sequence_map(node_import *node) {
    arena *scratch = node->scope->import->scratch;
    const int count = read_sequence(node).count;
    const Onnx__GraphProto *body = graph_attribute(node, "body");
    if (body && (body->n_input != (size_t)node->input_count ||
                 body->n_output != (size_t)node->output_count))
        refuse(node, "its body must have as many inputs and outputs as it has");
    int *items = ARENA_NEW(scratch, int, node->input_count);
    int *results = ARENA_NEW(scratch, int, node->output_count);
    value_list *lists = ARENA_NEW(scratch, value_list, node->output_count);
    for (int position = 0; position < count && !node->failure; position++) {
        pick_items(node, count, position, items);
        if (!node->failure && !inline_body(node, body, position, items, results))
            refuse(node, "its body cannot be read, or is too large to repeat for each tensor");
        for (int i = 0; i < node->output_count && !node->failure; i++) {
            if (value_sequence(node->scope->graph, results[i]))
                refuse(node, "its body gives a sequence");
            append(node, &lists[i], results[i]);
        }
    }
    for (int i = 0; i < node->output_count; i++)
        node->outputs[i] = emit_sequence(node, lists[i]);
}

void import_concat_from_sequence(node_import *node) {
    value_list list = read_sequence(node);
    if (!list.count) {
        refuse_shapes(node, "its sequence is empty");
        return;
    }
    value_list parts = {0};
    for (int i = 0; i < list.count; i++)
        append(node, &parts,
               integer_attribute(node, "new_axis", 0)
                   ? EMIT(node, RT_OP_UNSQUEEZE, NULL, list.values[i],
                          INTEGERS(node, node->attributes.axis))
                   : list.values[i]);
    node->outputs[0] = emit(node, RT_OP_CONCAT, &node->attributes, parts.values, parts.count);
}

// The list of sizes that one size, or none, stands for.
static int equal_sizes(node_import *node, int value) {
    rt_tensor x = tensor_of(node, node->inputs[0]);
    rt_tensor given = tensor_of(node, value);
    int64_t axis = node->attributes.axis + (node->attributes.axis < 0 ? max64(x.rank, 0) : 0);
    int64_t length = axis >= 0 && axis < x.rank ? x.dims[axis] : RT_UNKNOWN;
    int64_t size = value == RT_NO_VALUE ? 1 : given.data ? rt_get_integer(&given, 0) : 0;
    if (length <= 0 || size <= 0 || (length - 1) / size >= LIMIT_SEQUENCE) {
        refuse_shapes(node, "it must make from 1 to %d parts, a number known at compile time",
                      LIMIT_SEQUENCE);
        return RT_NO_VALUE;
    }
    int count = (int)((length - 1) / size + 1);
    int64_t *sizes = ARENA_NEW(node->scope->import->scratch, int64_t, count);
    for (int i = 0; i < count; i++)
        sizes[i] = min64(size, length - i * size);
    return emit_integers(node, sizes, count);
}

void import_split_to_sequence(node_import *node) {
    int given = node->inputs[1];
    int sizes = tensor_of(node, given).rank == 1 ? given : equal_sizes(node, given);
    int64_t count = tensor_of(node, sizes).dims[0];
    if (count < 1 || count > LIMIT_SEQUENCE) {
        refuse_shapes(node, "the number of its sizes must be known, and at most %d",
                      LIMIT_SEQUENCE);
        return;
    }
    value_list parts = {ARENA_NEW(node->scope->import->scratch, int, count), (int)count};
    emit_node(node, (rt_node){.op = RT_OP_SPLIT,
                              .inputs = (int[]){node->inputs[0], sizes},
                              .input_count = 2,
                              .outputs = parts.values,
                              .output_count = parts.count,
                              .attributes = node->attributes});
    bool drops_axis = given == RT_NO_VALUE && !integer_attribute(node, "keepdims", 1);
    for (int i = 0; drops_axis && i < parts.count; i++)
        parts.values[i] =
            EMIT(node, RT_OP_SQUEEZE, NULL, parts.values[i], INTEGERS(node, node->attributes.axis));
    for (int i = 0; i < parts.count; i++)
        value_set_blocker(node->scope->graph, parts.values[i], node->blocker);
    set_result(node, parts);
}
