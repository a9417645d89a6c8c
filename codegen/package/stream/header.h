// driver/NAME.h of a streaming core: a function for each port, between its tensor and its beats.
#pragma once

#include "codegen/package/contents.h"

bool stream_header_write(staged_folder *out, const package *contents);
