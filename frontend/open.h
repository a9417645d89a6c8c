// Opens ONNX's files. A function that gives NULL or false has said why in `log`.
#pragma once

#include "base/arena.h"
#include "base/diag.h"
#include "runtime/graph/tensor.h"

// A parsed file. Models borrow its weights, so its arena must outlive them.
typedef struct onnx_file onnx_file;

onnx_file *frontend_open(arena *pool, diag *log, const char *path);
// The same from memory. It may change `bytes`, and does not keep them.
onnx_file *frontend_parse(arena *pool, diag *log, const char *path, void *bytes, size_t size);

// Reads a TensorProto (.pb) file.
bool frontend_read_tensor(arena *pool, diag *log, const char *path, rt_tensor *tensor);
