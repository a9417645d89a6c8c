#include "tests/unit/operator_cases.h"

#include "base/numbers.h"
#include "tests/unit/unit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

rt_tensor parse_tensor(arena *pool, const char *text) {
    rt_tensor tensor = {.type = RT_FLOAT32};
    for (rt_type type = RT_FLOAT32; type <= RT_UINT64; type++)
        if (strncmp(text, rt_type_name(type), strlen(rt_type_name(type))) == 0)
            tensor.type = type;
    char *next = (char *)text + (*text >= 'a' ? strlen(rt_type_name(tensor.type)) : 0);
    for (; *next && *next != ':'; next += *next == 'x')
        tensor.dims[tensor.rank++] = strtoll(next, &next, 10);
    next += *next == ':';
    tensor.data = arena_alloc(pool, (size_t)rt_elements(&tensor) + 1, rt_type_bytes(tensor.type));
    for (int64_t i = 0; *next; i++) {
        assert_true(i < rt_elements(&tensor));
        if (rt_type_is_float(tensor.type))
            rt_set_real(&tensor, i, strtod(next, &next));
        else
            rt_set_integer(&tensor, i, (int64_t)strtoull(next, &next, 10));
    }
    return tensor;
}

static bool elements_match(const rt_tensor *got, const rt_tensor *want, int64_t i) {
    if (!rt_type_is_float(want->type))
        return rt_get_integer(got, i) == rt_get_integer(want, i);
    double a = rt_get_real(got, i);
    double b = rt_get_real(want, i);
    return a == b || (isnan(a) && isnan(b)) || (isfinite(b) && fabs(a - b) <= 1e-6 * fabs(b));
}

void assert_tensor_is(const rt_tensor *tensor, const char *expected, const char *label) {
    arena pool = {0};
    rt_tensor want = parse_tensor(&pool, expected);
    if (tensor->type != want.type || !rt_same_shape(tensor, &want))
        fail_msg("%s: got %s %s, not %s", label, rt_type_name(tensor->type),
                 rt_shape_text(tensor).text, expected);
    for (int64_t i = 0; i < rt_elements(&want); i++)
        if (!elements_match(tensor, &want, i))
            fail_msg("%s: element %d is %.9g in %s", label, (int)i, rt_get_real(tensor, i),
                     expected);
    arena_release(&pool);
}

#define LIST(...)                                                                                  \
    { (const int64_t[]){__VA_ARGS__}, COUNT_OF(((const int64_t[]){__VA_ARGS__})) }
#define GIVES(...) .outputs = {__VA_ARGS__}
#define SIX "2x3: 1 2 3 4 5 6"
#define NINE "1x1x3x3: 1 2 3 4 5 6 7 8 9"
#define LINEAR_GATES RT_UNARY_RELU, RT_UNARY_RELU

// clang-format off
const operator_case operator_cases[] = {
    {"clip", RT_OP_UNARY, {.function = RT_UNARY_CLIP, .alpha = -1, .beta = 2},
     {"4: -3 0.5 7 nan"}, GIVES("4: -1 0.5 2 nan")},
    {"round to even", RT_OP_UNARY, {.function = RT_UNARY_ROUND},
     {"float16 3: 0.5 1.5 -2.5"}, GIVES("float16 3: 0 2 -2")},
    {"softplus stays finite", RT_OP_UNARY, {.function = RT_UNARY_SOFTPLUS},
     {"3: 1000 0 -1000"}, GIVES("3: 1000 0.6931472 0")},
    {"abs keeps all bits", RT_OP_UNARY, {.function = RT_UNARY_ABS},
     {"int64 2: -9007199254740993 9007199254740993"},
     GIVES("int64 2: 9007199254740993 9007199254740993")},
    {"not", RT_OP_UNARY, {.function = RT_UNARY_NOT}, {"bool 2: 0 1"}, GIVES("bool 2: 1 0")},
    {"add broadcasts", RT_OP_BINARY, {.function = RT_BINARY_ADD},
     {"2x1: 10 20", "3: 1 2 3"}, GIVES("2x3: 11 12 13 21 22 23")},
    {"add to nothing", RT_OP_BINARY, {.function = RT_BINARY_ADD}, {"0x1", "3"}, GIVES("0x3")},
    {"add mismatch", RT_OP_BINARY, {.function = RT_BINARY_ADD},
     {"2x3", "2"}, .complaint = "2x3 and 2 do not broadcast"},
    {"divide", RT_OP_BINARY, {.function = RT_BINARY_DIV},
     {"int64 2: -7 -9223372036854775808", "int64 2: 2 -1"},
     GIVES("int64 2: -3 -9223372036854775808")},
    {"divide by zero", RT_OP_BINARY, {.function = RT_BINARY_DIV},
     {"int32: 4", "int32: 0"}, .complaint = "divided by zero"},
    {"mod", RT_OP_BINARY, {.function = RT_BINARY_MOD},
     {"int8 2: -7 7", "int8 2: 3 -3"}, GIVES("int8 2: 2 -2")},
    {"integer power", RT_OP_BINARY, {.function = RT_BINARY_POW},
     {"int64 3: 3 2 -1", "int32 3: 39 -1 -3"}, GIVES("int64 3: 4052555153018976267 0 -1")},
    {"unsigned order", RT_OP_BINARY, {.function = RT_BINARY_LESS},
     {"uint64 2: 1 18446744073709551615", "uint64: 2"}, GIVES("bool 2: 1 0")},
    {"long shift", RT_OP_BINARY, {.function = RT_BINARY_SHIFT_LEFT},
     {"uint8: 3", "uint8 3: 1 7 200"}, GIVES("uint8 3: 6 128 0")},
    {"where", RT_OP_WHERE, {0}, {"bool 2x1: 1 0", "2: 1 2", ": 9"}, GIVES("2x2: 1 2 9 9")},
    {"cast saturates", RT_OP_CAST, {.type = RT_INT32},
     {"4: -1.9 1e20 -inf nan"}, GIVES("int32 4: -1 2147483647 -2147483648 0")},
    {"cast wraps", RT_OP_CAST, {.type = RT_UINT8}, {"int32 2: 257 -1"}, GIVES("uint8 2: 1 255")},
    {"quantize", RT_OP_QUANTIZE, {0},
     {"4: 1 3 1000 -1000", ": 2", "int8: 1"}, GIVES("int8 4: 1 3 127 -128")},
    {"quantize down, within bounds", RT_OP_QUANTIZE, {.function = RT_WHOLE_FLOOR, .lowest = -2, .highest = 3},
     {"4: 1.9 -0.1 1000 -1000", ": 1", "int8: 0"}, GIVES("int8 4: 1 -1 3 -2")},
    {"quantize ties to odd", RT_OP_QUANTIZE, {.function = RT_WHOLE_ODD},
     {"4: 0.5 1.5 -2.5 2.4", ": 1", "int8: 0"}, GIVES("int8 4: 1 1 -3 2")},
    {"threshold by channel", RT_OP_THRESHOLD, {.axis = 1, .alpha = 2, .beta = -1},
     {"2x2: 1 1 3 -9", "2x2: 1 2 0 5"}, GIVES("2x2: 1 1 3 -1")},
    {"dequantize by axis", RT_OP_DEQUANTIZE, {0},
     {"uint8 2x2: 1 2 3 4", "2: 2 10", "uint8 2: 1 4"}, GIVES("2x2: 0 2 -10 0")},
    {"dequantize by block", RT_OP_DEQUANTIZE, {.axis = 1, .block_size = 2},
     {"int8 2x3: 1 1 1 1 1 1", "2x2: 2 3 4 5"}, GIVES("2x3: 2 2 3 4 4 5")},

    {"conv", RT_OP_CONV, {.strides = LIST(2, 2), .pads = LIST(1, 1, 0, 0)},
     {NINE, "1x1x2x2: 1 1 1 1", "1: 100"}, GIVES("1x1x2x2: 101 105 111 128")},
    {"grouped dilated conv", RT_OP_CONV, {.groups = 2, .dilations = LIST(2)},
     {"1x2x3: 1 2 3 4 5 6", "2x1x2: 1 10 1 -1"}, GIVES("1x2x1: 31 -2")},
    {"conv same lower", RT_OP_CONV, {.auto_pad = RT_AUTO_PAD_SAME_LOWER},
     {"float16 1x1x3: 1 2 3", "float16 1x1x2: 10 1"}, GIVES("float16 1x1x3: 1 12 23")},
    {"conv channels", RT_OP_CONV, {0}, {"1x3x4x4", "2x4x1x1"}, .complaint = "has 3 channels"},
    {"conv too small", RT_OP_CONV, {0}, {"1x1x2", "1x1x3"}, .complaint = "the window spans 3"},
    {"conv transpose", RT_OP_CONV_TRANSPOSE,
     {.strides = LIST(2), .pads = LIST(1, 0), .output_padding = LIST(1)},
     {"1x1x2: 1 10", "1x1x3: 1 2 3"}, GIVES("1x1x5: 2 13 20 30 0")},
    {"matmul", RT_OP_MATMUL, {.transpose_b = true},
     {SIX, "2x3: 1 0 0 1 1 1", "2: 10 20"}, GIVES("2x2: 11 26 14 35")},
    {"batched matmul", RT_OP_MATMUL, {.transpose_a = true},
     {"int32 2x1: 1 10", "int32 2x2x1: 1 2 3 4"}, GIVES("int32 2x1x1: 21 43")},
    {"matmul by a vector", RT_OP_MATMUL, {0}, {SIX, "3: 1 1 1"}, GIVES("2: 6 15")},
    {"matmul over nothing", RT_OP_MATMUL, {0}, {"2x0", "0x1"}, GIVES("2x1: 0 0")},
    {"matmul mismatch", RT_OP_MATMUL, {0}, {"2x3", "2x3"}, .complaint = "3 and 2, must be equal"},
    {"max pool", RT_OP_POOL,
     {.function = RT_REDUCE_MAX, .kernel = LIST(2, 2), .strides = LIST(2, 2), .ceil_mode = true},
     {NINE}, GIVES("1x1x2x2: 5 6 8 9", "int64 1x1x2x2: 4 5 7 8")},
    {"mean counts pads but not overhang", RT_OP_POOL,
     {.function = RT_REDUCE_MEAN, .kernel = LIST(3), .strides = LIST(2), .pads = LIST(1, 0),
      .ceil_mode = true, .count_include_pad = true},
     {"1x1x3: 3 6 9"}, GIVES("1x1x2: 3 7.5")},
    {"mean", RT_OP_REDUCE, {.function = RT_REDUCE_MEAN, .keep_dims = true},
     {SIX, "int64 1: -2"}, GIVES("1x3: 2.5 3.5 4.5")},
    {"max of nothing", RT_OP_REDUCE, {.function = RT_REDUCE_MAX},
     {"0x2", "int64 1: 0"}, GIVES("2: -inf -inf")},
    {"min of bools", RT_OP_REDUCE, {.function = RT_REDUCE_MIN},
     {"bool 2x2: 1 1 1 0", "int64 1: 1"}, GIVES("bool 2: 1 0")},
    {"log sum exp", RT_OP_REDUCE, {.function = RT_REDUCE_LOG_SUM_EXP},
     {"2: 1000 1000"}, GIVES(": 1000.6931")},
    {"last maximum", RT_OP_ARG_REDUCE, {.function = RT_REDUCE_MAX, .axis = 1, .last_index_wins = true},
     {"2x3: 7 7 1 0 -0 -1"}, GIVES("int64 2: 1 1")},
    {"cumsum", RT_OP_CUMSUM, {.exclusive = true, .reverse = true},
     {SIX, "int32: 1"}, GIVES("2x3: 5 3 0 11 6 0")},
    {"softmax", RT_OP_SOFTMAX, {0}, {"2x2: 1000 0 1000 -inf"}, GIVES("2x2: 0.5 1 0.5 0")},
    {"batch norm", RT_OP_BATCH_NORM, {.epsilon = 1},
     {"1x1x2: 1 5", "1: 3", "1: 10", "1: 1", "1: 3"}, GIVES("1x1x2: 10 16")},
    {"normalize", RT_OP_NORMALIZE, {.axis = 1},
     {"2x2: 1 5 2 0", "2: 1 10", ": 1"}, GIVES("2x2: 0 11 2 -9", "2x1: 3 1", "2x1: 0.5 1")},
    {"lrn", RT_OP_LRN, {.block_size = 2, .alpha = 2, .beta = 0.5},
     {"1x2x1: 3 4"}, GIVES("1x2x1: 0.6 1")},
    {"resize linear", RT_OP_RESIZE, {.function = RT_RESIZE_LINEAR},
     {"1x2: 0 4", "-", "2: 1 2"}, GIVES("1x4: 0 1 3 4")},
    {"resize nearest", RT_OP_RESIZE, {.rounding = RT_ROUND_PREFER_CEIL, .axes = LIST(1)},
     {"int64 1x4: 1 2 3 4", "0", "0", "int64 1: 2"}, GIVES("int64 1x2: 2 4")},
    {"resize antialias", RT_OP_RESIZE, {.function = RT_RESIZE_LINEAR, .antialias = true},
     {"4: 0 8 16 32", "-", "1: 0.5"}, GIVES("2: 5 23")},
    {"resize rounded corners", RT_OP_RESIZE,
     {.function = RT_RESIZE_LINEAR, .coordinates = RT_COORDINATES_ALIGN_CORNERS},
     {"5: 0 3 6 9 12", "-", "1: 0.5"}, GIVES("2: 0 12")},
    {"resize unrounded corners", RT_OP_RESIZE,
     {.function = RT_RESIZE_LINEAR, .coordinates = RT_COORDINATES_ALIGN_UNROUNDED},
     {"5: 0 3 6 9 12", "-", "1: 0.5"}, GIVES("2: 0 8")},
    {"crop and resize", RT_OP_RESIZE,
     {.function = RT_RESIZE_CUBIC, .coordinates = RT_COORDINATES_TF_CROP_AND_RESIZE,
      .alpha = -0.75, .beta = 99},
     {"3: 1 2 3", "2: 0.5 1.5", "-", "int64 1: 3"}, GIVES("3: 2 3 99")},

    {"identity", RT_OP_IDENTITY, {0}, {SIX}, GIVES(SIX)},
    {"require", RT_OP_REQUIRE, {0}, {"bool: 1"}, GIVES("bool: 1")},
    {"require the opposite", RT_OP_REQUIRE, {.reverse = true, .symbol = "taken"}, {"bool: 1"},
     .complaint = "taken"},
    {"reshape", RT_OP_RESHAPE, {0}, {SIX, "int64 3: 0 1 -1"}, GIVES("2x1x3: 1 2 3 4 5 6")},
    {"reshape no rows", RT_OP_RESHAPE, {0}, {"0x3x2", "int64 2: 0 -1"}, GIVES("0x6")},
    {"reshape mismatch", RT_OP_RESHAPE, {0},
     {SIX, "int64 2: 4 -1"}, .complaint = "6 elements are not a multiple of 4"},
    {"flatten", RT_OP_FLATTEN, {.axis = -1}, {"2x3x1"}, GIVES("6x1")},
    {"squeeze", RT_OP_SQUEEZE, {0}, {"1x2x1", "int64 1: -1"}, GIVES("1x2")},
    {"unsqueeze", RT_OP_UNSQUEEZE, {0}, {"2", "int64 2: -1 0"}, GIVES("1x2x1")},
    {"transpose", RT_OP_TRANSPOSE, {.axes = LIST(1, 0)}, {SIX}, GIVES("3x2: 1 4 2 5 3 6")},
    {"slice backward", RT_OP_SLICE, {0},
     {SIX, "int64 1: -1", "int64 1: -9223372036854775808", "int64 1: 1", "int64 1: -2"},
     GIVES("2x2: 3 1 6 4")},
    {"slice to nothing", RT_OP_SLICE, {0}, {SIX, "int64 1: 5", "int64 1: 1"}, GIVES("0x3")},
    {"split unevenly", RT_OP_SPLIT, {.axis = 1}, {SIX}, GIVES("2x2: 1 2 4 5", "2x1: 3 6")},
    {"split by sizes", RT_OP_SPLIT, {0},
     {"3: 1 2 3", "int64 3: 1 0 2"}, GIVES("1: 1", "0", "2: 2 3")},
    {"expand", RT_OP_EXPAND, {0}, {"2x1: 1 2", "int64 2: 1 2"}, GIVES("2x2: 1 1 2 2")},
    {"expand too far", RT_OP_EXPAND, {0},
     {"1", "int64 2: 4294967296 4294967296"}, .complaint = "too large"},
    {"tile", RT_OP_TILE, {0}, {"1x2: 1 2", "int64 2: 1 2"}, GIVES("1x4: 1 2 1 2")},
    {"depth to space", RT_OP_DEPTH_TO_SPACE, {.block_size = 2},
     {"1x8x1x1: 0 1 2 3 4 5 6 7"}, GIVES("1x2x2x2: 0 2 4 6 1 3 5 7")},
    {"space to depth", RT_OP_SPACE_TO_DEPTH, {.block_size = 2},
     {"1x2x2x2: 0 2 4 6 1 3 5 7"}, GIVES("1x8x1x1: 0 1 2 3 4 5 6 7")},
    {"concat", RT_OP_CONCAT, {.axis = -1},
     {"2x1: 7 8", "2x0", SIX}, GIVES("2x4: 7 1 2 3 8 4 5 6")},
    {"concat mismatch", RT_OP_CONCAT, {0}, {"1x20", "1x22"}, .complaint = "1x20 and 1x22"},
    {"pad and crop", RT_OP_PAD, {0},
     {SIX, "int64 4: 1 -1 -1 1", ": 9"}, GIVES("2x3: 9 9 9 2 3 9")},
    {"reflect twice", RT_OP_PAD, {.function = RT_PAD_REFLECT},
     {"3: 1 2 3", "int64 2: 3 1", "-", "int64 1: 0"}, GIVES("7: 2 3 2 1 2 3 2")},
    {"gather", RT_OP_GATHER, {.axis = 1}, {SIX, "int32 2: -1 0"}, GIVES("2x2: 3 1 6 4")},
    {"gather outside", RT_OP_GATHER, {0}, {SIX, "int64: 2"}, .complaint = "index 2 is out of range"},
    {"gather elements", RT_OP_GATHER_ELEMENTS, {0}, {SIX, "int64 1x2: 1 0"}, GIVES("1x2: 4 2")},
    {"gather nd", RT_OP_GATHER_ND, {.axis = 1}, {SIX, "int64 2x1: 2 0"}, GIVES("2: 3 4")},
    {"scatter adds", RT_OP_SCATTER_ELEMENTS, {.axis = 1, .function = RT_BINARY_ADD},
     {SIX, "int64 1x2: 1 1", "1x2: 10 20"}, GIVES("2x3: 1 32 3 4 5 6")},
    {"scatter nd", RT_OP_SCATTER_ND, {0},
     {SIX, "int64 1x1: -1", "1x3: 7 8 9"}, GIVES("2x3: 1 2 3 7 8 9")},
    {"shape", RT_OP_SHAPE, {0}, {"0x3"}, GIVES("int64 2: 0 3")},
    {"range", RT_OP_RANGE, {0}, {"int32: 5", "int32: 0", "int32: -2"}, GIVES("int32 3: 5 3 1")},
    {"real range", RT_OP_RANGE, {0}, {": 1", ": 2", ": 0.5"}, GIVES("2: 1 1.5")},
    {"trilu", RT_OP_TRILU, {0}, {SIX, "int64: 1"}, GIVES("2x3: 0 2 3 0 0 6")},

    {"top k ties", RT_OP_TOP_K, {0},
     {"5: 2 7 2 7 1", "int64 1: 3"}, GIVES("3: 7 7 2", "int64 3: 1 3 0")},
    {"top k of too few", RT_OP_TOP_K, {0}, {"2", "int64 1: 3"}, .complaint = "from 0 to 2, not 3"},
    {"nonzero", RT_OP_NONZERO, {0}, {"2x2: 0 5 nan 0"}, GIVES("int64 2x2: 0 1 1 0")},
    {"nms keeps a box on the threshold", RT_OP_NMS, {0},
     {"1x3x4: 0 0 2 2  0 0 2 1  2 2 0 0", "1x1x3: 0.5 0.4 0.5", "int64: 9", ": 0.5"},
     GIVES("int64 2x3: 0 0 0 0 0 1")},
    {"nms of nothing", RT_OP_NMS, {0}, {"1x0x4", "1x2x0", "int64: 9"}, GIVES("int64 0x3")},
    {"roi align", RT_OP_ROI_ALIGN, {.function = RT_REDUCE_MEAN, .output_shape = LIST(1, 2), .alpha = 0.5},
     {NINE, "1x4: 0 0 4 4", "int64 1: 0"}, GIVES("1x1x1x2: 2.5 3.5")},
    {"roi pool", RT_OP_ROI_POOL, {.output_shape = LIST(1, 2), .alpha = 0.5},
     {"1x1x2x4: 1 5 2 0  3 4 7 6", "1x5: 0 0 0 6 2"}, GIVES("1x1x1x2: 5 7")},
    {"grid sample", RT_OP_GRID_SAMPLE, {.function = RT_RESIZE_LINEAR, .coordinates = RT_COORDINATES_ALIGN_CORNERS},
     {"1x1x2x2: 1 2 3 4", "1x1x4x2: 0 0  1 -1  2 1  nan 0"}, GIVES("1x1x1x4: 2.5 2 2 0")},
    {"reflected grid sample", RT_OP_GRID_SAMPLE, {.padding = RT_PAD_REFLECT, .coordinates = RT_COORDINATES_ASYMMETRIC},
     {"1x1x3: 1 2 3", "1x3x1: -1 4 7"}, GIVES("1x1x3: 1 2 2")},
    {"fourier", RT_OP_FOURIER, {.one_sided = true}, {"2x1: 3 1"}, GIVES("2x2: 4 0 2 0")},
    {"inverse fourier of three", RT_OP_FOURIER, {.reverse = true, .one_sided = true},
     {"2x2: 6 0 -1.5 0.8660254", "int64: 3", "int64: 0"}, GIVES("3x1: 1 2 3")},
    {"determinant", RT_OP_DETERMINANT, {0}, {"2x2x2: 0 2 3 4  1 2 2 4"}, GIVES("2: -6 0")},
    {"running product", RT_OP_CUMSUM, {.function = RT_REDUCE_PRODUCT}, {"int32 3: 2 -3 4", "int32: 0"}, GIVES("int32 3: 2 -6 -24")},
    {"running log sum exp", RT_OP_CUMSUM, {.function = RT_REDUCE_LOG_SUM_EXP},
     {"3: -inf 1000 1000", "int32: 0"}, GIVES("3: -inf 1000 1000.6931")},
    {"lstm", RT_OP_LSTM, {.activations = LIST(LINEAR_GATES, RT_UNARY_RELU)},
     {"1x1x1: 1", "1x4x1: 1 2 3 4", "1x4x1: 1 0 0 0", "1x8", "-", "1x1x1: 1", "1x1x1: 10"},
     GIVES("1x1x1x1: 76", "1x1x1: 76", "1x1x1: 38")},
    {"gru", RT_OP_GRU, {.activations = LIST(LINEAR_GATES)},
     {"1x1x1: 1", "1x3x1: 0.25 2 1", "1x3x1: 0 0 3", "-", "-", "1x1x1: 4"},
     GIVES("1x1x1x1: 19.75")},
    {"rnn backward", RT_OP_RNN, {.direction = RT_REVERSE, .activations = LIST(RT_UNARY_RELU)},
     {"3x1x1: 1 2 3", "1x1x1: 1", "1x1x1: 10", "-", "int32 1: 2"},
     GIVES("3x1x1x1: 21 2 0", "1x1x1: 21")},
};
// clang-format on

const int operator_case_count = COUNT_OF(operator_cases);
