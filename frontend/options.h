// What the user can say about how a model is imported.
#pragma once

#include "runtime/graph/tensor.h"

typedef struct {
    const char *name; // of a model's input; NULL stands for the only one
    rt_tensor tensor;
} named_tensor;

// An operator that the user implements in C. Its node is an RT_OP_CUSTOM whose `index` counts in
// frontend_options.custom. The ONNX node's attributes follow its inputs as constant tensors, in
// the order of their names (a string is uint8).
typedef struct {
    const char *op;       // "DeformWarp", or with its domain, "com.example.DeformWarp"
    const char *node;     // the one node that this is for, or NULL for every node of that operator
    const char *function; // the C symbol
    // RT_NO_TYPE, a rank of RT_UNKNOWN and a first dimension of RT_UNKNOWN are the first input's.
    const rt_tensor *outputs;
    int output_count;
} custom_operator;

typedef struct {
    const char *input, *output;
} state_pair;

// Zeroed, or a NULL pointer to it, imports the whole model as it is declared.
typedef struct {
    // --shape: only ranks and dimensions are read. They override the declared ones, and fix the
    // same symbols in other inputs. Of two for one input, the later wins.
    const named_tensor *shapes;
    // --const: of any type, converted to the input's, and given its declared shape if that has as
    // many elements. Such an input is no longer an input.
    const named_tensor *constants;
    const char *const *inputs, *const *outputs; // --inputs and --outputs: tensors to cut at
    const custom_operator *custom;
    const state_pair *states; // --state: neither of a pair is then a port
    int shape_count, constant_count, input_count, output_count, custom_count, state_count;
    // For `coverage`: unsupported nodes are recorded in the model's origins, and are not errors.
    bool keep_unsupported;
    // For `run`: dynamic quantization is done as the model has it, and is not left to calibration.
    bool keeps_dynamic_scales;
} frontend_options;

typedef struct {
    const char *name;
    rt_tensor tensor; // declared, or from `shapes`; the rank and dimensions may be RT_UNKNOWN
    const char *symbols[RT_MAX_RANK]; // the names of unknown dimensions, or NULL
} frontend_input;
