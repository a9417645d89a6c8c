// What the cells of Yosys's netlists take of a device.
#pragma once

#include "codegen/target/resources.h"

#define DSP_MODULE "o2r_dsp"

// Adds cells of one type to a tally. False for a type that we do not know.
bool count_cells(fpga_family family, const char *type, double count, resources *used);
