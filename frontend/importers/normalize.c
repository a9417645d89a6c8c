#include "frontend/attributes.h"
#include "frontend/emit.h"
#include "frontend/importers/importers.h"
#include "frontend/phrases.h"

#include <inttypes.h>

// Narrows `*axis` to the one axis from there on that is longer than 1; false if there are several.
static bool find_only_long_axis(const rt_tensor *x, int64_t *axis) {
    if (*axis == -1)
        return true;
    if (x->rank == RT_UNKNOWN)
        return false;
    if (*axis < -x->rank || *axis >= x->rank)
        return true; // for the shape rule to refuse
    int count = 0;
    int64_t found = *axis;
    for (int at = (int)(*axis + x->rank) % x->rank; at < x->rank; at++) {
        if (x->dims[at] != 1) {
            found = at;
            count++;
        }
    }
    if (count <= 1)
        *axis = found;
    return count <= 1;
}

// Before opset 13 it spans every axis from `axis` on.
void import_softmax(node_import *node) {
    int x = node->inputs[0];
    rt_tensor tensor = tensor_of(node, x);
    if (node->opset >= 13 || find_only_long_axis(&tensor, &node->attributes.axis)) {
        import_direct(node);
        return;
    }
    int rows = EMIT(node, RT_OP_FLATTEN, ATTRIBUTES(.axis = node->attributes.axis), x);
    node->attributes.axis = 1;
    node->outputs[0] =
        emit_reshape_like(node, EMIT(node, RT_OP_SOFTMAX, &node->attributes, rows), x);
}

// A list with one entry for each of `count` channels, shaped to broadcast over `spatial` axes.
static int channel_operand(node_import *node, int index, int64_t count, int spatial) {
    rt_tensor list = tensor_of(node, node->inputs[index]);
    if (rt_shape_is_known(&list) && count != RT_UNKNOWN &&
        (list.rank != 1 || list.dims[0] != count))
        refuse_shapes(node, "its scale and bias must each be a list of %" PRId64, count);
    return emit_trailing_ones(node, node->inputs[index], spatial);
}

void import_instance_norm(node_import *node) {
    int rank = known_rank(node, node->inputs[0]);
    if (rank < 3)
        refuse_shapes(node, "its input needs a batch axis, a channel axis and a spatial axis");
    for (int i = 1; i <= 2; i++)
        node->inputs[i] =
            channel_operand(node, i, tensor_of(node, node->inputs[0]).dims[1], rank - 2);
    node->attributes.axis = 2;
    import_direct(node);
}

// Scale and bias are for each group in opset 18, and for each channel from 21.
void import_group_norm(node_import *node) {
    int x = node->inputs[0];
    int spatial = known_rank(node, x) - 2;
    int64_t channels = tensor_of(node, x).dims[1];
    int64_t groups = integer_attribute(node, "num_groups", 1);
    if (spatial < 0 || (channels != RT_UNKNOWN && channels % groups))
        refuse_shapes(node, "its channels do not divide into %" PRId64 " groups", groups);
    bool by_group = node->opset < 21;
    int scale = channel_operand(node, 1, by_group ? groups : channels, by_group ? 1 : spatial);
    int bias = channel_operand(node, 2, by_group ? groups : channels, by_group ? 1 : spatial);
    int y = EMIT(node, RT_OP_RESHAPE, NULL, x, INTEGERS(node, 0, groups, -1));
    node->attributes.axis = 2;
    y = by_group ? EMIT(node, RT_OP_NORMALIZE, &node->attributes, y, scale, bias)
                 : EMIT(node, RT_OP_NORMALIZE, &node->attributes, y);
    y = emit_reshape_like(node, y, x);
    if (!by_group)
        y = emit_binary(node, RT_BINARY_ADD, emit_binary(node, RT_BINARY_MUL, y, scale), bias);
    node->outputs[0] = y;
}

void import_rms_norm(node_import *node) {
    node->attributes.uncentered = true;
    import_direct(node);
}

static int reduced(node_import *node, rt_reduction function, int x, int axes) {
    return EMIT(node, RT_OP_REDUCE, ATTRIBUTES(.function = function, .keep_dims = true), x, axes);
}

void import_lp_norm(node_import *node) {
    node->outputs[0] =
        emit_unit_vectors(node, node->inputs[0], norm_attribute(node), node->attributes.axis);
}

void import_mean_variance_norm(node_import *node) {
    rt_type type = tensor_of(node, node->inputs[0]).type;
    int x = emit_cast(node, node->inputs[0], type == RT_FLOAT16 ? RT_FLOAT32 : type);
    const Onnx__AttributeProto *given = find_attribute(&node->given, "axes");
    int axes = given ? attribute_constant(node, given) : INTEGERS(node, 0, 2, 3);
    int centered = emit_binary(node, RT_BINARY_SUB, x, reduced(node, RT_REDUCE_MEAN, x, axes));
    int squares = emit_binary(node, RT_BINARY_MUL, centered, centered);
    int variance = reduced(node, RT_REDUCE_MEAN, squares, axes);
    int deviation = EMIT(node, RT_OP_UNARY, ATTRIBUTES(.function = RT_UNARY_SQRT), variance);
    int epsilon = emit_scalar_like(node, x, real_attribute(node, "epsilon", 1e-9));
    int divisor = emit_binary(node, RT_BINARY_ADD, deviation, epsilon);
    node->outputs[0] = emit_cast(node, emit_binary(node, RT_BINARY_DIV, centered, divisor), type);
}
