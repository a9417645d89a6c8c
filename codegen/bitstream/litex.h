// A tiled core in a LiteX system, with firmware that is built from the package's own driver.
#pragma once

#include "codegen/bitstream/flow.h"

#define PROCESSOR_SOURCE "processor.v"

bool litex_model_fits(const flow *work);
bool litex_tools_are_installed(const flow *work); // names each that is not

// Two steps, which write BOARD_TOP ".v" and ".lpf", PROCESSOR_SOURCE and FIRMWARE_FILE.
bool litex_write_system(flow *work);

// Then replaces BOARD_TOP ".v" with one that has a model of the SDRAM, and needs no PLL.
bool litex_write_simulation(const flow *work);
