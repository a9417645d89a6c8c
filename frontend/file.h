// The parsed file.
#pragma once

#include "base/diag.h"
#include "frontend/names.h"
#include "frontend/options.h"

#include <onnx.pb-c.h>

typedef struct onnx_file {
    const char *path;
    const Onnx__ModelProto *model;
    int opset;          // of the default domain, or 0 if the file imports none
    name_map functions; // from function_key to an index of model->functions
} onnx_file;

bool is_from_pytorch(const onnx_file *file);
bool is_default_domain(const char *domain);

// The default domain's version among `imports`, or `fallback`.
int64_t default_opset(Onnx__OperatorSetIdProto *const *imports, size_t count, int64_t fallback);

// Lets find_function find one of the model's local functions.
void index_function(arena *pool, onnx_file *file, int index);

// The local function that a node calls, or NULL.
const Onnx__FunctionProto *find_function(arena *pool, const onnx_file *file,
                                         const Onnx__NodeProto *node);

typedef struct {
    arena *pool;
    diag *log;
    const char *path; // of the file that holds the tensors; external data lies beside it
} tensor_reader;
