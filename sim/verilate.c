#include "sim/verilate.h"

#include "base/process.h"
#include "sim/cache.h"

#include <string.h>

static const char install_hint[] = "sudo apt install verilator g++ make zlib1g-dev";

static void add_sources(arena *pool, tool_call *call, const build_recipe *recipe,
                        const rtl_source *source) {
    if (source->file_list) {
        tool_call_add(pool, call, "-F", path_join(pool, "rtl", source->file_list), NULL);
        return;
    }
    for (int i = 0; i < recipe->file_count; i++)
        if (strcmp(strrchr(recipe->files[i].name, '.'), ".v") == 0)
            tool_call_add(pool, call, recipe->files[i].name, NULL);
}

static void add_verilator(arena *pool, build_recipe *recipe, const rtl_source *source) {
    tool_call *call = ARENA_PUSH(pool, recipe->calls, recipe->call_count);
    tool_call_add(pool, call, "verilator", "--cc", "--exe", "--prefix", "Vcore", "--top-module",
                  source->top, "--Mdir", ".", "-o", "core.so", "-Irtl", NULL);
    // Later Verilators add warnings, which must not stop an older package.
    tool_call_add(pool, call, "-Wno-fatal", "-Wno-lint", "-Wno-style", "--no-timing", NULL);
    tool_call_add(pool, call, "-O3", "--x-assign", "fast", "--x-initial", "unique",
                  "--unroll-count", "256", "--output-split", "20000", NULL);
    tool_call_add(pool, call, "-CFLAGS", "-fPIC -fvisibility=hidden -fno-stack-protector -w",
                  "-LDFLAGS", "-shared", NULL);
    tool_call_add(pool, call, "-CFLAGS", "-DVL_VERILATED_INCLUDE='\"printing.h\"'", NULL);
    // A streaming core's loops over lanes are long, and take minutes to compile if unrolled.
    if (source->bench)
        tool_call_add(pool, call, "--unroll-count", "65536", "--unroll-stmts", "300", "bench.v",
                      NULL);
    if (source->trace)
        tool_call_add(pool, call, "--trace-fst", NULL);
    for (const char *const *parameter = source->parameters; parameter && *parameter; parameter++)
        tool_call_add(pool, call, arena_format(pool, "-G%s", *parameter), NULL);
    add_sources(pool, call, recipe, source);
    tool_call_add(pool, call, "shim.cpp", NULL);
}

// Verilator's makefile refuses a folder with a space in its path. Every path that we give it is
// relative, so it need not know where it is.
static void add_make(arena *pool, build_recipe *recipe, const rtl_source *source) {
    const int job_count = source->job_count;
    tool_call *call = ARENA_PUSH(pool, recipe->calls, recipe->call_count);
    tool_call_add(pool, call, "make", "-s", "-f", "Vcore.mk", "CURDIR=.",
                  source->bench ? "OPT_FAST=-O1" : "OPT_FAST=-O2", "OPT_SLOW=-O0", "OPT_GLOBAL=-O1",
                  NULL);
    call->last_word = arena_format(pool, "-j%d", job_count > 1 ? job_count : 1);
}

static void *build_and_load(arena *pool, diag *log, const rtl_source *source) {
    process version = {.arguments = (const char *[]){"verilator", "--version", NULL},
                       .install_hint = install_hint};
    if (!process_check(pool, log, &version))
        return NULL;
    build_recipe recipe = {
        .product = "core.so",
        .tool_version = version.output,
        .install_hint = install_hint,
        .notice = "building the core under Verilator; this is done once for each core",
    };
    if (!recipe_add_folder(pool, log, &recipe, "rtl/", source->folder,
                           (const char *[]){".v", ".vh", ".sv", ".svh", ".f", NULL}))
        return NULL;
    recipe_add_embedded(pool, &recipe, "shim.cpp",
                        source->bench ? "sim/ship/stream_shim.cpp" : "sim/ship/shim.cpp");
    recipe_add_embedded(pool, &recipe, "simulation.hpp", "sim/ship/simulation.hpp");
    if (source->bench)
        *ARENA_PUSH(pool, recipe.files, recipe.file_count) =
            (build_file){"bench.v", {source->bench, strlen(source->bench)}};
    recipe_add_embedded(pool, &recipe, "pins.h", "sim/ship/pins.h");
    recipe_add_embedded(pool, &recipe, "printing.h", "sim/ship/printing.h");
    add_verilator(pool, &recipe, source);
    add_make(pool, &recipe, source);
    return cache_load(pool, log, &recipe, "onnx2rtl_shim");
}

const shim_calls *verilate(arena *pool, diag *log, const rtl_source *source) {
    return build_and_load(pool, log, source);
}

const stream_shim_calls *verilate_bench(arena *pool, diag *log, const rtl_source *source) {
    return build_and_load(pool, log, source);
}
