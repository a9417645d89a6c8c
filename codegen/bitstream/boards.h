// The boards that open tools build for. A target names one in its key `board`.
#pragma once

#include "codegen/target/target.h"

typedef struct {
    const char *name;
    const char *loader_name; // openFPGALoader's
    fpga_family family;
    bool has_litex_system; // for a tiled core

    // For a streaming core, which is behind the serial port.
    int oscillator_mhz;
    const char *clock_pin, *receive_pin, *transmit_pin;
    const char *high_pin;    // one that must be driven high, or NULL
    const char *buffer_kind; // Yosys's ram_style for the RAM that holds a sample and its results
    int64_t buffer_bytes;
} open_board;

const open_board *open_board_of(const target *where); // or NULL
