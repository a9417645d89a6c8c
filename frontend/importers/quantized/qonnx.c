// QONNX's quantizers, which take floats and give floats. Brevitas, FINN and hls4ml use them.
#include "frontend/attributes.h"
#include "frontend/importers/quantized/quantized.h"
#include "frontend/phrases.h"

#include <math.h>
#include <string.h>
#include <strings.h>

enum { MOST_BITS = 32 };

typedef struct {
    int64_t low, high;
    rt_whole positive, negative; // how values of each sign are rounded
} levels;

static bool is_number(const node_import *node, int value, double *number) {
    const rt_tensor tensor = tensor_of(node, value);
    if (!tensor.data || rt_elements(&tensor) < 1)
        return false;
    *number = rt_get_real(&tensor, 0);
    for (int64_t i = 1, count = rt_elements(&tensor); i < count; i++)
        if (rt_get_real(&tensor, i) != *number)
            return false;
    return true;
}

static int bit_width(node_import *node, int value) {
    double bits = 0;
    if (!is_number(node, value, &bits) || !(bits >= 1 && bits <= MOST_BITS) || bits != rint(bits)) {
        refuse(node, "its bit width must be one constant whole number from 1 to %d", MOST_BITS);
        return 2;
    }
    return (int)bits;
}

static levels levels_of(node_import *node, int bits, bool is_signed, bool is_narrow,
                        const char *usual_mode) {
    static const struct {
        const char *name;
        rt_whole positive, negative;
    } modes[] = {
        {"ROUND", RT_WHOLE_EVEN, RT_WHOLE_EVEN},
        {"HALF_EVEN", RT_WHOLE_EVEN, RT_WHOLE_EVEN},
        {"FLOOR", RT_WHOLE_FLOOR, RT_WHOLE_FLOOR},
        {"CEIL", RT_WHOLE_CEILING, RT_WHOLE_CEILING},
        {"UP", RT_WHOLE_CEILING, RT_WHOLE_FLOOR},
        {"DOWN", RT_WHOLE_FLOOR, RT_WHOLE_CEILING},
        {"ROUND_TO_ZERO", RT_WHOLE_FLOOR, RT_WHOLE_CEILING},
        {"HALF_UP", RT_WHOLE_HALF_UP, RT_WHOLE_HALF_DOWN},
        {"HALF_DOWN", RT_WHOLE_HALF_DOWN, RT_WHOLE_HALF_UP},
    };
    const Onnx__AttributeProto *given = find_attribute(&node->given, "rounding_mode");
    const char *name = given ? bytes_as_string(node, given->s) : usual_mode;
    const int64_t count = INT64_C(1) << bits;
    const int64_t low = is_signed ? is_narrow - count / 2 : 0;
    const int64_t high = is_signed ? count / 2 - 1 : count - 1 - is_narrow;
    for (int i = 0; i < COUNT_OF(modes); i++)
        if (strcasecmp(name, modes[i].name) == 0)
            return (levels){low, high, modes[i].positive,
                            low < 0 ? modes[i].negative : modes[i].positive};
    refuse(node,
           "its rounding_mode is '%s', and must be ROUND, HALF_EVEN, HALF_UP, HALF_DOWN, FLOOR, "
           "CEIL, UP or DOWN",
           name);
    return (levels){low, high, RT_WHOLE_EVEN, RT_WHOLE_EVEN};
}

static rt_type narrowest_type(int64_t low, int64_t high) {
    if (low >= INT8_MIN && high <= (low < 0 ? INT8_MAX : UINT8_MAX))
        return high <= INT8_MAX ? RT_INT8 : RT_UINT8;
    if (low >= INT16_MIN && high <= (low < 0 ? INT16_MAX : UINT16_MAX))
        return high <= INT16_MAX ? RT_INT16 : RT_UINT16;
    return RT_INT64;
}

static int round_once(node_import *node, int x, double scale, int64_t zero, int64_t low,
                      int64_t high, rt_whole rounding) {
    graph_builder *builder = &node->scope->graph->builder;
    if (low == high)
        return emit_with_number(node, RT_BINARY_MUL, x, 0);
    // QONNX adds the zero point before it rounds, and ONNX after.
    rounding = rounding == RT_WHOLE_EVEN && zero % 2 ? RT_WHOLE_ODD : rounding;
    const int step = emit_scalar_like(node, x, scale);
    const int zero_point = builder_scalar(builder, narrowest_type(low, high), (double)zero);
    const int integers =
        EMIT(node, RT_OP_QUANTIZE, ATTRIBUTES(.function = rounding, .lowest = low, .highest = high),
             x, step, zero_point);
    return EMIT(node, RT_OP_DEQUANTIZE, NULL, integers, step, zero_point);
}

// Where the two signs round differently, each is rounded alone, and one of the results is 0.
static int round_by_sign(node_import *node, int x, double scale, int64_t zero, levels to) {
    if (to.positive == to.negative)
        return round_once(node, x, scale, zero, to.low, to.high, to.positive);
    const int above = round_once(node, x, scale, 0, 0, to.high, to.positive);
    return emit_sum(node, above, round_once(node, x, scale, 0, to.low, 0, to.negative));
}

static int with_operand(node_import *node, rt_binary function, int x, int operand) {
    const double neutral = function == RT_BINARY_MUL || function == RT_BINARY_DIV;
    double number = 0;
    if (is_number(node, operand, &number))
        return number == neutral ? x : emit_with_number(node, function, x, number);
    return emit_binary(node, function, x, emit_cast(node, operand, tensor_of(node, x).type));
}

static int in_steps(node_import *node, int x, int scale, int zero) {
    return with_operand(node, RT_BINARY_ADD, with_operand(node, RT_BINARY_DIV, x, scale), zero);
}

static int from_steps(node_import *node, int x, int scale, int zero) {
    return with_operand(node, RT_BINARY_MUL, with_operand(node, RT_BINARY_SUB, x, zero), scale);
}

// (round(x / scale + zero), within the levels, - zero) * scale.
static int rounded(node_import *node, int x, int scale, int zero, levels to) {
    double step = 0, zero_point = 0;
    expect_float(node, x, "its input");
    if (is_number(node, scale, &step) && step > 0 && is_number(node, zero, &zero_point) &&
        zero_point == rint(zero_point) && zero_point >= (double)to.low &&
        zero_point <= (double)to.high && (zero_point == 0 || to.positive == to.negative))
        return round_by_sign(node, x, step, (int64_t)zero_point, to);
    return from_steps(node, round_by_sign(node, in_steps(node, x, scale, zero), 1, 0, to), scale,
                      zero);
}

// -size below zero, and size from there on.
static int two_valued(node_import *node, int x, double size) {
    return EMIT(node, RT_OP_THRESHOLD, ATTRIBUTES(.alpha = 2 * size, .beta = -size), x,
                RESHAPED(node, emit_scalar_like(node, x, 0), 1, 1));
}

void import_int_quant(node_import *node) {
    const int x = node->inputs[0], scale = node->inputs[1], zero = node->inputs[2];
    const int bits = bit_width(node, node->inputs[3]);
    const bool is_signed = integer_attribute(node, "signed", 1);
    const levels to =
        levels_of(node, bits, is_signed, integer_attribute(node, "narrow", 1), "ROUND");
    if (bits == 1 && is_signed)
        node->outputs[0] =
            from_steps(node, two_valued(node, in_steps(node, x, scale, zero), 1), scale, zero);
    else
        node->outputs[0] = rounded(node, x, scale, zero, to);
}

void import_bipolar_quant(node_import *node) {
    node->outputs[0] =
        with_operand(node, RT_BINARY_MUL, two_valued(node, node->inputs[0], 1), node->inputs[1]);
}

// The first version of Trunc has five inputs, keeps its input's scale, and saturates nothing.
void import_trunc(node_import *node) {
    const int scale = node->inputs[1], zero = node->inputs[2];
    const bool has_output_scale = node->input_count == 6;
    const int input_bits = bit_width(node, node->inputs[3]),
              output_bits = bit_width(node, node->inputs[node->input_count - 1]);
    const int64_t most = INT64_C(1) << input_bits;
    const int whole = rounded(node, node->inputs[0], scale, zero,
                              (levels){-most, most - 1, RT_WHOLE_EVEN, RT_WHOLE_EVEN});
    double divisor = ldexp(1, input_bits - output_bits), ratio = 1;
    if (has_output_scale &&
        !is_number(node, emit_binary(node, RT_BINARY_DIV, node->inputs[4], scale), &ratio))
        refuse(node, "its output's scale must be one constant multiple of its input's");
    divisor = has_output_scale ? exp2(rint(log2(ratio))) : divisor;
    const levels to = has_output_scale
                          ? levels_of(node, output_bits, integer_attribute(node, "signed", 1),
                                      integer_attribute(node, "narrow", 0), "FLOOR")
                          : levels_of(node, output_bits + 2, true, false, "FLOOR");
    const int coarse_zero = emit_scaled(node, emit_cast(node, zero, RT_FLOAT32), 1 / divisor);
    const int cut = rounded(node, whole, emit_scaled(node, scale, divisor), coarse_zero, to);
    node->outputs[0] = emit_scaled(node, cut, ratio / divisor);
    if (!has_output_scale)
        node->outputs[0] = with_operand(
            node, RT_BINARY_ADD, node->outputs[0],
            emit_binary(node, RT_BINARY_MUL, emit_scaled(node, coarse_zero, 1 - divisor), scale));
}

void import_multi_threshold(node_import *node) {
    const Onnx__AttributeProto *given = find_attribute(&node->given, "data_layout");
    const char *layout = given ? bytes_as_string(node, given->s) : "";
    const bool channels_last = *layout && layout[strlen(layout) - 1] == 'C';
    const rt_tensor thresholds = tensor_of(node, node->inputs[1]);
    for (int64_t i = 0; thresholds.data && i < rt_elements(&thresholds); i++)
        if (!isfinite(rt_get_real(&thresholds, i)))
            refuse(node, "one of its thresholds is infinite or NaN");
    node->attributes.axis = channels_last || tensor_of(node, node->inputs[0]).rank == 1 ? -1 : 1;
    node->outputs[0] = EMIT(node, RT_OP_THRESHOLD, &node->attributes,
                            emit_cast(node, node->inputs[0], RT_FLOAT32), node->inputs[1]);
}
