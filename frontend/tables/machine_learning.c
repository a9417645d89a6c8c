// The operators that scikit-learn's converter writes.
#include "frontend/tables/rows.h"

// clang-format off

static const onnx_operator rows[] = {
    {ROW("ZipMap", 1, 1, 1, 1, import_identity)},
};

// clang-format on

const operator_domain machine_learning_domain = {
    .title = "scikit-learn's operators",
    .names = (const char *const[]){"ai.onnx.ml", NULL},
    ROWS(rows),
};
