// Reads ONNX files into the float IR. A function that gives NULL or false has said why in `log`.
#pragma once

#include "base/diag.h"
#include "frontend/listing.h"
#include "frontend/open.h"
#include "frontend/options.h"
#include "ir/graph/model.h"

// The inputs that frontend_import would give the model, in order, before symbols are fixed.
bool frontend_inputs(arena *pool, diag *log, const onnx_file *file, const frontend_options *options,
                     frontend_input **inputs, int *count);

// May be called again with other options. A symbolic first dimension becomes 1, with a note; any
// other is an error. Every unsupported node is reported, not only the first.
ir_model *frontend_import(arena *pool, diag *log, const onnx_file *file,
                          const frontend_options *options);

// frontend_open, then frontend_import.
ir_model *frontend_load(arena *pool, diag *log, const char *path, const frontend_options *options);
