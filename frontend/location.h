// Finds the line of the user's Python that made a node.
#pragma once

#include "frontend/file.h"

// "file.py:41" from the stack trace that PyTorch's exporters record, or NULL.
const char *source_location(arena *pool, const Onnx__NodeProto *node);
