// Cast, QuantizeLinear and DequantizeLinear. A narrow type's values are held in a wider one.
#include "frontend/attributes.h"
#include "frontend/importers/quantized/quantized.h"
#include "frontend/phrases.h"
#include "frontend/scope.h"
#include "frontend/tensor_data.h"

static int emit_narrow_float(node_import *node, int x, const narrow_type *type) {
    const bool saturates = type->bits < 16 && integer_attribute(node, "saturate", 1);
    if (type->wide != RT_FLOAT32 || type->lowest > 0 || (type->bits < 16 && !saturates))
        refuse(node, "it makes a type that is supported only in constants. Values can be converted "
                     "to bfloat16, to the signed float8 and float4 types with saturation, and by "
                     "QuantizeLinear to integers of 2 and 4 bits");
    x = emit_cast(node, x, RT_FLOAT32);
    if (saturates)
        x = EMIT(
            node, RT_OP_UNARY,
            ATTRIBUTES(.function = RT_UNARY_CLIP, .alpha = type->lowest, .beta = type->highest), x);
    x = EMIT(node, RT_OP_UNARY,
             ATTRIBUTES(.function = RT_UNARY_SHORTEN, .alpha = type->fraction_bits,
                        .beta = 1 - type->bias),
             x);
    value_set_narrow_type(node->scope->graph, x, type);
    return x;
}

// The result gets a value of its own, which is not known as narrow.
static int emit_wide(node_import *node, int x, rt_type type) {
    const rt_tensor tensor = tensor_of(node, x);
    if (!value_narrow_type(node->scope->graph, x) || tensor.type != type)
        return emit_cast(node, x, type);
    return tensor.data ? emit_constant(node, tensor)
                       : emit_cast(node, emit_cast(node, x, RT_FLOAT64), type);
}

static void convert(node_import *node, const narrow_type *narrow, int64_t type) {
    const char *problem = narrow ? NULL : unsupported_type(node->scope->import->scratch, type);
    if (problem)
        refuse(node, "it converts to %s", problem);
    node->outputs[0] = narrow ? emit_narrow_float(node, node->inputs[0], narrow)
                              : emit_wide(node, node->inputs[0], (rt_type)type);
}

void import_cast(node_import *node) {
    convert(node, find_narrow_type(node->attributes.type), node->attributes.type);
}

void import_cast_like(node_import *node) {
    convert(node, value_narrow_type(node->scope->graph, node->inputs[1]),
            tensor_of(node, node->inputs[1]).type);
}

static int along_axis(node_import *node, int numbers) {
    const rt_tensor tensor = tensor_of(node, numbers);
    if (node->attributes.block_size)
        refuse(node, "blocks are supported only where the result is an integer");
    if (rt_elements(&tensor) == 1)
        return numbers;
    const int x = node->inputs[0];
    return emit_trailing_ones(
        node, numbers, known_rank(node, x) - 1 - resolved_axis(node, x, node->attributes.axis));
}

static int quantize_to_float(node_import *node, const narrow_type *type) {
    int x = emit_binary(node, RT_BINARY_DIV, emit_cast(node, node->inputs[0], RT_FLOAT32),
                        along_axis(node, emit_cast(node, node->inputs[1], RT_FLOAT32)));
    if (node->inputs[2] != RT_NO_VALUE)
        x = emit_sum(node, x, along_axis(node, node->inputs[2]));
    return emit_narrow_float(node, x, type);
}

void import_quantize(node_import *node) {
    rt_attributes *with = &node->attributes;
    const bool quantizes = node->row->op == RT_OP_QUANTIZE;
    const narrow_type *narrow = quantizes && node->inputs[2] != RT_NO_VALUE
                                    ? value_narrow_type(node->scope->graph, node->inputs[2])
                                    : find_narrow_type(with->type);
    if (narrow && quantizes && narrow->wide == RT_FLOAT32) {
        node->outputs[0] = quantize_to_float(node, narrow);
        return;
    }
    if (narrow)
        with->type = narrow->wide;
    if (narrow && quantizes) {
        with->lowest = (int64_t)narrow->lowest;
        with->highest = (int64_t)narrow->highest;
    }
    const char *problem =
        with->type ? unsupported_type(node->scope->import->scratch, with->type) : NULL;
    if (problem)
        refuse(node, "its output has %s", problem);
    import_direct(node);
}

int emit_dequantized(node_import *node, int integers, int scale, int zero_point, int axis) {
    scale = scale == RT_NO_VALUE ? builder_scalar(&node->scope->graph->builder, RT_FLOAT32, 1)
                                 : emit_cast(node, scale, RT_FLOAT32);
    const rt_tensor scales = tensor_of(node, scale), zeros = tensor_of(node, zero_point);
    // ONNX Runtime's operators let one of the two be a single number beside a list.
    if (zero_point != RT_NO_VALUE && rt_elements(&scales) != rt_elements(&zeros)) {
        int *single = rt_elements(&scales) == 1 ? &scale : &zero_point;
        *single = EMIT(node, RT_OP_EXPAND, NULL, *single,
                       EMIT(node, RT_OP_SHAPE, NULL, single == &scale ? zero_point : scale));
    }
    return EMIT(node, RT_OP_DEQUANTIZE, ATTRIBUTES(.axis = axis), integers, scale, zero_point);
}
