// From a package to what PYNQ loads on a Zynq board, by the package's Vivado script.
#pragma once

#include "codegen/bitstream/flow.h"

// True if Vivado ran. The design may still have missed its clock.
bool run_vivado_flow(flow *work);
