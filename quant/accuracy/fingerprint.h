// Checksums of a graph's constants, which tell a model from its retrained self.
#pragma once

#include "base/arena.h"
#include "runtime/graph/graph.h"

// Each list has one number for each constant, and is sorted on its own.
typedef struct {
    uint64_t *labels; // of its name, type and shape
    uint64_t *contents;
    int count;
} fingerprint;

fingerprint fingerprint_of(arena *pool, const rt_graph *graph);

// The name of a constant with a known label but unknown contents, or NULL. Other constants are
// passed over, since a later release may name, fold or arrange them otherwise.
const char *fingerprint_find_change(const fingerprint *known, const rt_graph *graph);
