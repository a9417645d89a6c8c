#include "codegen/package/driver/runtime.h"

#include "base/numbers.h"

// Where a file of the source tree goes, within driver/.
static const char *shipped_name(arena *pool, const char *path) {
    static const char *const at_top[] = {"runtime/onnx2rtl.h", "runtime/platform/selftest.c",
                                         "runtime/platform/pynq_driver.py"};
    for (int i = 0; i < COUNT_OF(at_top); i++)
        if (strcmp(path, at_top[i]) == 0)
            return path_name(pool, path);
    if (starts_with(path, "runtime/platform/"))
        return path_join(pool, "platform", path_name(pool, path));
    // Users' build scripts name runtime/*.c and runtime/kernels/*.c, so a package has no others.
    if (starts_with(path, "runtime/graph/") || starts_with(path, "runtime/driver/"))
        return path_join(pool, "runtime", path_name(pool, path));
    return path;
}

// The way from one file of driver/ to another.
static const char *relative_path(arena *pool, const char *from, const char *to) {
    for (size_t length; from[length = strcspn(from, "/")] && strncmp(from, to, length + 1) == 0;) {
        from += length + 1;
        to += length + 1;
    }
    for (; (from = strchr(from, '/')); from++)
        to = arena_format(pool, "../%s", to);
    return to;
}

// Includes become relative, so that no include path can mix up two packages' files.
shipped_file runtime_ship(arena *pool, const embedded_file *file) {
    static const char include[] = "#include \"";
    const char *name = shipped_name(pool, file->path), *rest = file->bytes;
    text copy = {.pool = pool};
    if (is_c_file(name))
        text_line(&copy, "%s%s\"", include, relative_path(pool, name, "symbols.h"));
    for (const char *found; (found = strstr(rest, include));) {
        const char *path = found + strlen(include), *end = strchr(path, '"');
        text_append(&copy, rest, (size_t)(path - rest));
        const char *header = arena_format(pool, "%.*s", (int)(end - path), path);
        text_print(&copy, "%s", relative_path(pool, name, shipped_name(pool, header)));
        rest = end;
    }
    text_append(&copy, rest, strlen(rest));
    return (shipped_file){name, copy};
}

static bool holds_copy(const char *folder, const embedded_file *file) {
    arena pool = {0};
    shipped_file ours = runtime_ship(&pool, file);
    const char *path = arena_format(&pool, "%s/driver/%s", folder, ours.name);
    diag unheard = {0}; // a file that is missing or longer is simply not ours
    file_bytes theirs;
    bool same = file_read(&pool, &unheard, path, ours.contents.length, &theirs) &&
                theirs.length == ours.contents.length &&
                memcmp(theirs.bytes, ours.contents.bytes, theirs.length) == 0;
    arena_release(&pool);
    return same;
}

bool runtime_has_our_kernels(const char *folder) {
    static const char *const prefixes[] = {"runtime/graph/", "runtime/kernels/"};
    for (int i = 0; i < COUNT_OF(prefixes); i++)
        for (const embedded_file *file = NULL; (file = embedded_next(prefixes[i], file));)
            if (!holds_copy(folder, file))
                return false;
    return true;
}
