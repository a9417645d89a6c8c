#include "codegen/package/driver/template.h"

#include "base/embedded.h"

#include <string.h>

static const char *field_value(const template_field *fields, const char *key, size_t length) {
    for (; fields->key; fields++)
        if (strlen(fields->key) == length && strncmp(fields->key, key, length) == 0)
            return fields->value;
    return NULL;
}

text template_fill(arena *pool, const char *template, const template_field *shared,
                   const template_field *own) {
    text out = {.pool = pool};
    const char *rest =
        embedded_find(arena_format(pool, "codegen/package/templates/%s", template))->bytes;
    for (const char *at; (at = strchr(rest, '@'));) {
        size_t length = strcspn(at + 1, "@");
        const char *value = field_value(own, at + 1, length);
        value = value ? value : field_value(shared, at + 1, length);
        text_append(&out, rest, (size_t)(at - rest));
        text_print(&out, "%s", value ? value : "@");
        rest = at + (value ? length + 2 : 1);
    }
    text_print(&out, "%s", rest);
    return out;
}
