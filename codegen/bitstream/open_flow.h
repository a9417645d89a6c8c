// From a package to a Lattice board's bitstream, or to a simulation of that board, by open tools.
#pragma once

#include "codegen/bitstream/boards.h"
#include "codegen/bitstream/flow.h"

// True if the tools ran. The design may still have missed its device or its clock.
bool run_open_flow(flow *work, const open_board *board);
