// Every descriptor format that a core was ever built for.
#pragma once

#include "codegen/tiled/format/format.h"

enum { NEWEST_FORMAT = 2 };

// `number` is from 1 to NEWEST_FORMAT.
const descriptor_format *format_numbered(int number);
