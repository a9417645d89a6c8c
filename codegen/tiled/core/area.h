// What a core takes of an FPGA, worked out from its parameters without running a tool.
#pragma once

#include "codegen/target/core.h"
#include "codegen/target/resources.h"

#include <stdint.h>

// Width x depth of every RAM. This one is exact.
int64_t core_onchip_bits(const core_config *core);

resources core_estimate_resources(const core_config *core, fpga_family family);
