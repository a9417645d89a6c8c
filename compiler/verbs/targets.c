#include "codegen/backends.h"
#include "compiler/compiler.h"

static bool load(const compiler_context *context, const char *name, int bits, target_entry *entry) {
    if (!target_load(context->pool, context->log, name, &entry->where))
        return false;
    int own_bits = entry->where.shape.activation_bits ? entry->where.shape.activation_bits : 16;
    return backend_of(&entry->where)
        ->target_core(context->log, &entry->where, bits ? bits : own_bits, &entry->core);
}

bool compiler_targets(const compiler_context *context, const targets_request *request,
                      target_list *result) {
    result->count = 1;
    const char *const *names =
        request->name ? &request->name : target_builtin_names(context->pool, &result->count);
    result->items = ARENA_NEW(context->pool, target_entry, result->count);
    for (int i = 0; i < result->count; i++)
        if (!load(context, names[i], request->activation_bits, &result->items[i]))
            return false;
    return true;
}
