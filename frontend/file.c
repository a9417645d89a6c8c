#include "frontend/file.h"

#include "frontend/wire.h"

#include <string.h>

enum { NODE_OVERLOAD_FIELD = 8, FUNCTION_OVERLOAD_FIELD = 13 };

bool is_from_pytorch(const onnx_file *file) {
    return strcmp(or_empty(file->model->producer_name), "pytorch") == 0;
}

bool is_default_domain(const char *domain) {
    return !domain || !*domain || strcmp(domain, "ai.onnx") == 0;
}

int64_t default_opset(Onnx__OperatorSetIdProto *const *imports, size_t count, int64_t fallback) {
    for (size_t i = count; i-- > 0;)
        if (is_default_domain(imports[i]->domain))
            return imports[i]->version;
    return fallback;
}

static const char *function_key(arena *pool, const char *domain, const char *name,
                                const char *overload) {
    domain = is_default_domain(domain) ? "" : domain;
    name = or_empty(name);
    return arena_format(pool, "%zu %zu %s%s%s", strlen(domain), strlen(name), domain, name,
                        or_empty(overload));
}

const Onnx__FunctionProto *find_function(arena *pool, const onnx_file *file,
                                         const Onnx__NodeProto *node) {
    const char *overload = wire_unknown_string(pool, &node->base, NODE_OVERLOAD_FIELD);
    const char *key = function_key(pool, node->domain, node->op_type, overload);
    int index = 0;
    return names_get(&file->functions, key, &index) ? file->model->functions[index] : NULL;
}

void index_function(arena *pool, onnx_file *file, int index) {
    const Onnx__FunctionProto *function = file->model->functions[index];
    const char *overload = wire_unknown_string(pool, &function->base, FUNCTION_OVERLOAD_FIELD);
    names_set(&file->functions, function_key(pool, function->domain, function->name, overload),
              index);
}
