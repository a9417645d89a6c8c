// Convolutions, matrix products and pools, and their quantized forms.
#include "frontend/attributes.h"
#include "frontend/emit.h"
#include "frontend/importers/importers.h"
#include "frontend/phrases.h"

#include <inttypes.h>
#include <math.h>

// The first element that is NaN, or that is infinite unless that is allowed; else -1.
static int64_t first_unusable(const rt_tensor *tensor, bool may_be_infinite) {
    int64_t count = tensor->data && rt_type_is_float(tensor->type) ? rt_elements(tensor) : 0;
    const float *singles = tensor->type == RT_FLOAT32 ? tensor->data : NULL;
    for (int64_t i = 0; i < count; i++) {
        double value = singles ? singles[i] : rt_get_real(tensor, i);
        if (!isfinite(value) && (isnan(value) || !may_be_infinite))
            return i;
    }
    return -1;
}

// An infinite addend is how attention masks are written, so a matrix product may have one.
static void check_weights(node_import *node) {
    for (int i = 0; i < node->input_count; i++) {
        rt_tensor tensor = tensor_of(node, node->inputs[i]);
        int64_t at = first_unusable(&tensor, i == 2 && node->row->op == RT_OP_MATMUL);
        if (at >= 0)
            refuse(node,
                   "element %" PRId64 " of its weight '%s' is %s. Training may have diverged; "
                   "export from a sound checkpoint",
                   at, node->proto->input[i], isnan(rt_get_real(&tensor, at)) ? "NaN" : "infinite");
    }
}

void check_padding(node_import *node) {
    rt_attributes *window = &node->attributes;
    if (window->auto_pad == RT_AUTO_PAD_NONE)
        return;
    for (int i = 0; i < window->pads.count; i++)
        if (window->pads.values[i])
            refuse(node, "it has both auto_pad and pads, which ONNX forbids. Remove one");
    window->pads = (rt_integers){0};
}

// PyTorch 2.9's exporter, when it folds batch normalization, can give two convolutions of one input
// the same bias.
static void check_bias(node_import *node) {
    rt_tensor weights = tensor_of(node, node->inputs[1]);
    rt_tensor bias = tensor_of(node, node->inputs[2]);
    if (node->row->op == RT_OP_CONV && is_from_pytorch(node->scope->import->file) && weights.data &&
        bias.data && weights.rank > 0 && bias.rank == 1 && bias.dims[0] != weights.dims[0])
        refuse_shapes(node,
                      "it has %" PRId64 " filters and a bias of %" PRId64 ", so the exporter has "
                      "given it another layer's bias. Export with dynamo=False or optimize=False",
                      weights.dims[0], bias.dims[0]);
}

void import_weighted(node_import *node) {
    check_bias(node);
    check_weights(node);
    check_padding(node);
    import_direct(node);
}

static int scaled(node_import *node, int x, double factor) {
    if (factor == 1)
        return x;
    if (!rt_type_is_float(tensor_of(node, x).type) && factor != floor(factor))
        refuse(node, "on integers, alpha and beta must be whole numbers");
    return emit_binary(node, RT_BINARY_MUL, x, emit_scalar_like(node, x, factor));
}

void import_gemm(node_import *node) {
    int a = node->inputs[0];
    int b = node->inputs[1];
    int a_rank = tensor_of(node, a).rank;
    int b_rank = tensor_of(node, b).rank;
    if ((b_rank != 2 && b_rank != RT_UNKNOWN) ||
        (a_rank != 2 && a_rank != RT_UNKNOWN && node->opset < 29))
        refuse_shapes(node, "Gemm multiplies matrices; flatten the input first, or use MatMul");
    if (a_rank == 1)
        node->attributes.transpose_a = false;
    check_weights(node);

    double alpha = real_attribute(node, "alpha", 1);
    double beta = real_attribute(node, "beta", 1);
    int c = node->inputs[2] == RT_NO_VALUE || beta == 0 ? RT_NO_VALUE
                                                        : scaled(node, node->inputs[2], beta);
    if (alpha == 1 || tensor_of(node, b).data) {
        node->outputs[0] =
            EMIT(node, RT_OP_MATMUL, &node->attributes, a, scaled(node, b, alpha), c);
        return;
    }
    int product = scaled(node, EMIT(node, RT_OP_MATMUL, &node->attributes, a, b), alpha);
    node->outputs[0] = c == RT_NO_VALUE ? product : emit_binary(node, RT_BINARY_ADD, product, c);
}

// The state is the last samples of the input, as many as the next call's first window needs.
void import_causal_conv(node_import *node) {
    const int x = node->inputs[0], weights = node->inputs[1], past = node->inputs[3];
    expect_rank(node, x, "its input", 3, 3);
    const int64_t channels = known_length(node, x, 1, "the number of its channels");
    const int64_t kernel = known_length(node, weights, 2, "the length of its kernel");
    const int64_t dilation = integer_attribute(node, "dilation", 1);
    const int64_t history = (kernel - 1) * min64(dilation, INT64_MAX / 4 / kernel);
    EXPECT_SHAPE(node, weights, "its weights", channels, 1, kernel);
    EXPECT_SHAPE(node, past, "its past_state", length_of(node, x, 0), channels, history);
    check_weights(node);
    const int padded = past == RT_NO_VALUE
                           ? EMIT(node, RT_OP_PAD, NULL, x, INTEGERS(node, 0, 0, history, 0, 0, 0))
                           : emit_join(node, 2, past, x);
    const rt_integers dilations = {
        arena_copy(node->scope->import->pool, &dilation, 1, sizeof dilation), 1};
    int y = EMIT(node, RT_OP_CONV, ATTRIBUTES(.groups = channels, .dilations = dilations), padded,
                 weights, node->inputs[2]);
    if (node->attributes.function)
        y = EMIT(node, RT_OP_UNARY, ATTRIBUTES(.function = node->attributes.function, .alpha = 1),
                 y);
    set_output(node, 0, y);
    set_output(node, 1, emit_part(node, padded, 2, -history, history ? INT64_MAX : 0));
}

rt_reduction norm_attribute(node_import *node) {
    int64_t order = integer_attribute(node, "p", 2);
    if (order != 1 && order != 2)
        refuse(node, "its p is %" PRId64 ", and must be 1 or 2", order);
    return order == 1 ? RT_REDUCE_L1 : RT_REDUCE_L2;
}

void import_pool(node_import *node) {
    if (!node->attributes.function)
        node->attributes.function = norm_attribute(node);
    check_padding(node);
    import_direct(node);
}

void import_global_pool(node_import *node) {
    rt_attributes reduce = {.function = node->row->function, .keep_dims = true};
    if (!reduce.function)
        reduce.function = norm_attribute(node);
    int rank = known_rank(node, node->inputs[0]);
    if (rank < 3)
        refuse_shapes(node, "its input needs a batch axis, a channel axis and a spatial axis");
    node->outputs[0] = EMIT(node, RT_OP_REDUCE, &reduce, node->inputs[0], emit_axes(node, 2, rank));
}
