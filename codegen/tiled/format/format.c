#include "codegen/tiled/format/format.h"

#include "codegen/tiled/format/hash.h"

#include <assert.h>

uint32_t format_layout_hash(const descriptor_format *format) {
    uint32_t hash = HASH_START;
    for (format_fact fact = 0; fact < FACT_COUNT; fact++)
        if (format->facts[fact])
            hash = hash_add(hash, (uint32_t)format->facts[fact]);
    for (const field_place *at = format->fields; at < format->fields + FIELD_COUNT; at++) {
        if (at->bits == 0)
            continue;
        for (const char *letter = at->name; *letter; letter++)
            hash = hash_add(hash, (uint32_t)*letter);
        hash = hash_add(hash_add(hash, (uint32_t)at->position), (uint32_t)at->bits);
    }
    return hash;
}

void field_set_wrapped(record out, field which, int64_t value) {
    const int position = out.format->fields[which].position;
    uint64_t bits = ((uint64_t)value & (uint64_t)(field_range(out.format, which) - 1))
                    << position % 8;
    for (uint8_t *at = out.bytes + position / 8; bits; bits >>= 8)
        *at++ |= (uint8_t)bits;
}

void field_set(record out, field which, int64_t value) {
    assert(value >= 0 && value < field_range(out.format, which));
    field_set_wrapped(out, which, value);
}

void field_set_signed(record out, field which, int64_t value) {
    assert(2 * (value < 0 ? ~value : value) < field_range(out.format, which));
    field_set_wrapped(out, which, value);
}

void descriptor_seal(record out, int size) {
    out.bytes[0] = (uint8_t)out.format->facts[FORMAT_CHECK];
    for (int i = 1; i < size; i++)
        out.bytes[0] ^= out.bytes[i];
}
