// The tiled core: one engine that works through each layer tile by tile, out of external memory.
#pragma once

#include "codegen/backend.h"

extern const backend tiled_backend;
