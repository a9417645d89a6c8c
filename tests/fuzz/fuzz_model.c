// An ONNX file: imported, run, and lowered to layers.
#include "frontend/frontend.h"
#include "ir/lower/partition.h"
#include "tests/fuzz/fuzz.h"

enum { MOST_LOWERED_ELEMENTS = 1 << 24 };

// Lowering a sound model takes time in step with its tensors, which may hold gigabytes.
static bool is_quick(const rt_graph *graph) {
    for (int i = 0; i < graph->value_count; i++)
        if (rt_elements(&graph->values[i].tensor) > MOST_LOWERED_ELEMENTS)
            return false;
    return true;
}

bool fuzz_one(arena *pool, diag *log, unsigned char *bytes, size_t length) {
    onnx_file *file = frontend_parse(pool, log, "model.onnx", bytes, length);
    ir_model *model = file ? frontend_import(pool, log, file, NULL) : NULL;
    if (!model)
        return false;
    fuzz_run(pool, &(network){.graph = model->graph});
    if (!is_quick(model->graph))
        return true;
    partition parts;
    return partition_model(pool, log, model, &(partition_options){.index_limit = INT16_MAX},
                           &parts);
}
