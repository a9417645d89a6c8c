// The SIGNATURE register, by which the driver tells a core that can run its image from any other.
#pragma once

#include "codegen/target/core.h"
#include "codegen/tiled/format/format.h"

// Covers everything that a core image depends on, except the optional units.
uint32_t core_signature(const core_config *core, const descriptor_format *format);
