// The operators that ONNX Runtime's quantizers write.
#include "frontend/tables/rows.h"

// clang-format off

#define CHANNELS_LAST {READ("channels_last", FLAG)}
#define QLINEAR_BINARY(onnx, FUNCTION) ROW(onnx, 1, 2, 8, 1, import_qlinear_binary), .function = RT_BINARY_##FUNCTION
#define QLINEAR_UNARY(onnx, FUNCTION) ROW(onnx, 1, 2, 5, 1, import_qlinear_unary), .function = RT_UNARY_##FUNCTION

static const onnx_operator rows[] = {
    {ROW("DequantizeLinear", 1, 2, 3, 1, import_quantize), .op = RT_OP_DEQUANTIZE, RULES(AXIS(1))},
    {ROW("DynamicQuantizeLSTM", 1, 3, 12, 3, import_dynamic_lstm), .op = RT_OP_LSTM,
     RULES(RECURRENCE, {SETS("input_forget", FLAG, couple_gates)}),
     .limits = "Its activations are not rounded to 8 bits."},
    {ROW("DynamicQuantizeMatMul", 1, 3, 5, 1, import_dynamic_matmul), .limits = DYNAMIC_LIMIT},
    {ROW("MatMulIntegerToFloat", 1, 4, 7, 1, import_matmul_to_float)},
    {ROW("MatMulNBits", 1, 3, 6, 1, import_matmul_n_bits),
     RULES({READ("K", INTEGER), .required = true, .positive = true}, {READ("N", INTEGER), .required = true, .positive = true},
           {READ("bits", INTEGER)}, {SETS("block_size", INTEGER, block_size), .required = true, .positive = true},
           {READ("accuracy_level", INTEGER)}),
     .limits = "Constant weights of 2, 4 or 8 bits, and no g_idx."},
    {ROW("QAttention", 1, 5, 9, 2, import_quantized_attention), RULES(SELF_ATTENTION)},
    {ROW("QEmbedLayerNormalization", 1, 1, 18, 2, import_quantized_embed_norm), RULES(SMALL_EPSILON)},
    {ROW("QGemm", 1, 6, 9, 1, import_qgemm),
     RULES({READ("alpha", REAL)}, {SETS("transA", FLAG, transpose_a)}, {SETS("transB", FLAG, transpose_b)})},
    {QLINEAR_BINARY("QLinearAdd", ADD)},
    {ROW("QLinearAveragePool", 1, 2, 5, 1, import_qlinear_pool), .op = RT_OP_POOL, .function = RT_REDUCE_MEAN,
     RULES(POOLING(0, 0), {SETS("count_include_pad", FLAG, count_include_pad)}, CHANNELS_LAST), .limits = SPATIAL_LIMIT},
    {ROW("QLinearConcat", 1, 5, RT_MANY, 1, import_qlinear_concat), RULES({SETS("axis", INTEGER, axis), .required = true})},
    {ROW("QLinearConv", 1, 8, 9, 1, import_qlinear_conv), .op = RT_OP_CONV, RULES(CONVOLUTION, CHANNELS_LAST),
     .limits = SPATIAL_LIMIT},
    {ROW("QLinearConvTranspose", 1, 8, 9, 1, import_qlinear_conv), .op = RT_OP_CONV_TRANSPOSE,
     RULES(CONVOLUTION, {SETS("output_padding", INTEGERS, output_padding)}, {SETS("output_shape", INTEGERS, output_shape)}),
     .limits = SPATIAL_LIMIT},
    {ROW("QLinearGlobalAveragePool", 1, 2, 5, 1, import_qlinear_pool), .op = RT_OP_REDUCE, RULES(CHANNELS_LAST)},
    {QLINEAR_UNARY("QLinearLeakyRelu", LEAKY_RELU), RULES(ALPHA(0.01))},
    {QLINEAR_BINARY("QLinearMul", MUL)},
    {ROW("QLinearReduceMean", 1, 2, 5, 1, import_qlinear_reduce_mean), RULES({SETS("axes", INTEGERS, axes)}, KEEP_DIMS)},
    {QLINEAR_UNARY("QLinearSigmoid", SIGMOID)},
    {ROW("QLinearSoftmax", 1, 2, 5, 1, import_qlinear_softmax), .op = RT_OP_SOFTMAX, RULES(AXIS(-1), {READ("opset", INTEGER)})},
    {ROW("QLinearWhere", 1, 9, 9, 1, import_qlinear_where)},
    {ROW("QuantizeLinear", 1, 2, 3, 1, import_quantize), .op = RT_OP_QUANTIZE, RULES(AXIS(1))},
};

// clang-format on

const operator_domain onnxruntime_integer_domain = {
    .title = "ONNX Runtime's quantized operators",
    .names = (const char *const[]){"com.microsoft", NULL},
    ROWS(rows),
};
