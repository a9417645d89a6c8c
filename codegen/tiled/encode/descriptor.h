// Packs the descriptors of hw/descriptors.def.
#pragma once

#include <stdint.h>

typedef enum {
#define VALUE(kind, name, value)
#define FIELD(owner, name, bits) owner##_##name,
#include "hw/descriptors.def"
#undef FIELD
#undef VALUE
    FIELD_COUNT
} field;

enum {
#define VALUE(kind, name, value) kind##_##name = (value),
#define FIELD(owner, name, bits) owner##_##name##_BITS = (bits),
#include "hw/descriptors.def"
#undef FIELD
#undef VALUE
};

enum { TRANSFER_BYTES = FORMAT_TRANSFER_BITS / 8, COMPUTE_BYTES = FORMAT_COMPUTE_BITS / 8 };

const char *field_name(field which);
int field_position(field which);
int field_bits(field which);

// These fill a field that is still zero. The first two assert that the value fits.
void field_set(uint8_t *bytes, field which, int64_t value);
void field_set_signed(uint8_t *bytes, field which, int64_t value);
void field_set_wrapped(uint8_t *bytes, field which, int64_t value);

// Sets the check byte, once all other fields are in.
void descriptor_seal(uint8_t *bytes, int size);
