// The importers of conversions between types, and of the forms that quantizers write.
#pragma once

#include "frontend/import.h"

// conversions.c
void import_cast(node_import *node);
void import_cast_like(node_import *node);
void import_quantize(node_import *node);
// Either of the last two may be absent. A scale of several numbers lies along `axis`.
int emit_dequantized(node_import *node, int integers, int scale, int zero_point, int axis);

// qlinear.c. The row's `op` and `function` say what is done between the conversions.
void import_qlinear_conv(node_import *node);
void import_qlinear_matmul(node_import *node);
void import_qgemm(node_import *node);
void import_qlinear_binary(node_import *node);
void import_qlinear_unary(node_import *node);
void import_qlinear_pool(node_import *node);
void import_qlinear_reduce_mean(node_import *node);
void import_qlinear_softmax(node_import *node);
void import_qlinear_concat(node_import *node);
void import_qlinear_where(node_import *node);

// integer_products.c
void import_dynamic_quantize(node_import *node);
void import_integer_product(node_import *node);
void import_dynamic_matmul(node_import *node);
void import_matmul_to_float(node_import *node);
void import_quantized_attention(node_import *node);
void import_dynamic_lstm(node_import *node);
// The real values that a product reads, where the model quantizes `x` by its range on each run.
int emit_dynamically_rounded(node_import *node, int x);

// packed_weights.c
void import_matmul_n_bits(node_import *node);

// qonnx.c
void import_int_quant(node_import *node);
void import_bipolar_quant(node_import *node);
void import_trunc(node_import *node);
void import_multi_threshold(node_import *node);
