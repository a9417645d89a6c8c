// Fills in the files of codegen/package/templates/.
#pragma once

#include "base/text.h"

// A template's @key@ and what replaces it. A list of these ends with a NULL key.
typedef struct {
    const char *key, *value;
} template_field;

// A key is looked up in `own`, then in `shared`. An @ that begins no key stands for itself.
text template_fill(arena *pool, const char *template, const template_field *shared,
                   const template_field *own);
