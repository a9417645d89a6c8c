// TensorProto to rt_tensor.
#pragma once

#include "frontend/file.h"

// NULL if the IR has this element type of ONNX's, else words such as "bfloat16, which is not...".
const char *unsupported_type(arena *pool, int64_t data_type);
// The same for a constant, which may also have a type of frontend/narrow_types.h.
const char *unsupported_constant_type(arena *pool, int64_t data_type);

// The data is borrowed from the message where that holds it in the right form.
bool read_tensor(const tensor_reader *reader, const Onnx__TensorProto *proto, rt_tensor *tensor);
bool read_sparse_tensor(const tensor_reader *reader, const Onnx__SparseTensorProto *proto,
                        rt_tensor *tensor);
