// The shorthand in which the operator tables are written.
#pragma once

#include "frontend/emit.h"
#include "frontend/importers/importers.h"
#include "frontend/importers/quantized/quantized.h"
#include "frontend/tables/domains.h"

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
#define SMALL_EPSILON {SETS("epsilon", REAL, epsilon), .fallback = 1e-12}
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
#define GRID_RULES \
    RULES({SETS("mode", INTEGER, function), \
           CHOICES({"linear", RT_RESIZE_LINEAR}, {"bilinear", RT_RESIZE_LINEAR}, {"nearest", RT_RESIZE_NEAREST}, \
                   {"cubic", RT_RESIZE_CUBIC}, {"bicubic", RT_RESIZE_CUBIC})}, \
          {SETS("padding_mode", INTEGER, padding), \
           CHOICES({"zeros", RT_PAD_CONSTANT}, {"border", RT_PAD_EDGE}, {"reflection", RT_PAD_REFLECT})}, \
          {READ("align_corners", FLAG)})
#define FUSED_ATTENTION \
    {READ("num_heads", INTEGER), .required = true, .positive = true}, {READ("scale", REAL)}, \
    {READ("mask_filter_value", REAL)}, {READ("unidirectional", FLAG)}
#define SELF_ATTENTION \
    FUSED_ATTENTION, {READ("do_rotary", FLAG), .fixed = true}, {READ("past_present_share_buffer", FLAG), .fixed = true}
#define RECURRENCE \
    {READ("activation_alpha", REALS)}, {READ("activation_beta", REALS)}, {READ("activations", TEXTS)}, \
    {SETS("clip", REAL, alpha)}, {READ("hidden_size", INTEGER), .positive = true}, \
    {SETS("direction", INTEGER, direction), \
     CHOICES({"forward", RT_FORWARD}, {"reverse", RT_REVERSE}, {"bidirectional", RT_BIDIRECTIONAL})}, \
    {SETS("layout", FLAG, batch_first), .since = 14}, {READ("output_sequence", FLAG), .until = 6}
#define QUANTIZATION(dtype_since) \
    {SETS("axis", INTEGER, axis), .fallback = 1, .since = 13}, \
    {SETS("block_size", INTEGER, block_size), .since = 21}, \
    {SETS("output_dtype", INTEGER, type), .since = (dtype_since)}

// The start of a row: name, first opset, {least inputs, most inputs, most outputs}, importer.
#define ROW(onnx, first, least, most, outputs, importer) \
    .name = (onnx), .since = (first), .arity = {least, most, outputs}, .import = (importer)
#define DIRECT(onnx, first, least, most, outputs, OP) \
    ROW(onnx, first, least, most, outputs, import_direct), .op = RT_OP_##OP
#define UNARY(onnx, first, FUNCTION) DIRECT(onnx, first, 1, 1, 1, UNARY), .function = RT_UNARY_##FUNCTION

#define DYNAMIC_LIMIT "`compile` calibrates a fixed scale in place of the one found on each run."
#define SPATIAL_LIMIT "One to three spatial axes."
#define ROWS(table) .rows = (table), .row_count = COUNT_OF(table)
#define LEFT_OUT(table) .left_out = (table), .left_out_count = COUNT_OF(table)

// clang-format on
