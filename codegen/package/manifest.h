// package.json, which names a package's parts and ties them together.
#pragma once

#include "codegen/package/contents.h"

#define PACKAGE_MANIFEST "package.json"
#define PACKAGE_LAYERS "layers.bin"

enum { PACKAGE_FORMAT = 2 };

typedef struct {
    const char *image, *layers;
} file_checksums;

bool manifest_write(staged_folder *out, const package *contents, const hardware_plan *plan,
                    file_checksums checksums);

// Reads the manifest and the target in `result->folder`, and sets what they say in `result`.
// Nothing after this knows which format the manifest had.
bool manifest_read(arena *pool, diag *log, package *result, file_checksums *checksums);

// Reports what is wrong with one of a package's files, and yields false.
bool package_file_error(arena *pool, diag *log, const package *contents, const char *name,
                        const char *fault);
