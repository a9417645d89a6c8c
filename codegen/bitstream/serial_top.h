// A board's top module for a streaming core, which puts it behind the serial port.
#pragma once

#include "codegen/bitstream/boards.h"
#include "codegen/bitstream/flow.h"

// What the design answers when asked who it is. It depends on the model and on the ports.
uint64_t serial_stream_identity(arena *pool, const package *contents);

bool serial_top_fits(const flow *work, const open_board *board);

// Writes BOARD_TOP ".v", and the constraints that name its pins.
bool write_serial_top(const flow *work, const open_board *board, const char *constraints);
