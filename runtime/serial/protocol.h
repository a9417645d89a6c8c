// What a board and its client say over the serial line. docs/bitstreams.md describes it, and
// hw/rtl/serial/ speaks it too.
#pragma once

#include <stdint.h>

enum { SERIAL_BAUD = 1000000, SERIAL_BLOCK_BYTES = 4096, SERIAL_MOST_BLOCKS = 4096 };

// A frame's first byte. Each request gets any lines of text, then a reply of its own kind or a
// failure.
enum {
    SERIAL_IDENTIFY = 'I',
    SERIAL_RUN = 'R',
    SERIAL_SELF_TEST = 'S',
    SERIAL_TO_LOADER = 'L',
    SERIAL_CHECKSUMS = 'C',
    SERIAL_WRITE = 'W',
    SERIAL_TO_FIRMWARE = 'F',
    SERIAL_TEXT = 'T',
    SERIAL_FAILURE = 'E',
};

// Who answers SERIAL_IDENTIFY. Eight bytes follow, which name the model.
enum { SERIAL_IS_LOADER = 'l', SERIAL_IS_FIRMWARE = 'f', SERIAL_IS_STREAM = 's' };

// Each step is one to one, so a change to any single word always shows.
static inline uint32_t serial_block_checksum(const uint32_t *words) {
    uint32_t sum = 0;
    for (int i = 0; i < SERIAL_BLOCK_BYTES / 4; i++) {
        sum = (sum ^ words[i]) * 0x9e3779b1U + 1;
        sum ^= sum >> 16;
    }
    return sum;
}
