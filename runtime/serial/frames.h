// Frames on a serial line: a kind, a payload and a CRC, marked off as in SLIP (RFC 1055). A reader
// finds the next frame after any damage, without a clock.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { FRAME_SILENCE = -1, FRAME_DAMAGED = -2 };

typedef struct {
    int (*read)(void *state); // a byte, or FRAME_SILENCE
    void (*write)(void *state, uint8_t byte);
    void *state;
    uint16_t crc; // of the frame that is being written
} frame_line;

void frame_begin(frame_line *line, uint8_t kind);
void frame_add(frame_line *line, const void *bytes, size_t length);
void frame_end(frame_line *line);

void frame_write(frame_line *line, uint8_t kind, const void *bytes, size_t length); // all three

// Gives the kind, or FRAME_SILENCE, or FRAME_DAMAGED, as it does if the payload outgrows `room`.
int frame_read(const frame_line *line, void *payload, size_t room, size_t *length);
