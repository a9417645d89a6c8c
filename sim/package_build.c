#include "sim/package_build.h"

#include "codegen/boards/ports.h"
#include "sim/cache.h"
#include "sim/verilate.h"

#include <dlfcn.h>

const shim_calls *package_build_core(arena *pool, diag *log, const package *contents, bool trace,
                                     int job_count) {
    return verilate(pool, log,
                    &(rtl_source){.folder = path_join(pool, contents->folder, "rtl"),
                                  .file_list = RTL_FILE_LIST,
                                  .top = RTL_TOP_MODULE,
                                  .trace = trace,
                                  .job_count = job_count});
}

static bool add_shipped_folder(arena *pool, diag *log, build_recipe *recipe, const char *driver,
                               const char *name) {
    return recipe_add_folder(pool, log, recipe, name, path_join(pool, driver, name),
                             (const char *[]){".c", ".h", ".def", NULL});
}

static bool add_shipped_file(arena *pool, diag *log, build_recipe *recipe, const char *driver,
                             const char *name) {
    return recipe_add_file(pool, log, recipe, name, path_join(pool, driver, name));
}

// With no renaming, the runtime is the same for every model, and is built once for a release.
static bool add_runtime(arena *pool, diag *log, build_recipe *recipe, const char *driver) {
    *ARENA_PUSH(pool, recipe->files, recipe->file_count) = (build_file){"symbols.h", {"", 0}};
    return add_shipped_file(pool, log, recipe, driver, "onnx2rtl.h") &&
           add_shipped_folder(pool, log, recipe, driver, "runtime/") &&
           add_shipped_folder(pool, log, recipe, driver, "hw/");
}

static const char *build_runtime(arena *pool, diag *log, const char *driver) {
    build_recipe recipe = {.product = "runtime.o",
                           .notice = "building the driver's runtime; this is done once"};
    if (!add_runtime(pool, log, &recipe, driver))
        return NULL;
    tool_call *call = recipe_add_c_compiler(pool, &recipe);
    tool_call_add(pool, call, "-r", "-nostdlib", "-o", recipe.product, NULL);
    tool_call_add_c_files(pool, call, &recipe, "runtime/");
    return cache_build(pool, log, &recipe);
}

bool package_build_driver(arena *pool, diag *log, const package *contents, built_driver *result) {
    const char *driver = path_join(pool, contents->folder, "driver");
    const char *source = arena_format(pool, "%s.c", contents->name);
    const char *runtime = build_runtime(pool, log, driver);
    build_recipe recipe = {.product = "driver.so"};
    if (!runtime || !add_runtime(pool, log, &recipe, driver) ||
        !recipe_add_file(pool, log, &recipe, "runtime.o", runtime) ||
        !add_shipped_file(pool, log, &recipe, driver, source) ||
        !add_shipped_file(pool, log, &recipe, driver, arena_format(pool, "%s.h", contents->name)) ||
        (contents->custom.sources.count > 0 &&
         !add_shipped_folder(pool, log, &recipe, driver, "custom/")))
        return false;
    tool_call *call = recipe_add_c_compiler(pool, &recipe);
    tool_call_add(pool, call, "-shared", "-Wl,-z,defs,-Bsymbolic", "-o", recipe.product, source,
                  NULL);
    for (int i = 0; i < contents->custom.sources.count; i++) {
        const char *name = path_name(pool, contents->custom.sources.names[i]);
        tool_call_add_c_files(pool, call, &recipe, path_join(pool, "custom", name));
    }
    tool_call_add(pool, call, "runtime.o", "-lm", NULL);
    void *library = cache_open(pool, log, &recipe);
    result->calls = cache_symbol(log, library, arena_format(pool, "%s_driver", contents->name));
    if (!result->calls)
        return false;
    *(void **)&result->clipping = dlsym(library, arena_format(pool, "%s_clipping", contents->name));
    return true;
}
