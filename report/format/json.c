#include "report/format/json.h"

#include "base/guard.h"
#include "report/format/table.h"

#include <stdlib.h>

json_t *json_name(arena *pool, const char *name) {
    json_t *string = json_string(name);
    return string ? string : json_string(printable(pool, name));
}

const char *json_text(arena *pool, json_t *value) {
    char *encoded = json_dumps(value, JSON_INDENT(2) | JSON_REAL_PRECISION(10));
    json_decref(value);
    if (!encoded)
        guard_out_of_memory();
    const char *copy = arena_format(pool, "%s\n", encoded);
    free(encoded);
    return copy;
}
