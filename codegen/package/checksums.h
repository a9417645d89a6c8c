// The checksums that tie a package's files, and the model, to its manifest.
#pragma once

#include "base/arena.h"
#include "ir/layers/layer.h"

// "0123456789abcdef", over the whole of a file of any length.
const char *package_checksum_text(arena *pool, const char *bytes, size_t length);

// Of the real weights, which tells a model from its retrained self.
const char *package_weights_checksum(arena *pool, const layer_program *program);
