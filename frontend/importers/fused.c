// The layers that ONNX Runtime's optimizers fuse, taken apart again.
#include "frontend/attributes.h"
#include "frontend/importers/importers.h"
#include "frontend/importers/quantized/quantized.h"
#include "frontend/phrases.h"

static int parameter_count(int64_t activation) {
    if (activation == RT_UNARY_CLIP || activation == RT_UNARY_HARD_SIGMOID)
        return 2;
    return activation == RT_UNARY_LEAKY_RELU;
}

static void activate(node_import *node, const rt_attributes *activation) {
    if (activation->function)
        node->outputs[0] = EMIT(node, RT_OP_UNARY, activation, node->outputs[0]);
}

// The row's rules put the activation in `function`, which the layer itself must not have.
static rt_attributes take_activation(node_import *node) {
    const rt_attributes activation = {.function = node->attributes.function};
    node->attributes.function = 0;
    return activation;
}

void import_fused_conv(node_import *node) {
    rt_attributes activation = take_activation(node);
    const Onnx__AttributeProto *given = find_attribute(&node->given, "activation_params");
    const int count = parameter_count(activation.function);
    if (count && (!given || given->n_floats != (size_t)count)) {
        refuse(node, "its activation needs %d activation_params", count);
        return;
    }
    activation.alpha = count > 0 ? given->floats[0] : 0;
    activation.beta = count > 1 ? given->floats[1] : 0;
    const int addend = node->inputs[3];
    node->input_count = node->inputs[2] == RT_NO_VALUE ? 2 : 3;
    import_weighted(node);
    node->outputs[0] = emit_sum(node, node->outputs[0], addend);
    activate(node, &activation);
}

static double needed_parameter(node_import *node, const char *name) {
    if (!find_attribute(&node->given, name))
        refuse(node, "it lacks the attribute '%s', which its activation needs", name);
    return real_attribute(node, name, 0);
}

void import_fused_gemm(node_import *node) {
    rt_attributes activation = take_activation(node);
    const int64_t function = activation.function;
    const bool has_beta = function == RT_UNARY_HARD_SIGMOID || function == RT_UNARY_SCALED_TANH;
    if (has_beta || function == RT_UNARY_SELU)
        activation.beta = needed_parameter(node, has_beta ? "activation_beta" : "activation_gamma");
    if (has_beta || function == RT_UNARY_SELU || function == RT_UNARY_ELU ||
        function == RT_UNARY_LEAKY_RELU || function == RT_UNARY_THRESHOLDED_RELU)
        activation.alpha = needed_parameter(node, "activation_alpha");
    import_gemm(node);
    activate(node, &activation);
}

// The first axis becomes the rows, and those after it become the batch.
static int with_batch_first(node_import *node, int x) {
    expect_rank(node, x, "an input whose batch is transposed", 3, RT_MAX_RANK);
    const int rank = known_rank(node, x);
    int64_t order[RT_MAX_RANK] = {0};
    for (int axis = 0; axis < rank; axis++)
        order[axis] = axis == rank - 1 ? axis : axis == rank - 2 ? 0 : axis + 1;
    return emit_permuted(node, x, order, rank);
}

void import_fused_matmul(node_import *node) {
    if (integer_attribute(node, "transBatchA", 0))
        node->inputs[0] = with_batch_first(node, node->inputs[0]);
    if (integer_attribute(node, "transBatchB", 0))
        node->inputs[1] = with_batch_first(node, node->inputs[1]);
    node->attributes.transpose_a &= tensor_of(node, node->inputs[0]).rank != 1;
    node->attributes.transpose_b &= tensor_of(node, node->inputs[1]).rank != 1;
    import_weighted(node);
    node->outputs[0] = emit_scaled(node, node->outputs[0], real_attribute(node, "alpha", 1));
}

static int biased(node_import *node, int x, int bias) {
    EXPECT_SHAPE(node, bias, "its bias", length_of(node, x, -1));
    return emit_sum(node, x, bias);
}

void import_biased_function(node_import *node) {
    node->outputs[0] = emit_function(node, (rt_unary)node->row->function,
                                     biased(node, node->inputs[0], node->inputs[1]));
}

static int normalized(node_import *node, int x, int scale, int shift) {
    EXPECT_SHAPE(node, scale, "its gamma", length_of(node, x, -1));
    EXPECT_SHAPE(node, shift, "its beta", length_of(node, x, -1));
    node->attributes.axis = -1;
    return EMIT(node, RT_OP_NORMALIZE, &node->attributes, x, scale, shift);
}

// The bias is added first, so that the product before it can take it in.
static void import_skip(node_import *node, int shift, int bias) {
    int sum = emit_sum(node, biased(node, node->inputs[0], bias), node->inputs[1]);
    node->outputs[0] = normalized(node, sum, node->inputs[2], shift);
    if (node->output_count == 1)
        return;
    int statistics[3] = {0};
    emit_node(node, (rt_node){.op = RT_OP_NORMALIZE,
                              .inputs = &sum,
                              .input_count = 1,
                              .outputs = statistics,
                              .output_count = COUNT_OF(statistics),
                              .attributes = node->attributes});
    set_output(node, 1, statistics[1]);
    set_output(node, 2, statistics[2]);
    set_output(node, 3, sum);
}

void import_skip_norm(node_import *node) {
    import_skip(node, node->inputs[3], node->inputs[4]);
}

void import_skip_rms_norm(node_import *node) {
    node->attributes.uncentered = true;
    import_skip(node, RT_NO_VALUE, node->inputs[3]);
}

enum { WORDS, SEGMENTS, WORD_TABLE, PLACE_TABLE, SEGMENT_TABLE, GAMMA, BETA, MASK, AFTER_MASK };

// Gives the real values of `x`, which is all or part of the node's input `index`.
typedef int table_reader(node_import *node, int index, int x);

static int looked_up(node_import *node, int table, int indices, table_reader *read) {
    expect_rank(node, node->inputs[table], "each table of embeddings", 2, 2);
    return read(node, table, EMIT(node, RT_OP_GATHER, NULL, node->inputs[table], indices));
}

// For each sample, how many elements of its mask are 1; zeros if there is no mask.
static int word_counts(node_import *node, int words, int mask) {
    const int ones = mask == RT_NO_VALUE ? emit_with_number(node, RT_BINARY_MUL, words, 0)
                                         : emit_with_number(node, RT_BINARY_EQUAL, mask, 1);
    return EMIT(node, RT_OP_REDUCE, ATTRIBUTES(.function = RT_REDUCE_SUM),
                emit_cast(node, ones, RT_INT32), INTEGERS(node, 1));
}

static void import_embeddings(node_import *node, int places, table_reader *read) {
    const int *inputs = node->inputs;
    require_inputs(node, WORD_TABLE, PLACE_TABLE);
    require_inputs(node, GAMMA, BETA);
    expect_rank(node, inputs[WORDS], "its input_ids", 2, 2);
    if ((inputs[SEGMENTS] == RT_NO_VALUE) != (inputs[SEGMENT_TABLE] == RT_NO_VALUE))
        refuse(node, "it needs both segment_ids and segment_embedding, or neither");
    if (places == RT_NO_VALUE)
        places = emit_positions(node, emit_length(node, inputs[WORDS], 1));
    int sum = looked_up(node, WORD_TABLE, inputs[WORDS], read);
    sum = emit_sum(node, sum, looked_up(node, PLACE_TABLE, places, read));
    if (inputs[SEGMENTS] != RT_NO_VALUE)
        sum = emit_sum(node, sum, looked_up(node, SEGMENT_TABLE, inputs[SEGMENTS], read));
    const int gamma = read(node, GAMMA, inputs[GAMMA]);
    set_output(node, 0, normalized(node, sum, gamma, read(node, BETA, inputs[BETA])));
    set_output(node, 1, word_counts(node, inputs[WORDS], inputs[MASK]));
    set_output(node, 2, sum);
}

static int read_reals(node_import *node, int index, int x) {
    (void)node, (void)index;
    return x;
}

void import_embed_norm(node_import *node) {
    import_embeddings(node, node->inputs[AFTER_MASK], read_reals);
}

// After the mask come a scale for each table, gamma and beta, and then a zero point for each.
static int read_integers(node_import *node, int index, int x) {
    const int scale = AFTER_MASK + index - WORD_TABLE, zero_point = scale + MASK - WORD_TABLE;
    require_inputs(node, scale, scale);
    return emit_dequantized(node, x, node->inputs[scale], node->inputs[zero_point], -1);
}

void import_quantized_embed_norm(node_import *node) {
    import_embeddings(node, RT_NO_VALUE, read_integers);
}
