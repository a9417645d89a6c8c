#include "codegen/package/names.h"

#include "base/numbers.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { NAME_LIMIT = 48 };

bool is_c_identifier(const char *name) {
    return name[0] && !isdigit((unsigned char)name[0]) &&
           !name[strspn(name, IDENTIFIER_CHARACTERS)];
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
    return is_c_identifier(name) && name[0] != '_' && strlen(name) <= NAME_LIMIT &&
           !is_reserved(name);
}

const char *package_identifier(arena *pool, const char *words) {
    char *name = arena_alloc(pool, NAME_LIMIT + 1, 1);
    size_t length = 0;
    for (; *words && length < NAME_LIMIT; words++) {
        if (*words != '_' && strchr(IDENTIFIER_CHARACTERS, *words))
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
