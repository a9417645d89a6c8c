// The runtime's source files, as a package's driver/ folder holds them.
#pragma once

#include "base/embedded.h"
#include "base/files.h"
#include "base/text.h"

#include <string.h>

typedef struct {
    const char *name; // within driver/
    text contents;
} shipped_file;

shipped_file runtime_ship(arena *pool, const embedded_file *file);

// Whether the package in `folder` computes host nodes with the very code that this program has. It
// does not if it comes from a release with other kernels, or if its user has edited them.
bool runtime_has_our_kernels(const char *folder);

static inline bool starts_with(const char *string, const char *prefix) {
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

static inline bool is_c_file(const char *name) {
    const char *dot = strrchr(name, '.');
    return dot && strcmp(dot, ".c") == 0;
}
