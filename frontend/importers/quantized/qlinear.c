// The operator form of a quantized model: each node reads integers, scales and zero points, and is
// the float operator between conversions.
#include "frontend/attributes.h"
#include "frontend/importers/importers.h"
#include "frontend/importers/quantized/quantized.h"
#include "frontend/phrases.h"

// Inputs come in threes: integers, scale, zero point.
static int operand(node_import *node, int first, int axis) {
    const int *inputs = node->inputs + first;
    if (inputs[0] == RT_NO_VALUE || inputs[1] == RT_NO_VALUE)
        refuse(node, "its input number %d, or that input's scale, is missing", first + 1);
    return emit_dequantized(node, inputs[0], inputs[1], inputs[2], axis);
}

// Without a zero point, the result has the type of the input `like`.
static void quantize_result(node_import *node, int result, int scale, int like) {
    const rt_tensor scales = tensor_of(node, node->inputs[scale]);
    if (node->inputs[scale] == RT_NO_VALUE || rt_elements(&scales) > 1)
        refuse_shapes(node, "its output must have one scale");
    node->outputs[0] =
        EMIT(node, RT_OP_QUANTIZE, ATTRIBUTES(.type = tensor_of(node, node->inputs[like]).type),
             result, emit_cast(node, node->inputs[scale], RT_FLOAT32), node->inputs[scale + 1]);
}

static int with_channels(node_import *node, int x, bool last) {
    if (!integer_attribute(node, "channels_last", 0))
        return x;
    const int rank = known_rank(node, x);
    int64_t order[RT_MAX_RANK] = {0};
    for (int axis = 1; axis < rank; axis++)
        order[axis] = last ? axis % (rank - 1) + 1 : axis == 1 ? rank - 1 : axis - 1;
    return emit_permuted(node, x, order, rank);
}

static int product_bias(node_import *node, int index) {
    if (node->inputs[index] == RT_NO_VALUE)
        return RT_NO_VALUE;
    return emit_dequantized(node, node->inputs[index],
                            emit_binary(node, RT_BINARY_MUL, node->inputs[1], node->inputs[4]),
                            RT_NO_VALUE, -1);
}

void import_qlinear_conv(node_import *node) {
    check_padding(node);
    const int x = with_channels(node, operand(node, 0, 1), false);
    const int weights = operand(node, 3, node->row->op == RT_OP_CONV_TRANSPOSE);
    const int y = EMIT(node, node->row->op, &node->attributes, x, weights, product_bias(node, 8));
    quantize_result(node, with_channels(node, y, true), 6, 0);
}

void import_qlinear_matmul(node_import *node) {
    const int a = operand(node, 0, tensor_of(node, node->inputs[0]).rank == 1 ? 0 : -2);
    const int b = operand(node, 3, -1);
    quantize_result(node, EMIT(node, RT_OP_MATMUL, NULL, a, b), 6, 0);
}

void import_qgemm(node_import *node) {
    expect_rank(node, node->inputs[0], "its first matrix", 2, 2);
    expect_rank(node, node->inputs[3], "its second matrix", 2, 2);
    const int a = operand(node, 0, 0), b = operand(node, 3, !node->attributes.transpose_b);
    node->outputs[0] =
        emit_scaled(node, EMIT(node, RT_OP_MATMUL, &node->attributes, a, b, product_bias(node, 6)),
                    real_attribute(node, "alpha", 1));
    if (node->inputs[7] != RT_NO_VALUE)
        quantize_result(node, node->outputs[0], 7, 0);
}

void import_qlinear_binary(node_import *node) {
    const int a = operand(node, 0, 0), b = operand(node, 3, 0);
    quantize_result(node, emit_binary(node, (rt_binary)node->row->function, a, b), 6, 0);
}

void import_qlinear_unary(node_import *node) {
    quantize_result(node, EMIT(node, RT_OP_UNARY, &node->attributes, operand(node, 0, 0)), 3, 0);
}

void import_qlinear_pool(node_import *node) {
    check_padding(node);
    const int x = with_channels(node, operand(node, 0, 0), false);
    expect_rank(node, x, "its input", 3, RT_MAX_RANK);
    const int y =
        node->row->op == RT_OP_POOL
            ? EMIT(node, RT_OP_POOL, &node->attributes, x)
            : EMIT(node, RT_OP_REDUCE, ATTRIBUTES(.function = RT_REDUCE_MEAN, .keep_dims = true), x,
                   emit_axes(node, 2, known_rank(node, x)));
    quantize_result(node, with_channels(node, y, true), 3, 0);
}

void import_qlinear_reduce_mean(node_import *node) {
    const rt_integers axes = node->attributes.axes;
    quantize_result(
        node,
        EMIT(node, RT_OP_REDUCE,
             ATTRIBUTES(.function = RT_REDUCE_MEAN, .keep_dims = node->attributes.keep_dims),
             operand(node, 0, 0), emit_integers(node, axes.values, axes.count)),
        3, 0);
}

void import_qlinear_softmax(node_import *node) {
    const int integers = node->inputs[0];
    node->inputs[0] = operand(node, 0, 0);
    node->opset = (int)integer_attribute(node, "opset", 13);
    const int count = node->input_count;
    node->input_count = 1;
    import_softmax(node);
    node->input_count = count;
    node->inputs[0] = integers;
    quantize_result(node, node->outputs[0], 3, 0);
}

void import_qlinear_concat(node_import *node) {
    const int count = (node->input_count - 2) / 3;
    if (node->input_count % 3 != 2)
        refuse(node, "each of its tensors must come with a scale and a zero point");
    int *parts = ARENA_NEW(node->scope->import->scratch, int, count);
    for (int i = 0; i < count; i++)
        parts[i] = operand(node, 2 + 3 * i, 0);
    quantize_result(node, emit(node, RT_OP_CONCAT, &node->attributes, parts, count), 0, 2);
}

void import_qlinear_where(node_import *node) {
    const int a = operand(node, 1, 0), b = operand(node, 4, 0);
    quantize_result(node, emit_where(node, node->inputs[0], a, b), 7, 1);
}
