// Turns users' names into ones that are safe in C and in a makefile.
#include "codegen/package/internal.h"

#include "base/numbers.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define IDENTIFIER LETTERS "0123456789_"

enum { NAME_LIMIT = 48 };

static bool is_identifier(const char *name) {
    return name[0] && !isdigit((unsigned char)name[0]) && !name[strspn(name, IDENTIFIER)];
}

// The driver's own prefixes and file names.
static bool is_reserved(const char *name) {
    static const char *const names[] = {"rt",       "o2r",     "onnx2rtl", "example",
                                        "selftest", "symbols", "makefile", "gnumakefile"};
    for (int i = 0; i < COUNT_OF(names); i++)
        if (strcasecmp(name, names[i]) == 0)
            return true;
    return strncasecmp(name, "rt_", 3) == 0 || strncasecmp(name, "o2r_", 4) == 0;
}

bool package_name_is_valid(const char *name) {
    return is_identifier(name) && name[0] != '_' && strlen(name) <= NAME_LIMIT &&
           !is_reserved(name);
}

const char *package_identifier(arena *pool, const char *words) {
    char *name = arena_alloc(pool, NAME_LIMIT + 1, 1);
    size_t length = 0;
    for (; *words && length < NAME_LIMIT; words++) {
        if (*words != '_' && strchr(IDENTIFIER, *words))
            name[length++] = *words;
        else if (length > 0 && name[length - 1] != '_')
            name[length++] = '_';
    }
    if (length > 0 && name[length - 1] == '_')
        name[length - 1] = 0;
    return name;
}

const char *package_name_from(arena *pool, const char *words) {
    const char *name = package_identifier(pool, words);
    return package_name_is_valid(name)
               ? name
               : package_identifier(pool, arena_format(pool, "model_%s", name));
}

const char *custom_symbol(arena *pool, const package *contents, int function) {
    return arena_format(pool, "%s_custom_%s", contents->name,
                        contents->custom.functions.names[function]);
}

static bool check_source(arena *pool, diag *log, const name_list *sources, int index) {
    const char *path = sources->names[index], *name = path_name(pool, path);
    const char *dot = strrchr(name, '.');
    if (!dot || (strcmp(dot, ".c") != 0 && strcmp(dot, ".h") != 0))
        return diag_error(log, "custom operator source '%s' must be a .c or .h file", path);
    if (name[strspn(name, IDENTIFIER ".-+")] || name[0] == '.' || strcmp(name, "onnx2rtl.h") == 0)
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
        if (!is_identifier(name) || strncmp(name, "rt_", 3) == 0 || strncmp(name, "o2r_", 4) == 0)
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
