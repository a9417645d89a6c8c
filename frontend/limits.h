// What the frontend accepts. docs/models.md states the same figures.
#pragma once

#include "runtime/graph/graph.h"

enum {
    LIMIT_NODES = 1000000,          // once local functions are expanded
    LIMIT_NESTING = RT_MAX_NESTING, // of subgraphs and function calls
    LIMIT_SEQUENCE = 1024,          // tensors in a sequence
    OLDEST_IR_VERSION = 3,
    NEWEST_OPSET = 29,
};

#define LIMIT_FILE_BYTES (INT64_C(1) << 31) // protobuf's own
#define LIMIT_TENSOR_BYTES (INT64_C(1) << 32)
