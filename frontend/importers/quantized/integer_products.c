// Products of integers, and the dynamic quantization that usually feeds them.
//
// A dynamic quantizer scales each tensor by its own range, on every run. The core's scales are
// fixed, so such a tensor is passed on in real numbers with a scale of 1, and is calibrated as any
// other is. The weights stay the model's own integers.
#include "frontend/attributes.h"
#include "frontend/importers/attention.h"
#include "frontend/importers/importers.h"
#include "frontend/importers/quantized/quantized.h"
#include "frontend/phrases.h"

#include <string.h>

typedef bool reader_test(const scope *names, const Onnx__NodeProto *reader, size_t input);

// False also if the readers cannot all be seen, as in a function or beside a subgraph.
static bool all_readers(const scope *names, const char *name, reader_test *test) {
    const Onnx__GraphProto *graph = names->proto;
    const frontend_options *options = names->import->options;
    if (!graph)
        return false;
    bool all = true;
    for (size_t i = 0; i < graph->n_output; i++)
        all &= strcmp(or_empty(graph->output[i]->name), name) != 0;
    for (int i = 0; i < options->output_count; i++)
        all &= strcmp(options->outputs[i], name) != 0;
    int readers = 0;
    for (size_t n = 0; n < graph->n_node && all; n++)
        for (size_t i = 0; i < graph->node[n]->n_input; i++)
            if (strcmp(graph->node[n]->input[i], name) == 0) {
                all &= test(names, graph->node[n], i);
                readers++;
            }
    return all && readers > 0;
}

static bool is_operator(const Onnx__NodeProto *node, const char *name) {
    return strcmp(or_empty(node->op_type), name) == 0 && node->n_output > 0;
}

static bool casts_to_float(const scope *names, const Onnx__NodeProto *reader, size_t input) {
    (void)names, (void)input;
    for (size_t i = 0; i < reader->n_attribute && is_operator(reader, "Cast"); i++)
        if (strcmp(or_empty(reader->attribute[i]->name), "to") == 0)
            return reader->attribute[i]->i == RT_FLOAT32 || reader->attribute[i]->i == RT_FLOAT16;
    return false;
}

static bool takes_scales(const Onnx__NodeProto *reader) {
    return is_operator(reader, "MatMulIntegerToFloat") || is_operator(reader, "QAttention");
}

static bool multiplies_into_floats(const scope *names, const Onnx__NodeProto *reader,
                                   size_t input) {
    const bool is_product =
        is_operator(reader, "MatMulInteger") || is_operator(reader, "ConvInteger");
    return input < 2 && (takes_scales(reader) ||
                         (is_product && all_readers(names, reader->output[0], casts_to_float)));
}

static bool applies_scale(const scope *names, const Onnx__NodeProto *reader, size_t input) {
    (void)names, (void)input;
    return is_operator(reader, "Mul") || takes_scales(reader);
}

static bool gives_up_dynamic_scale(node_import *node) {
    importer *import = node->scope->import;
    if (import->options->keeps_dynamic_scales)
        return false;
    if (!import->has_told_of_dynamic_scales)
        diag_note(import->log,
                  "%s scales its activations anew on each run. Its quantized weights are kept, "
                  "and those activations get fixed scales from the calibration samples",
                  import->file->path);
    return import->has_told_of_dynamic_scales = true;
}

typedef struct {
    int integers, scale, zero_point;
} quantized;

static quantized quantize_by_range(node_import *node, int x) {
    const int least = EMIT(node, RT_OP_REDUCE, ATTRIBUTES(.function = RT_REDUCE_MIN), x);
    const int most = EMIT(node, RT_OP_REDUCE, ATTRIBUTES(.function = RT_REDUCE_MAX), x);
    const int low = emit_with_number(node, RT_BINARY_MIN, least, 0);
    const int span =
        emit_binary(node, RT_BINARY_SUB, emit_with_number(node, RT_BINARY_MAX, most, 0), low);
    const int scale = emit_where(node, emit_with_number(node, RT_BINARY_EQUAL, span, 0),
                                 emit_scalar_like(node, x, 1),
                                 emit_with_number(node, RT_BINARY_DIV, span, UINT8_MAX));
    const int zero_point =
        EMIT(node, RT_OP_QUANTIZE, NULL, emit_function(node, RT_UNARY_NEG, low), scale);
    return (quantized){EMIT(node, RT_OP_QUANTIZE, NULL, x, scale, zero_point), scale, zero_point};
}

void import_dynamic_quantize(node_import *node) {
    const int x = node->inputs[0];
    char *const *names = node->proto->output;
    expect_float(node, x, "its input");
    const bool is_relaxed =
        node->output_count == 3 && all_readers(node->scope, names[0], multiplies_into_floats) &&
        all_readers(node->scope, names[1], applies_scale) && gives_up_dynamic_scale(node);
    const quantized result =
        is_relaxed ? (quantized){x, emit_scalar_like(node, x, 1), emit_scalar_like(node, x, 0)}
                   : quantize_by_range(node, x);
    set_output(node, 0, result.integers);
    set_output(node, 1, result.scale);
    set_output(node, 2, result.zero_point);
}

int emit_dynamically_rounded(node_import *node, int x) {
    if (gives_up_dynamic_scale(node))
        return x;
    const quantized whole = quantize_by_range(node, x);
    return emit_dequantized(node, whole.integers, whole.scale, whole.zero_point, 0);
}

// A float is what a dynamic quantizer has passed on.
static int real_operand(node_import *node, int x, int scale, int zero_point, int axis) {
    if (!rt_type_is_float(tensor_of(node, x).type))
        return emit_dequantized(node, x, scale, zero_point, axis);
    const rt_tensor factor = tensor_of(node, scale);
    const bool is_one = factor.data && rt_elements(&factor) == 1 && rt_get_real(&factor, 0) == 1;
    return scale == RT_NO_VALUE || is_one ? x : emit_binary(node, RT_BINARY_MUL, x, scale);
}

// A convolution works in float32 alone, so it takes four bits of each weight at a time.
static int convolve_in_halves(node_import *node, int x, int weights) {
    const int high = emit_function(node, RT_UNARY_ROUND, emit_scaled(node, weights, 1.0 / 16));
    const int halves[] = {high,
                          emit_binary(node, RT_BINARY_SUB, weights, emit_scaled(node, high, 16))};
    int sums[2];
    for (int i = 0; i < 2; i++)
        sums[i] =
            emit_cast(node, EMIT(node, RT_OP_CONV, &node->attributes, x, halves[i]), RT_INT32);
    return emit_sum(node, emit_scaled(node, sums[0], 16), sums[1]);
}

void import_integer_product(node_import *node) {
    const bool convolves = node->row->op == RT_OP_CONV;
    const int *inputs = node->inputs;
    check_padding(node);
    int a = real_operand(node, inputs[0], RT_NO_VALUE, inputs[2], convolves ? 1 : -2);
    int b = real_operand(node, inputs[1], RT_NO_VALUE, inputs[3], convolves ? 0 : -1);
    if (all_readers(node->scope, node->proto->output[0], casts_to_float)) {
        node->outputs[0] = EMIT(node, node->row->op, &node->attributes, a, b);
        return;
    }
    // Sums pass 2^24, where float32 stops being exact.
    node->outputs[0] = convolves ? convolve_in_halves(node, a, b)
                                 : EMIT(node, RT_OP_MATMUL, NULL, emit_cast(node, a, RT_INT32),
                                        emit_cast(node, b, RT_INT32));
}

static void finish_matmul(node_import *node, int a, int b, int bias, int like) {
    const int product = EMIT(node, RT_OP_MATMUL, NULL, emit_cast(node, a, RT_FLOAT32), b,
                             bias == RT_NO_VALUE ? bias : emit_cast(node, bias, RT_FLOAT32));
    node->outputs[0] = emit_cast(node, product, tensor_of(node, like).type);
}

void import_dynamic_matmul(node_import *node) {
    const int *inputs = node->inputs;
    const int a = emit_dynamically_rounded(node, inputs[0]);
    finish_matmul(node, a, emit_dequantized(node, inputs[1], inputs[2], inputs[3], -1), inputs[4],
                  inputs[0]);
}

void import_matmul_to_float(node_import *node) {
    const int *inputs = node->inputs;
    const int a = real_operand(node, inputs[0], inputs[2], inputs[4], -1);
    finish_matmul(node, a, real_operand(node, inputs[1], inputs[3], inputs[5], -1), inputs[6],
                  inputs[2]);
}

void import_quantized_attention(node_import *node) {
    enum { INPUT, WEIGHTS, BIAS, INPUT_SCALE, WEIGHT_SCALE, MASK, INPUT_ZERO, WEIGHT_ZERO, PAST };
    const int *inputs = node->inputs;
    expect_rank(node, inputs[WEIGHTS], "its weights", 2, 2);
    const int x = real_operand(node, inputs[INPUT], inputs[INPUT_SCALE], inputs[INPUT_ZERO], -1);
    const int weights =
        emit_dequantized(node, inputs[WEIGHTS], inputs[WEIGHT_SCALE], inputs[WEIGHT_ZERO], -1);
    finish_matmul(node, x, weights, inputs[BIAS], inputs[BIAS]);
    import_projected_attention(node, node->outputs[0], inputs[MASK], inputs[PAST], RT_NO_VALUE);
}

// Its weights are transposed, and have a scale for each direction, or for each of its columns too.
static int recurrent_weights(node_import *node, int weights, int first_number) {
    int numbers[2];
    for (int i = 0; i < 2; i++) {
        numbers[i] = emit_cast(node, node->inputs[first_number + i], RT_FLOAT32);
        numbers[i] =
            RESHAPED(node, numbers[i], known_length(node, weights, 0, "its weights"), 1, -1);
    }
    const int centred =
        emit_binary(node, RT_BINARY_SUB, emit_cast(node, weights, RT_FLOAT32), numbers[1]);
    return PERMUTED(node, emit_binary(node, RT_BINARY_MUL, centred, numbers[0]), 0, 2, 1);
}

void import_dynamic_lstm(node_import *node) {
    enum { LSTM_INPUTS = 8 };
    for (int i = LSTM_INPUTS; i < LSTM_INPUTS + 4; i++)
        if (node->inputs[i] == RT_NO_VALUE)
            refuse(node, "a scale or a zero point of its weights is missing");
    (void)gives_up_dynamic_scale(node);
    node->inputs[1] = recurrent_weights(node, node->inputs[1], LSTM_INPUTS);
    node->inputs[2] = recurrent_weights(node, node->inputs[2], LSTM_INPUTS + 2);
    node->input_count = LSTM_INPUTS;
    import_recurrent(node);
}
