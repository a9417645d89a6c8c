// The quantizers of QONNX.
#include "frontend/tables/rows.h"

// clang-format off

#define INT_QUANT(onnx) \
    ROW(onnx, 1, 4, 4, 1, import_int_quant), \
    RULES({READ("signed", FLAG)}, {READ("narrow", FLAG)}, {READ("rounding_mode", TEXT)}), \
    .limits = "One constant bit width. Past 16 bits, only constants stay off the host."

static const onnx_operator rows[] = {
    {ROW("BipolarQuant", 1, 2, 2, 1, import_bipolar_quant)},
    {INT_QUANT("IntQuant")},
    {ROW("MultiThreshold", 1, 2, 2, 1, import_multi_threshold),
     RULES({SETS("out_scale", REAL, alpha), .fallback = 1}, {SETS("out_bias", REAL, beta)},
           {READ("out_dtype", TEXT)}, {READ("data_layout", TEXT)})},
    {INT_QUANT("Quant")},
    {ROW("Trunc", 1, 5, 6, 1, import_trunc),
     RULES({READ("signed", FLAG)}, {READ("narrow", FLAG)}, {READ("rounding_mode", TEXT)}),
     .limits = "Constant bit widths."},
};

static const left_out_operator left_out[] = {
    {"FloatQuant", "it rounds to small floats, and the core works in integers. Train with an integer quantizer"},
    {"DebugMarker Im2Col MaxPoolNHWC QuantAvgPool2d XnorPopcountMatMul",
     "it belongs to a step of FINN's own compiler. Use the model as it was exported"},
};

// clang-format on

const operator_domain qonnx_domain = {
    .title = "QONNX",
    .names = (const char *const[]){"qonnx.custom_op.general", "finn.custom_op.general",
                                   "onnx.brevitas", NULL},
    ROWS(rows),
    LEFT_OUT(left_out),
};
