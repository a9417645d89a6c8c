#include "codegen/package/custom.h"

#include "codegen/package/names.h"

#include <string.h>

const char *custom_symbol(arena *pool, const char *package_name, const char *function) {
    return arena_format(pool, "%s_custom_%s", package_name, function);
}

static bool check_source(arena *pool, diag *log, const name_list *sources, int index) {
    const char *path = sources->names[index], *name = path_name(pool, path);
    const char *dot = strrchr(name, '.');
    if (!dot || (strcmp(dot, ".c") != 0 && strcmp(dot, ".h") != 0))
        return diag_error(log, "custom operator source '%s' must be a .c or .h file", path);
    if (name[strspn(name, IDENTIFIER_CHARACTERS ".-+")] || name[0] == '.' ||
        strcmp(name, "onnx2rtl.h") == 0)
        return diag_error(log,
                          "rename custom operator source '%s': it goes in a makefile, so its name "
                          "may hold only letters, digits and _.-+, and may not be onnx2rtl.h",
                          path);
    for (int other = 0; other < index; other++)
        if (strcmp(path_name(pool, sources->names[other]), name) == 0)
            return diag_error(log, "two custom operator sources are called '%s'; rename one", name);
    return true;
}

static name_list distinct(arena *pool, const name_list *list) {
    name_list result = {0};
    for (int i = 0; i < list->count; i++) {
        bool seen = !list->names[i];
        for (int other = 0; !seen && other < result.count; other++)
            seen = strcmp(result.names[other], list->names[i]) == 0;
        if (!seen)
            *ARENA_PUSH(pool, result.names, result.count) = list->names[i];
    }
    return result;
}

bool custom_code_check(arena *pool, diag *log, custom_code *code) {
    *code = (custom_code){distinct(pool, &code->sources), distinct(pool, &code->functions)};
    for (int i = 0; i < code->functions.count; i++) {
        const char *name = code->functions.names[i];
        if (!is_c_identifier(name) || strncmp(name, "rt_", 3) == 0 || strncmp(name, "o2r_", 4) == 0)
            return diag_error(log,
                              "custom operator function '%s' must be a C identifier that does not "
                              "begin with rt_ or o2r_",
                              name);
    }
    for (int i = 0; i < code->sources.count; i++)
        if (!check_source(pool, log, &code->sources, i))
            return false;
    return true;
}
