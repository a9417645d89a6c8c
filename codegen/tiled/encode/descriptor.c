#include "codegen/tiled/encode/descriptor.h"

#include <assert.h>
#include <stddef.h>

// One char stands for each bit, so that offsetof numbers the bits.
struct layout {
#define VALUE(kind, name, value)
#define FIELD(owner, name, bits) char owner##_##name[bits];
#include "hw/descriptors.def"
#undef FIELD
};

enum {
    START_OF_TRANSFER = offsetof(struct layout, TRANSFER_CHECK),
    START_OF_TILE = offsetof(struct layout, TILE_CHECK),
    START_OF_SETUP = offsetof(struct layout, SETUP_CHECK),
    START_OF_SCALING = offsetof(struct layout, SCALING_BIAS),
};

static_assert(START_OF_TILE - START_OF_TRANSFER <= (int)FORMAT_TRANSFER_BITS, "transfer overflows");
static_assert(START_OF_SETUP - START_OF_TILE <= (int)FORMAT_COMPUTE_BITS, "tile overflows");
static_assert(START_OF_SCALING - START_OF_SETUP <= (int)FORMAT_COMPUTE_BITS, "setup overflows");
static_assert(sizeof(struct layout) - START_OF_SCALING <= FORMAT_SCALING_BITS, "scaling overflows");

static const struct {
    const char *name;
    int position, bits;
} fields[] = {
#define FIELD(owner, name, bits)                                                                   \
    {#owner "_" #name, (int)offsetof(struct layout, owner##_##name) - START_OF_##owner, bits},
#include "hw/descriptors.def"
#undef FIELD
#undef VALUE
};

const char *field_name(field which) {
    return fields[which].name;
}

int field_position(field which) {
    return fields[which].position;
}

int field_bits(field which) {
    return fields[which].bits;
}

void field_set_wrapped(uint8_t *bytes, field which, int64_t value) {
    int position = fields[which].position;
    uint64_t bits = ((uint64_t)value & ((UINT64_C(1) << fields[which].bits) - 1)) << position % 8;
    for (uint8_t *at = bytes + position / 8; bits; bits >>= 8)
        *at++ |= (uint8_t)bits;
}

void field_set(uint8_t *bytes, field which, int64_t value) {
    assert(value >= 0 && value >> fields[which].bits == 0);
    field_set_wrapped(bytes, which, value);
}

void field_set_signed(uint8_t *bytes, field which, int64_t value) {
    assert((value < 0 ? ~value : value) >> (fields[which].bits - 1) == 0);
    field_set_wrapped(bytes, which, value);
}

void descriptor_seal(uint8_t *bytes, int size) {
    bytes[0] = FORMAT_CHECK;
    for (int i = 1; i < size; i++)
        bytes[0] ^= bytes[i];
}
