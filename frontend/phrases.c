#include "frontend/phrases.h"

#include "frontend/limits.h"

#include <inttypes.h>
#include <string.h>

int64_t length_of(const node_import *node, int x, int axis) {
    const rt_tensor tensor = tensor_of(node, x);
    if (tensor.rank == RT_UNKNOWN || axis < -tensor.rank || axis >= tensor.rank)
        return RT_UNKNOWN;
    return tensor.dims[axis < 0 ? axis + tensor.rank : axis];
}

int64_t known_length(node_import *node, int x, int axis, const char *what) {
    const int64_t length = length_of(node, x, axis);
    if (length > 0)
        return length;
    refuse_shapes(node, "%s must be positive, and known at compile time", what);
    return 1;
}

int resolved_axis(node_import *node, int x, int64_t axis) {
    const int rank = known_rank(node, x);
    if (axis >= -rank && axis < rank)
        return (int)(axis < 0 ? axis + rank : axis);
    refuse_shapes(node, "axis %" PRId64 " is out of range for a tensor of rank %d", axis, rank);
    return 0;
}

void expect_float(node_import *node, int x, const char *what) {
    const rt_type type = tensor_of(node, x).type;
    if (!rt_type_is_float(type))
        refuse_shapes(node, "%s must have a floating-point type, not %s", what, rt_type_name(type));
}

void expect_rank(node_import *node, int x, const char *what, int least, int most) {
    const int rank = x == RT_NO_VALUE ? least : known_rank(node, x);
    if (least == most && rank != least)
        refuse_shapes(node, "%s must have rank %d, not %d", what, least, rank);
    else if (rank < least || rank > most)
        refuse_shapes(node, "%s must have a rank from %d to %d, not %d", what, least, most, rank);
}

void expect_shape(node_import *node, int x, const char *what, const int64_t *dims, int rank) {
    const rt_tensor found = tensor_of(node, x);
    rt_tensor wanted = {.rank = rank};
    memcpy(wanted.dims, dims, (size_t)rank * sizeof *dims);
    bool agrees = found.rank == rank || found.rank == RT_UNKNOWN;
    for (int axis = 0; agrees && axis < found.rank; axis++)
        agrees = dims[axis] == found.dims[axis] || dims[axis] == RT_UNKNOWN ||
                 found.dims[axis] == RT_UNKNOWN;
    if (!agrees)
        refuse_shapes(node, "%s must have the shape %s, not %s", what, rt_shape_text(&wanted).text,
                      rt_shape_text(&found).text);
}

void require_inputs(node_import *node, int first, int last) {
    for (int i = first; i <= last; i++)
        if (node->inputs[i] == RT_NO_VALUE)
            refuse(node, "its input number %d is missing, and %s needs it", i + 1, node->row->name);
}

void set_output(node_import *node, int index, int value) {
    if (index < node->output_count)
        node->outputs[index] = value;
}

int emit_zeros(node_import *node, rt_tensor shape) {
    if (!rt_tensor_is_valid(&shape) || !rt_shape_is_known(&shape) ||
        rt_bytes(&shape) > LIMIT_TENSOR_BYTES)
        refuse_shapes(node,
                      "it needs a table of shape %s, which is past the limit of %" PRId64 " bytes",
                      rt_shape_text(&shape).text, LIMIT_TENSOR_BYTES);
    return node->failure ? RT_NO_VALUE
                         : builder_constant(&node->scope->graph->builder, node_name(node), shape);
}

int emit_function(node_import *node, rt_unary function, int x) {
    return EMIT(node, RT_OP_UNARY, ATTRIBUTES(.function = function), x);
}

int emit_with_number(node_import *node, rt_binary function, int x, double number) {
    return emit_binary(node, function, x, emit_scalar_like(node, x, number));
}

int emit_scaled(node_import *node, int x, double factor) {
    return factor == 1 ? x : emit_with_number(node, RT_BINARY_MUL, x, factor);
}

int emit_sum(node_import *node, int a, int b) {
    if (a == RT_NO_VALUE || b == RT_NO_VALUE)
        return a == RT_NO_VALUE ? b : a;
    return emit_binary(node, RT_BINARY_ADD, a, b);
}

int emit_where(node_import *node, int condition, int a, int b) {
    return EMIT(node, RT_OP_WHERE, NULL, condition, a, b);
}

int emit_reduce_axis(node_import *node, rt_reduction function, int x, int64_t axis) {
    return EMIT(node, RT_OP_REDUCE, ATTRIBUTES(.function = function, .keep_dims = true), x,
                INTEGERS(node, axis));
}

int emit_unit_vectors(node_import *node, int x, rt_reduction norm, int64_t axis) {
    const int size = emit_reduce_axis(node, norm, x, axis);
    const int is_zero = emit_with_number(node, RT_BINARY_EQUAL, size, 0);
    return emit_binary(node, RT_BINARY_DIV, x,
                       emit_where(node, is_zero, emit_scalar_like(node, x, 1), size));
}

int emit_widened(node_import *node, int x) {
    return tensor_of(node, x).type == RT_FLOAT16 ? emit_cast(node, x, RT_FLOAT32) : x;
}

int emit_index(node_import *node, int64_t value) {
    return EMIT(node, RT_OP_SQUEEZE, NULL, INTEGERS(node, value));
}

int emit_length(node_import *node, int x, int axis) {
    return emit_element(node, EMIT(node, RT_OP_SHAPE, NULL, x), 0, axis);
}

int emit_positions(node_import *node, int end) {
    return EMIT(node, RT_OP_RANGE, NULL, emit_scalar_like(node, end, 0), end,
                emit_scalar_like(node, end, 1));
}

int emit_new_axis(node_import *node, int x, int axis) {
    return EMIT(node, RT_OP_UNSQUEEZE, NULL, x, INTEGERS(node, axis));
}

int emit_part(node_import *node, int x, int axis, int64_t start, int64_t end) {
    const int64_t length = length_of(node, x, axis);
    if (start == 0 && length != RT_UNKNOWN && end >= length)
        return x;
    return EMIT(node, RT_OP_SLICE, NULL, x, INTEGERS(node, start), INTEGERS(node, end),
                INTEGERS(node, axis));
}

int emit_element(node_import *node, int x, int axis, int64_t index) {
    return EMIT(node, RT_OP_GATHER, ATTRIBUTES(.axis = axis), x, emit_index(node, index));
}

int emit_join(node_import *node, int axis, int a, int b) {
    if (a == RT_NO_VALUE || b == RT_NO_VALUE)
        return a == RT_NO_VALUE ? b : a;
    return EMIT(node, RT_OP_CONCAT, ATTRIBUTES(.axis = axis), a, b);
}

int emit_reversed(node_import *node, int x, int axis) {
    const int back = INTEGERS(node, -1);
    return EMIT(node, RT_OP_SLICE, NULL, x, back, INTEGERS(node, -INT64_MAX), INTEGERS(node, axis),
                back);
}

int emit_permuted(node_import *node, int x, const int64_t *order, int rank) {
    const int64_t *kept = arena_copy(node->scope->import->pool, order, (size_t)rank, sizeof *order);
    return EMIT(node, RT_OP_TRANSPOSE, ATTRIBUTES(.axes = {kept, rank}), x);
}
