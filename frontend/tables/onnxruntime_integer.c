// The operators that ONNX Runtime's quantizers write.
#include "frontend/tables/rows.h"

// clang-format off

static const onnx_operator rows[] = {
    {ROW("DequantizeLinear", 1, 2, 3, 1, import_quantize), .op = RT_OP_DEQUANTIZE, RULES(AXIS(1))},
    {ROW("QuantizeLinear", 1, 2, 3, 1, import_quantize), .op = RT_OP_QUANTIZE, RULES(AXIS(1))},
};

// clang-format on

const operator_domain onnxruntime_integer_domain = {
    .title = "ONNX Runtime's quantized operators",
    .names = (const char *const[]){"com.microsoft", NULL},
    ROWS(rows),
};
