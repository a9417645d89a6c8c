// Builds kept by content, in $ONNX2RTL_CACHE, or else in onnx2rtl/ under the user's cache folder.
// Several programs may share the cache, and any of them may be interrupted. A product that no
// longer matches the checksum beside it is built again.
#pragma once

#include "base/files.h"

typedef struct {
    const char *name; // relative to the build's folder
    file_bytes contents;
} build_file;

// An argument vector, which is always ended by NULL. Ready for use when zeroed.
typedef struct {
    const char **words;
    int count;
    const char *last_word; // or NULL; it must not affect the product, since the key leaves it out
} tool_call;

// The files are put in an empty folder, and the commands run there in order.
typedef struct {
    const char *product; // the file that they make; all else is thrown away
    build_file *files;
    int file_count;
    tool_call *calls;
    int call_count;
    const char *tool_version; // anything else that the product depends on, or NULL
    const char *install_hint; // for a command that is missing
    const char *notice;       // a note to print when there is building to do, or NULL
} build_recipe;

// Appends words, up to a NULL.
void tool_call_add(arena *pool, tool_call *call, ...) __attribute__((sentinel));

bool recipe_add_file(arena *pool, diag *log, build_recipe *recipe, const char *name,
                     const char *path);
void recipe_add_embedded(arena *pool, build_recipe *recipe, const char *name, const char *path);
// Every file under `folder` whose name ends in one of `endings`, as `prefix` + its relative name.
bool recipe_add_folder(arena *pool, diag *log, build_recipe *recipe, const char *prefix,
                       const char *folder, const char *const *endings);

// Adds a command that runs the C compiler as a package's Makefile does, for the caller to finish.
tool_call *recipe_add_c_compiler(arena *pool, build_recipe *recipe);
// Appends the names of the recipe's .c files that begin with `prefix`.
void tool_call_add_c_files(arena *pool, tool_call *call, const build_recipe *recipe,
                           const char *prefix);

// The product's path, or NULL.
const char *cache_build(arena *pool, diag *log, const build_recipe *recipe);

// Builds a shared object and loads it for the rest of the program. The handle is for dlsym.
void *cache_open(arena *pool, diag *log, const build_recipe *recipe);

// The address of a symbol that the library must have. NULL if it lacks it, or is itself NULL.
void *cache_symbol(diag *log, void *library, const char *symbol);

// Both of those.
void *cache_load(arena *pool, diag *log, const build_recipe *recipe, const char *symbol);
