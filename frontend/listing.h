// The operator table, as the manual and the command line show it.
#pragma once

#include "base/arena.h"
#include "base/text.h"

// A row of the operator table.
typedef struct {
    const char *name;
    const char *domain; // "" for the default one, which alone has opsets
    int first_opset, last_opset;
    const char *attributes; // "blocksize, mode = DCR / CRD (from 11)", or ""
    const char *limits;     // a sentence, or ""
} supported_operator;

// Domain by domain, and sorted by name within each table.
supported_operator *frontend_operators(arena *pool, int *count);

// The text of docs/operators.md.
void frontend_print_operators(text *out);
