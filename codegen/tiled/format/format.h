// A descriptor format: where each field lies. The tables are in hw/descriptors.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// The newest table names every field and fact. It keeps those of earlier formats, with 0 bits where
// it has no use for one, and an earlier format has 0 bits of those that came after it.
#define NEWEST_FORMAT_TABLE "hw/descriptors/format2.def"

typedef enum {
#define FORMAT(name, value)
#define FIELD(owner, name, bits) owner##_##name,
#include NEWEST_FORMAT_TABLE
#undef FIELD
#undef FORMAT
    FIELD_COUNT
} field;

typedef enum {
#define FORMAT(name, value) FORMAT_##name,
#define FIELD(owner, name, bits)
#include NEWEST_FORMAT_TABLE
#undef FIELD
#undef FORMAT
    FACT_COUNT
} format_fact;

enum {
#define CODE(kind, name, value) kind##_##name = (value),
#include "hw/descriptors/codes.def"
#undef CODE
};

typedef struct {
    const char *name;
    int position, bits;
} field_place;

typedef struct {
    int facts[FACT_COUNT];
    field_place fields[FIELD_COUNT];
} descriptor_format;

// How many values a field can hold.
static inline int64_t field_range(const descriptor_format *format, field which) {
    return (int64_t)1 << format->fields[which].bits;
}

// Changes with the size of any descriptor, and the name, place or width of any field.
uint32_t format_layout_hash(const descriptor_format *format);

// A descriptor or a scaling record, zeroed, and then filled field by field.
typedef struct {
    const descriptor_format *format;
    uint8_t *bytes;
} record;

// The first two assert that the value fits.
void field_set(record out, field which, int64_t value);
void field_set_signed(record out, field which, int64_t value);
void field_set_wrapped(record out, field which, int64_t value);

// Sets the check byte, once all other fields are in.
void descriptor_seal(record out, int size);
