// The fused operators that ONNX Runtime's optimizers write.
#include "frontend/tables/rows.h"

// clang-format off

static const onnx_operator rows[] = {
    {UNARY("Gelu", 1, GELU)},
};

// clang-format on

const operator_domain onnxruntime_domain = {
    .title = "ONNX Runtime's fused operators",
    .names = (const char *const[]){"com.microsoft", NULL},
    ROWS(rows),
};
