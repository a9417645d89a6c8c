// streams.json, which says how a streaming core's values are packed and scaled.
#pragma once

#include "codegen/package/contents.h"

#define PACKAGE_STREAMS "streams.json"

bool streams_write(staged_folder *out, const package *contents);

// NULL after an error. What it says of tensors and scales is for users, and is not read.
stream_interface *streams_read(arena *pool, diag *log, const char *package_folder);

// Whether it has a wire of the right length for each of the program's transfers and layers.
bool streams_fit_program(const stream_interface *streams, const layer_program *program);
