#include "sim/custom_code.h"

#include "sim/cache.h"

#include <string.h>

// The table makes the linker name any function that is missing.
static file_bytes function_table(arena *pool, const name_list *functions) {
    text out = {.pool = pool};
    text_line(&out, "#include \"custom/onnx2rtl.h\"");
    for (int i = 0; i < functions->count; i++)
        text_line(&out, "o2r_operator %s;", functions->names[i]);
    text_line(&out, "o2r_operator *const o2r_functions[] = {");
    for (int i = 0; i < functions->count; i++)
        text_line(&out, "    %s,", functions->names[i]);
    text_line(&out, "};");
    return (file_bytes){out.bytes, out.length};
}

rt_custom_function *custom_code_load(arena *pool, diag *log, const custom_code *given) {
    custom_code checked = *given, *code = &checked;
    rt_custom_function *list = ARENA_NEW(pool, rt_custom_function, code->functions.count + 1);
    if (code->functions.count == 0)
        return list;
    if (!custom_code_check(pool, log, code))
        return NULL;
    build_recipe recipe = {.product = "custom.so"};
    tool_call *call = recipe_add_c_compiler(pool, &recipe);
    tool_call_add(pool, call, "-shared", "-Wl,-z,defs,-Bsymbolic", "-o", recipe.product, "table.c",
                  NULL);
    *ARENA_PUSH(pool, recipe.files, recipe.file_count) =
        (build_file){"table.c", function_table(pool, &code->functions)};
    recipe_add_embedded(pool, &recipe, "custom/onnx2rtl.h", "runtime/onnx2rtl.h");
    for (int i = 0; i < code->sources.count; i++) {
        const char *path = code->sources.names[i];
        const char *name = path_join(pool, "custom", path_name(pool, path));
        if (!recipe_add_file(pool, log, &recipe, name, path))
            return NULL;
    }
    tool_call_add_c_files(pool, call, &recipe, "custom/");
    tool_call_add(pool, call, "-lm", NULL);

    o2r_operator *const *functions = cache_load(pool, log, &recipe, "o2r_functions");
    for (int i = 0; functions && i < code->functions.count; i++)
        list[i] = (rt_custom_function){code->functions.names[i], functions[i]};
    return functions ? list : NULL;
}
