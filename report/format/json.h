// JSON that stays valid whatever a model's names hold.
#pragma once

#include "base/arena.h"

#include <jansson.h>

// A JSON string from any bytes: if they are not UTF-8, as `printable` gives them.
json_t *json_name(arena *pool, const char *name);

// Indented, with a final newline. Takes over the reference.
const char *json_text(arena *pool, json_t *value);
