// Writes the image that runtime/driver/image.c reads, in the newest format.
#pragma once

#include "base/text.h"
#include "codegen/package/contents.h"

void image_write(text *out, const package *contents, const hardware_plan *plan, const text *graph,
                 int64_t host_bytes);
