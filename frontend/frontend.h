// Reads ONNX files into the float IR. A function that gives NULL or false has said why in `log`.
#pragma once

#include "base/diag.h"
#include "ir/graph/model.h"

// A parsed file. Models borrow its weights, so its arena must outlive them.
typedef struct onnx_file onnx_file;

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
    int shape_count, constant_count, input_count, output_count, custom_count;
    // For `coverage`: unsupported nodes are recorded in the model's origins, and are not errors.
    bool keep_unsupported;
} frontend_options;

typedef struct {
    const char *name;
    rt_tensor tensor; // declared, or from `shapes`; the rank and dimensions may be RT_UNKNOWN
    const char *symbols[RT_MAX_RANK]; // the names of unknown dimensions, or NULL
} frontend_input;

onnx_file *frontend_open(arena *pool, diag *log, const char *path);
// The same from memory. It may change `bytes`, and does not keep them.
onnx_file *frontend_parse(arena *pool, diag *log, const char *path, void *bytes, size_t size);

// The inputs that frontend_import would give the model, in order, before symbols are fixed.
bool frontend_inputs(arena *pool, diag *log, const onnx_file *file, const frontend_options *options,
                     frontend_input **inputs, int *count);

// May be called again with other options. A symbolic first dimension becomes 1, with a note; any
// other is an error. Every unsupported node is reported, not only the first.
ir_model *frontend_import(arena *pool, diag *log, const onnx_file *file,
                          const frontend_options *options);

// frontend_open, then frontend_import.
ir_model *frontend_load(arena *pool, diag *log, const char *path, const frontend_options *options);

// Reads a TensorProto (.pb) file.
bool frontend_read_tensor(arena *pool, diag *log, const char *path, rt_tensor *tensor);

// A row of the operator table.
typedef struct {
    const char *name;
    int first_opset, last_opset;
    const char *attributes; // "blocksize, mode = DCR / CRD (from 11)", or ""
    const char *limits;     // a sentence, or ""
} supported_operator;

// Sorted by name.
supported_operator *frontend_operators(arena *pool, int *count);

// The text of docs/operators.md.
void frontend_print_operators(text *out);
