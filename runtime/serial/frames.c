#include "runtime/serial/frames.h"

#include <stdbool.h>

enum { END = 0xc0, ESCAPE = 0xdb, ESCAPED_END = 0xdc, ESCAPED_ESCAPE = 0xdd };
enum { CRC_START = 0xffff, CRC_POLYNOMIAL = 0x1021, FRAMING_BYTES = 3 };

static uint16_t crc_add(uint16_t crc, uint8_t byte) {
    crc ^= (uint16_t)(byte << 8);
    for (int bit = 0; bit < 8; bit++)
        crc = (uint16_t)(crc << 1 ^ (crc >> 15 ? CRC_POLYNOMIAL : 0));
    return crc;
}

void frame_add(frame_line *line, const void *bytes, size_t length) {
    for (const uint8_t *next = bytes; length--; next++) {
        line->crc = crc_add(line->crc, *next);
        if (*next == END || *next == ESCAPE)
            line->write(line->state, ESCAPE);
        line->write(line->state, *next == END      ? ESCAPED_END
                                 : *next == ESCAPE ? ESCAPED_ESCAPE
                                                   : *next);
    }
}

void frame_begin(frame_line *line, uint8_t kind) {
    line->crc = CRC_START;
    line->write(line->state, END);
    frame_add(line, &kind, 1);
}

// With its high byte first, the CRC of the whole frame comes to zero.
void frame_end(frame_line *line) {
    const uint8_t crc[] = {(uint8_t)(line->crc >> 8), (uint8_t)line->crc};
    frame_add(line, crc, sizeof crc);
    line->write(line->state, END);
}

void frame_write(frame_line *line, uint8_t kind, const void *bytes, size_t length) {
    frame_begin(line, kind);
    frame_add(line, bytes, length);
    frame_end(line);
}

int frame_read(const frame_line *line, void *payload, size_t room, size_t *length) {
    uint16_t crc = CRC_START;
    size_t count = 0;
    int kind = FRAME_DAMAGED;
    for (bool escaped = false;;) {
        int byte = line->read(line->state);
        if (byte == FRAME_SILENCE)
            return FRAME_SILENCE;
        if (byte == END && count > 0)
            break;
        if (byte == END || byte == ESCAPE) {
            escaped = byte == ESCAPE;
            continue;
        }
        byte = !escaped ? byte : byte == ESCAPED_END ? END : ESCAPE;
        escaped = false;
        crc = crc_add(crc, (uint8_t)byte);
        if (count == 0)
            kind = byte;
        else if (count <= room)
            ((uint8_t *)payload)[count - 1] = (uint8_t)byte;
        count++;
    }
    if (crc != 0 || count < FRAMING_BYTES || count - FRAMING_BYTES > room)
        return FRAME_DAMAGED;
    *length = count - FRAMING_BYTES;
    return kind;
}
