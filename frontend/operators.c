#include "frontend/operators.h"

#include "frontend/emit.h"
#include "frontend/importers/importers.h"

#include <stdlib.h>
#include <string.h>

// clang-format off

// The start of a rule: an attribute that fills a field, that an importer reads, or that later
// opsets have as an input.
#define SETS(onnx, KIND, member) \
    .name = (onnx), .kind = RULE_##KIND, .field = offsetof(rt_attributes, member) + 1
#define READ(onnx, KIND) .name = (onnx), .kind = RULE_##KIND
#define BECOMES_INPUT(onnx, KIND, index, last) READ(onnx, KIND), .operand = (index), .until = (last)

#define RULES(...) .rules = (const attribute_rule[]){__VA_ARGS__, {0}}
#define CHOICES(...) .choices = (const attribute_choice[]){__VA_ARGS__, {0}}

#define AXIS(value) {SETS("axis", INTEGER, axis), .fallback = (value)}
#define ALPHA(value) {SETS("alpha", REAL, alpha), .fallback = (value)}
#define EPSILON {SETS("epsilon", REAL, epsilon), .fallback = 1e-5}
#define KEEP_DIMS {SETS("keepdims", FLAG, keep_dims), .fallback = 1}
#define STASH_TYPE(first) {READ("stash_type", INTEGER), .fallback = RT_FLOAT32, .fixed = true, .since = (first)}
#define FLOAT8_ROUNDING {READ("saturate", FLAG), .since = 19}, {READ("round_mode", TEXT), .since = 24}
#define BLOCK_SIZE {SETS("blocksize", INTEGER, block_size), .required = true, .positive = true}
#define BLOCK_ORDER(first) {SETS("mode", FLAG, column_major), CHOICES({"DCR", 0}, {"CRD", 1}), .since = (first)}
#define WINDOW \
    {SETS("auto_pad", INTEGER, auto_pad), \
     CHOICES({"NOTSET", RT_AUTO_PAD_NONE}, {"SAME_UPPER", RT_AUTO_PAD_SAME_UPPER}, \
             {"SAME_LOWER", RT_AUTO_PAD_SAME_LOWER}, {"VALID", RT_AUTO_PAD_VALID})}, \
    {SETS("pads", INTEGERS, pads)}, {SETS("strides", INTEGERS, strides)}
#define CONVOLUTION \
    WINDOW, {SETS("kernel_shape", INTEGERS, kernel)}, {SETS("dilations", INTEGERS, dilations)}, \
    {SETS("group", INTEGER, groups), .fallback = 1, .positive = true}
#define POOLING(ceil_since, dilations_since) \
    WINDOW, {SETS("kernel_shape", INTEGERS, kernel), .required = true}, \
    {SETS("ceil_mode", FLAG, ceil_mode), .since = (ceil_since)}, \
    {SETS("dilations", INTEGERS, dilations), .since = (dilations_since)}
#define QUANTIZATION(dtype_since) \
    {SETS("axis", INTEGER, axis), .fallback = 1, .since = 13}, \
    {SETS("block_size", INTEGER, block_size), .since = 21}, \
    {SETS("output_dtype", INTEGER, type), .since = (dtype_since)}
#define RECURRENCE \
    {READ("activation_alpha", REALS)}, {READ("activation_beta", REALS)}, {READ("activations", TEXTS)}, \
    {SETS("clip", REAL, alpha)}, {READ("hidden_size", INTEGER), .positive = true}, \
    {SETS("direction", INTEGER, direction), \
     CHOICES({"forward", RT_FORWARD}, {"reverse", RT_REVERSE}, {"bidirectional", RT_BIDIRECTIONAL})}, \
    {SETS("layout", FLAG, batch_first), .since = 14}, {READ("output_sequence", FLAG), .until = 6}
#define SCATTER_REDUCTION \
    {SETS("reduction", INTEGER, function), .since = 16, \
     CHOICES({"none", 0}, {"add", RT_BINARY_ADD}, {"mul", RT_BINARY_MUL}, {"min", RT_BINARY_MIN}, \
             {"max", RT_BINARY_MAX})}

// The start of a row: name, first opset, {least inputs, most inputs, most outputs}, importer.
#define ROW(onnx, first, least, most, outputs, importer) \
    .name = (onnx), .since = (first), .arity = {least, most, outputs}, .import = (importer)
#define DIRECT(onnx, first, least, most, outputs, OP) \
    ROW(onnx, first, least, most, outputs, import_direct), .op = RT_OP_##OP
#define UNARY(onnx, first, FUNCTION) DIRECT(onnx, first, 1, 1, 1, UNARY), .function = RT_UNARY_##FUNCTION
#define BINARY(onnx, first, FUNCTION) DIRECT(onnx, first, 2, 2, 1, BINARY), .function = RT_BINARY_##FUNCTION
#define OLD_BINARY(onnx, first, FUNCTION) \
    ROW(onnx, first, 2, 2, 1, import_binary), .op = RT_OP_BINARY, .function = RT_BINARY_##FUNCTION, \
    RULES({READ("axis", INTEGER), .until = 6}, {READ("broadcast", FLAG), .until = 6})
#define VARIADIC(onnx, importer, FUNCTION) ROW(onnx, 6, 1, RT_MANY, 1, importer), .function = RT_BINARY_##FUNCTION
#define ARG_REDUCE(onnx, FUNCTION) \
    DIRECT(onnx, 1, 1, 1, 1, ARG_REDUCE), .function = RT_REDUCE_##FUNCTION, \
    RULES(AXIS(0), KEEP_DIMS, {SETS("select_last_index", FLAG, last_index_wins), .since = 12})
#define REDUCE(onnx, FUNCTION, axes_input_since) \
    DIRECT(onnx, 1, 1, 2, 1, REDUCE), .function = RT_REDUCE_##FUNCTION, \
    RULES({BECOMES_INPUT("axes", INTEGERS, 1, (axes_input_since) - 1)}, KEEP_DIMS, \
          {SETS("noop_with_empty_axes", FLAG, noop_without_axes), .since = (axes_input_since)})
#define SOFTMAX(onnx, FUNCTION) \
    ROW(onnx, 1, 1, 1, 1, import_softmax), .op = RT_OP_SOFTMAX, .function = RT_SOFTMAX_##FUNCTION, \
    RULES({SETS("axis", INTEGER, axis), .fallback = 1, .until = 12}, \
          {SETS("axis", INTEGER, axis), .fallback = -1, .since = 13})

#define SPATIAL_LIMIT "One to three spatial axes."
#define POSITION_LIMIT "The position is known at compile time."
#define NORM_LIMIT "p is 1 or 2."
#define STASH_LIMIT "Statistics are at least float32."
#define QUANTIZED_LIMIT "Integers of 8 bits or more; no float8."

const onnx_operator onnx_operators[] = {
    {UNARY("Abs", 6, ABS)},
    {UNARY("Acos", 7, ACOS)},
    {UNARY("Acosh", 9, ACOSH)},
    {OLD_BINARY("Add", 6, ADD)},
    {OLD_BINARY("And", 1, AND)},
    {ARG_REDUCE("ArgMax", MAX)},
    {ARG_REDUCE("ArgMin", MIN)},
    {UNARY("Asin", 7, ASIN)},
    {UNARY("Asinh", 9, ASINH)},
    {UNARY("Atan", 7, ATAN)},
    {UNARY("Atanh", 9, ATANH)},
    {ROW("AveragePool", 1, 1, 1, 1, import_pool), .op = RT_OP_POOL, .function = RT_REDUCE_MEAN,
     RULES(POOLING(10, 19), {SETS("count_include_pad", FLAG, count_include_pad), .since = 7}),
     .limits = SPATIAL_LIMIT},
    {ROW("BatchNormalization", 6, 5, 5, 1, import_weighted), .op = RT_OP_BATCH_NORM,
     RULES(EPSILON, {READ("momentum", REAL)}, {READ("is_test", FLAG), .until = 6},
           {READ("spatial", FLAG), .fallback = 1, .fixed = true, .until = 8},
           {READ("training_mode", FLAG), .fixed = true, .since = 14}),
     .limits = "Inference only, with statistics by channel: export after model.eval()."},
    {DIRECT("BitShift", 11, 2, 2, 1, BINARY),
     RULES({SETS("direction", INTEGER, function), .required = true,
            CHOICES({"LEFT", RT_BINARY_SHIFT_LEFT}, {"RIGHT", RT_BINARY_SHIFT_RIGHT})})},
    {BINARY("BitwiseAnd", 18, AND)},
    {UNARY("BitwiseNot", 18, NOT)},
    {BINARY("BitwiseOr", 18, OR)},
    {BINARY("BitwiseXor", 18, XOR)},
    {ROW("Cast", 6, 1, 1, 1, import_cast), .op = RT_OP_CAST,
     RULES({SETS("to", INTEGER, type), .required = true}, FLOAT8_ROUNDING)},
    {ROW("CastLike", 15, 2, 2, 1, import_cast_like), RULES(FLOAT8_ROUNDING)},
    {UNARY("Ceil", 6, CEIL)},
    {UNARY("Celu", 12, CELU), RULES(ALPHA(1))},
    {ROW("Clip", 6, 1, 3, 1, import_clip),
     RULES({BECOMES_INPUT("min", REAL, 1, 10)}, {BECOMES_INPUT("max", REAL, 2, 10)})},
    {DIRECT("Concat", 4, 1, RT_MANY, 1, CONCAT), RULES({SETS("axis", INTEGER, axis), .required = true})},
    {ROW("ConcatFromSequence", 11, 1, 1, 1, import_concat_from_sequence), .sequence_inputs = 1,
     RULES({SETS("axis", INTEGER, axis), .required = true}, {READ("new_axis", FLAG)})},
    {ROW("Constant", 1, 0, 0, 1, import_constant),
     RULES({READ("value", TENSOR)}, {READ("sparse_value", SPARSE_TENSOR), .since = 11},
           {READ("value_float", REAL), .since = 12}, {READ("value_floats", REALS), .since = 12},
           {READ("value_int", INTEGER), .since = 12}, {READ("value_ints", INTEGERS), .since = 12}),
     .limits = "No strings."},
    {ROW("ConstantOfShape", 9, 1, 1, 1, import_constant_of_shape), RULES({READ("value", TENSOR)})},
    {ROW("Conv", 1, 2, 3, 1, import_weighted), .op = RT_OP_CONV, RULES(CONVOLUTION), .limits = SPATIAL_LIMIT},
    {ROW("ConvTranspose", 1, 2, 3, 1, import_weighted), .op = RT_OP_CONV_TRANSPOSE,
     RULES(CONVOLUTION, {SETS("output_padding", INTEGERS, output_padding)},
           {SETS("output_shape", INTEGERS, output_shape)}),
     .limits = SPATIAL_LIMIT},
    {UNARY("Cos", 7, COS)},
    {UNARY("Cosh", 9, COSH)},
    {DIRECT("CumSum", 11, 2, 2, 1, CUMSUM),
     RULES({SETS("exclusive", FLAG, exclusive)}, {SETS("reverse", FLAG, reverse)})},
    {DIRECT("DepthToSpace", 1, 1, 1, 1, DEPTH_TO_SPACE), RULES(BLOCK_SIZE, BLOCK_ORDER(11))},
    {ROW("DequantizeLinear", 10, 2, 3, 1, import_quantize), .op = RT_OP_DEQUANTIZE,
     RULES(QUANTIZATION(23)), .limits = QUANTIZED_LIMIT},
    {OLD_BINARY("Div", 6, DIV)},
    {ROW("Dropout", 6, 1, 3, 2, import_dropout),
     RULES({READ("is_test", FLAG), .until = 6}, {READ("ratio", REAL), .until = 11},
           {READ("seed", INTEGER), .since = 12}),
     .limits = "Inference only: export after model.eval()."},
    {ROW("Einsum", 12, 1, RT_MANY, 1, import_einsum), RULES({READ("equation", TEXT), .required = true}),
     .limits = "Static shapes, no label twice in one term, and no broadcasting of a dimension of 1."},
    {UNARY("Elu", 6, ELU), RULES(ALPHA(1))},
    {OLD_BINARY("Equal", 1, EQUAL)},
    {UNARY("Erf", 9, ERF)},
    {UNARY("Exp", 6, EXP)},
    {DIRECT("Expand", 8, 2, 2, 1, EXPAND)},
    {DIRECT("Flatten", 1, 1, 1, 1, FLATTEN), RULES(AXIS(1))},
    {UNARY("Floor", 6, FLOOR)},
    {ROW("GRU", 3, 3, 6, 2, import_recurrent), .op = RT_OP_GRU,
     RULES(RECURRENCE, {SETS("linear_before_reset", FLAG, linear_before_reset)})},
    {DIRECT("Gather", 1, 2, 2, 1, GATHER), RULES(AXIS(0))},
    {DIRECT("GatherElements", 11, 2, 2, 1, GATHER_ELEMENTS), RULES(AXIS(0))},
    {DIRECT("GatherND", 11, 2, 2, 1, GATHER_ND), RULES({SETS("batch_dims", INTEGER, axis), .since = 12})},
    {DIRECT("Gelu", 20, 1, 1, 1, UNARY),
     RULES({SETS("approximate", INTEGER, function), CHOICES({"none", RT_UNARY_GELU}, {"tanh", RT_UNARY_GELU_TANH})})},
    {ROW("Gemm", 6, 2, 3, 1, import_gemm), .op = RT_OP_MATMUL,
     RULES({READ("alpha", REAL)}, {READ("beta", REAL)}, {SETS("transA", FLAG, transpose_a)},
           {SETS("transB", FLAG, transpose_b)}, {READ("broadcast", FLAG), .until = 6})},
    {ROW("GlobalAveragePool", 1, 1, 1, 1, import_global_pool), .function = RT_REDUCE_MEAN},
    {ROW("GlobalLpPool", 2, 1, 1, 1, import_global_pool), RULES({READ("p", INTEGER)}), .limits = NORM_LIMIT},
    {ROW("GlobalMaxPool", 1, 1, 1, 1, import_global_pool), .function = RT_REDUCE_MAX},
    {OLD_BINARY("Greater", 1, GREATER)},
    {BINARY("GreaterOrEqual", 12, GREATER_EQUAL)},
    {ROW("GroupNormalization", 18, 3, 3, 1, import_group_norm),
     RULES(EPSILON, {READ("num_groups", INTEGER), .required = true, .positive = true}, STASH_TYPE(21)),
     .limits = STASH_LIMIT},
    {UNARY("HardSigmoid", 6, HARD_SIGMOID), RULES(ALPHA(0.2), {SETS("beta", REAL, beta), .fallback = 0.5})},
    {UNARY("HardSwish", 14, HARD_SWISH)},
    {SOFTMAX("Hardmax", HARD)},
    {ROW("Identity", 1, 1, 1, 1, import_identity), .sequence_inputs = 1},
    {ROW("If", 1, 1, 1, RT_MANY, import_if), .op = RT_OP_IF,
     RULES({READ("then_branch", GRAPH), .required = true}, {READ("else_branch", GRAPH), .required = true}),
     .limits = "A constant condition leaves just its branch; only then may it use sequences."},
    {ROW("InstanceNormalization", 6, 3, 3, 1, import_instance_norm), .op = RT_OP_NORMALIZE, RULES(EPSILON)},
    {ROW("IsInf", 10, 1, 1, 1, import_is_inf), .op = RT_OP_UNARY, .function = RT_UNARY_IS_INF,
     RULES({READ("detect_negative", FLAG)}, {READ("detect_positive", FLAG)})},
    {UNARY("IsNaN", 9, IS_NAN)},
    {DIRECT("LRN", 1, 1, 1, 1, LRN),
     RULES(ALPHA(1e-4), {SETS("beta", REAL, beta), .fallback = 0.75}, {SETS("bias", REAL, epsilon), .fallback = 1},
           {SETS("size", INTEGER, block_size), .required = true, .positive = true})},
    {ROW("LSTM", 1, 3, 8, 3, import_recurrent), .op = RT_OP_LSTM,
     RULES(RECURRENCE, {SETS("input_forget", FLAG, couple_gates)})},
    {DIRECT("LayerNormalization", 17, 2, 3, 3, NORMALIZE), RULES(AXIS(-1), EPSILON, STASH_TYPE(0)),
     .limits = STASH_LIMIT},
    {UNARY("LeakyRelu", 6, LEAKY_RELU), RULES(ALPHA(0.01))},
    {OLD_BINARY("Less", 1, LESS)},
    {BINARY("LessOrEqual", 12, LESS_EQUAL)},
    {UNARY("Log", 6, LOG)},
    {SOFTMAX("LogSoftmax", LOG)},
    {ROW("Loop", 1, 0, RT_MANY, RT_MANY, import_loop), .op = RT_OP_LOOP, RULES({READ("body", GRAPH), .required = true}),
     .sequence_inputs = RT_MANY,
     .limits = "A constant count of up to 32 trips is unrolled; only then may it use sequences."},
    {ROW("LpNormalization", 1, 1, 1, 1, import_lp_norm), RULES(AXIS(-1), {READ("p", INTEGER)})},
    {ROW("LpPool", 2, 1, 1, 1, import_pool), .op = RT_OP_POOL, RULES(POOLING(18, 18), {READ("p", INTEGER)}),
     .limits = NORM_LIMIT " " SPATIAL_LIMIT},
    {ROW("MatMul", 1, 2, 2, 1, import_weighted), .op = RT_OP_MATMUL},
    {VARIADIC("Max", import_variadic, MAX)},
    {ROW("MaxPool", 1, 1, 1, 2, import_pool), .op = RT_OP_POOL, .function = RT_REDUCE_MAX,
     RULES(POOLING(10, 10), {SETS("storage_order", FLAG, column_major), .since = 8}), .limits = SPATIAL_LIMIT},
    {VARIADIC("Mean", import_mean, ADD)},
    {ROW("MeanVarianceNormalization", 9, 1, 1, 1, import_mean_variance_norm),
     RULES({READ("axes", INTEGERS)}, {READ("epsilon", REAL), .since = 29})},
    {VARIADIC("Min", import_variadic, MIN)},
    {UNARY("Mish", 18, MISH)},
    {ROW("Mod", 10, 2, 2, 1, import_mod), .op = RT_OP_BINARY, RULES({READ("fmod", FLAG)})},
    {OLD_BINARY("Mul", 6, MUL)},
    {UNARY("Neg", 6, NEG)},
    {DIRECT("NonMaxSuppression", 10, 2, 5, 1, NMS), RULES({SETS("center_point_box", FLAG, center_boxes)})},
    {DIRECT("NonZero", 9, 1, 1, 1, NONZERO)},
    {UNARY("Not", 1, NOT)},
    {ROW("OneHot", 9, 3, 3, 1, import_one_hot), RULES(AXIS(-1))},
    {OLD_BINARY("Or", 1, OR)},
    {ROW("PRelu", 6, 2, 2, 1, import_prelu), .op = RT_OP_BINARY, .function = RT_BINARY_PRELU},
    {DIRECT("Pad", 2, 2, 4, 1, PAD),
     RULES({SETS("mode", INTEGER, function),
            CHOICES({"constant", RT_PAD_CONSTANT}, {"reflect", RT_PAD_REFLECT}, {"edge", RT_PAD_EDGE},
                    {"wrap", RT_PAD_WRAP})},
           {BECOMES_INPUT("pads", INTEGERS, 1, 10), .required = true}, {BECOMES_INPUT("value", REAL, 2, 10)})},
    {OLD_BINARY("Pow", 1, POW)},
    {ROW("QLinearConv", 10, 8, 9, 1, import_qlinear_conv), RULES(CONVOLUTION), .limits = SPATIAL_LIMIT},
    {ROW("QLinearMatMul", 10, 8, 8, 1, import_qlinear_matmul),
     .limits = "Each input's scale is one number or a list, and the output's is one number."},
    {ROW("QuantizeLinear", 10, 2, 3, 1, import_quantize), .op = RT_OP_QUANTIZE,
     RULES(QUANTIZATION(21), {READ("saturate", FLAG), .since = 19},
           {READ("precision", INTEGER), .fixed = true, .since = 23}),
     .limits = QUANTIZED_LIMIT},
    {ROW("RMSNormalization", 23, 2, 2, 1, import_rms_norm), .op = RT_OP_NORMALIZE,
     RULES(AXIS(-1), EPSILON, STASH_TYPE(0)), .limits = STASH_LIMIT},
    {ROW("RNN", 1, 3, 6, 2, import_recurrent), .op = RT_OP_RNN, RULES(RECURRENCE)},
    {DIRECT("Range", 11, 3, 3, 1, RANGE), RULES(STASH_TYPE(27))},
    {UNARY("Reciprocal", 6, RECIPROCAL)},
    {REDUCE("ReduceL1", L1, 18)},
    {REDUCE("ReduceL2", L2, 18)},
    {REDUCE("ReduceLogSum", LOG_SUM, 18)},
    {REDUCE("ReduceLogSumExp", LOG_SUM_EXP, 18)},
    {REDUCE("ReduceMax", MAX, 18)},
    {REDUCE("ReduceMean", MEAN, 18)},
    {REDUCE("ReduceMin", MIN, 18)},
    {REDUCE("ReduceProd", PRODUCT, 18)},
    {REDUCE("ReduceSum", SUM, 13)},
    {REDUCE("ReduceSumSquare", SUM_SQUARE, 18)},
    {UNARY("Relu", 6, RELU)},
    {DIRECT("Reshape", 5, 2, 2, 1, RESHAPE), RULES({SETS("allowzero", FLAG, allow_zero), .since = 14})},
    {ROW("Resize", 10, 1, 4, 1, import_resize), .op = RT_OP_RESIZE,
     RULES({SETS("mode", INTEGER, function), .until = 10,
            CHOICES({"nearest", RT_RESIZE_NEAREST}, {"linear", RT_RESIZE_LINEAR})},
           {SETS("mode", INTEGER, function), .since = 11,
            CHOICES({"nearest", RT_RESIZE_NEAREST}, {"linear", RT_RESIZE_LINEAR}, {"cubic", RT_RESIZE_CUBIC})},
           {SETS("coordinate_transformation_mode", INTEGER, coordinates), .since = 11,
            CHOICES({"half_pixel", RT_COORDINATES_HALF_PIXEL},
                    {"half_pixel_symmetric", RT_COORDINATES_HALF_PIXEL_SYMMETRIC},
                    {"pytorch_half_pixel", RT_COORDINATES_PYTORCH_HALF_PIXEL},
                    {"align_corners", RT_COORDINATES_ALIGN_CORNERS}, {"asymmetric", RT_COORDINATES_ASYMMETRIC},
                    {"tf_half_pixel_for_nn", RT_COORDINATES_TF_HALF_PIXEL_FOR_NN},
                    {"tf_crop_and_resize", RT_COORDINATES_TF_CROP_AND_RESIZE})},
           {SETS("nearest_mode", INTEGER, rounding), .since = 11,
            CHOICES({"round_prefer_floor", RT_ROUND_PREFER_FLOOR}, {"round_prefer_ceil", RT_ROUND_PREFER_CEIL},
                    {"floor", RT_ROUND_FLOOR}, {"ceil", RT_ROUND_CEIL})},
           {SETS("cubic_coeff_a", REAL, alpha), .fallback = -0.75, .since = 11},
           {SETS("exclude_outside", FLAG, exclude_outside), .since = 11},
           {SETS("extrapolation_value", REAL, beta), .since = 11},
           {SETS("antialias", FLAG, antialias), .since = 18}, {SETS("axes", INTEGERS, axes), .since = 18},
           {SETS("keep_aspect_ratio_policy", INTEGER, aspect), .since = 18,
            CHOICES({"stretch", RT_ASPECT_STRETCH}, {"not_larger", RT_ASPECT_NOT_LARGER},
                    {"not_smaller", RT_ASPECT_NOT_SMALLER})})},
    {ROW("RoiAlign", 10, 3, 3, 1, import_roi_align), .op = RT_OP_ROI_ALIGN,
     RULES({SETS("mode", INTEGER, function), CHOICES({"avg", RT_REDUCE_MEAN}, {"max", RT_REDUCE_MAX})},
           {READ("output_height", INTEGER), .positive = true}, {READ("output_width", INTEGER), .positive = true},
           {SETS("sampling_ratio", INTEGER, block_size)}, {SETS("spatial_scale", REAL, alpha), .fallback = 1},
           {SETS("coordinate_transformation_mode", INTEGER, coordinates), .since = 16,
            CHOICES({"half_pixel", RT_COORDINATES_HALF_PIXEL}, {"output_half_pixel", RT_COORDINATES_ASYMMETRIC})})},
    {UNARY("Round", 11, ROUND)},
    {DIRECT("Scatter", 9, 3, 3, 1, SCATTER_ELEMENTS), RULES(AXIS(0)), .until = 10},
    {DIRECT("ScatterElements", 11, 3, 3, 1, SCATTER_ELEMENTS), RULES(AXIS(0), SCATTER_REDUCTION)},
    {DIRECT("ScatterND", 11, 3, 3, 1, SCATTER_ND), RULES(SCATTER_REDUCTION)},
    {UNARY("Selu", 6, SELU),
     RULES(ALPHA(1.6732632423543772), {SETS("gamma", REAL, beta), .fallback = 1.0507009873554805})},
    {ROW("SequenceAt", 11, 2, 2, 1, import_sequence_at), .sequence_inputs = 1, .limits = POSITION_LIMIT},
    {ROW("SequenceConstruct", 11, 1, RT_MANY, 1, import_sequence_construct)},
    {ROW("SequenceEmpty", 11, 0, 0, 1, import_sequence_construct), RULES({READ("dtype", INTEGER)})},
    {ROW("SequenceInsert", 11, 2, 3, 1, import_sequence_insert), .sequence_inputs = 1, .limits = POSITION_LIMIT},
    {ROW("SequenceLength", 11, 1, 1, 1, import_sequence_length), .sequence_inputs = 1},
    {ROW("Shape", 1, 1, 1, 1, import_shape),
     RULES({READ("start", INTEGER), .since = 15}, {READ("end", INTEGER), .since = 15})},
    {UNARY("Shrink", 9, SHRINK), RULES({SETS("lambd", REAL, alpha), .fallback = 0.5}, {SETS("bias", REAL, beta)})},
    {UNARY("Sigmoid", 6, SIGMOID)},
    {UNARY("Sign", 9, SIGN)},
    {UNARY("Sin", 7, SIN)},
    {UNARY("Sinh", 9, SINH)},
    {ROW("Size", 1, 1, 1, 1, import_size)},
    {DIRECT("Slice", 1, 3, 5, 1, SLICE),
     RULES({BECOMES_INPUT("starts", INTEGERS, 1, 9), .required = true},
           {BECOMES_INPUT("ends", INTEGERS, 2, 9), .required = true}, {BECOMES_INPUT("axes", INTEGERS, 3, 9)})},
    {SOFTMAX("Softmax", PLAIN)},
    {UNARY("Softplus", 1, SOFTPLUS)},
    {UNARY("Softsign", 1, SOFTSIGN)},
    {ROW("SpaceToDepth", 1, 1, 1, 1, import_space_to_depth), .op = RT_OP_SPACE_TO_DEPTH,
     RULES(BLOCK_SIZE, BLOCK_ORDER(28))},
    {ROW("Split", 2, 1, 2, RT_MANY, import_split), .op = RT_OP_SPLIT,
     RULES(AXIS(0), {BECOMES_INPUT("split", INTEGERS, 1, 12)}, {READ("num_outputs", INTEGER), .since = 18})},
    {ROW("SplitToSequence", 11, 1, 2, 1, import_split_to_sequence), RULES(AXIS(0), {READ("keepdims", FLAG)}),
     .limits = "The number of parts is known at compile time."},
    {UNARY("Sqrt", 6, SQRT)},
    {DIRECT("Squeeze", 1, 1, 2, 1, SQUEEZE), RULES({BECOMES_INPUT("axes", INTEGERS, 1, 12)})},
    {OLD_BINARY("Sub", 6, SUB)},
    {VARIADIC("Sum", import_variadic, ADD)},
    {UNARY("Swish", 24, SWISH), RULES(ALPHA(1))},
    {UNARY("Tan", 7, TAN)},
    {UNARY("Tanh", 6, TANH)},
    {UNARY("ThresholdedRelu", 10, THRESHOLDED_RELU), RULES(ALPHA(1))},
    {DIRECT("Tile", 6, 2, 2, 1, TILE)},
    {DIRECT("TopK", 1, 2, 2, 2, TOP_K),
     RULES(AXIS(-1), {BECOMES_INPUT("k", INTEGER, 1, 9), .required = true},
           {SETS("largest", FLAG, reverse), .fallback = 1, .negated = true, .since = 11},
           {READ("sorted", FLAG), .since = 11}),
     .limits = "Results are always sorted."},
    {DIRECT("Transpose", 1, 1, 1, 1, TRANSPOSE), RULES({SETS("perm", INTEGERS, axes)})},
    {DIRECT("Trilu", 14, 1, 2, 1, TRILU), RULES({SETS("upper", FLAG, reverse), .fallback = 1, .negated = true})},
    {DIRECT("Unsqueeze", 1, 2, 2, 1, UNSQUEEZE), RULES({BECOMES_INPUT("axes", INTEGERS, 1, 12), .required = true})},
    {ROW("Upsample", 1, 1, 2, 1, import_resize), .until = 9,
     RULES({SETS("mode", INTEGER, function),
            CHOICES({"nearest", RT_RESIZE_NEAREST}, {"linear", RT_RESIZE_LINEAR}, {"bilinear", RT_RESIZE_LINEAR})},
           {READ("height_scale", REAL), .required = true, .until = 6},
           {READ("width_scale", REAL), .required = true, .until = 6},
           {BECOMES_INPUT("scales", REALS, 1, 8), .required = true, .since = 7})},
    {DIRECT("Where", 9, 3, 3, 1, WHERE)},
    {OLD_BINARY("Xor", 1, XOR)},
};

// clang-format on

const int onnx_operator_count = COUNT_OF(onnx_operators);

static int compare_with_row(const void *name, const void *row) {
    return strcmp(name, ((const onnx_operator *)row)->name);
}

const onnx_operator *find_operator(const char *name) {
    return bsearch(name, onnx_operators, COUNT_OF(onnx_operators), sizeof *onnx_operators,
                   compare_with_row);
}
