// What an FPGA has, and a core takes.
#pragma once

#include <stdbool.h>

// Stored by name.
typedef enum { FAMILY_XC7, FAMILY_XCUP, FAMILY_ECP5, FAMILY_ICE40, FAMILY_COUNT } fpga_family;

static inline bool family_is_xilinx(fpga_family family) {
    return family == FAMILY_XC7 || family == FAMILY_XCUP;
}

// Block RAMs are the family's whole blocks: RAMB36 (a RAMB18 is half of one), DP16KD on ECP5, or
// SB_RAM40_4K on iCE40.
typedef enum {
    RESOURCE_LUTS,
    RESOURCE_FLIP_FLOPS,
    RESOURCE_DSPS,
    RESOURCE_BLOCK_RAMS,
    RESOURCE_URAMS,
    RESOURCE_COUNT
} resource_kind;

typedef struct {
    double amount[RESOURCE_COUNT];
} resources;

extern const char *const family_names[]; // ended by NULL

const char *resource_key(resource_kind kind);   // in YAML and JSON, such as "block_rams"
const char *resource_label(resource_kind kind); // in messages, such as "block RAMs"

// Limits are zero where they are not stated.
bool resources_stated(const resources *limits);

// The first kind of which `used` exceeds its limit, or RESOURCE_COUNT.
resource_kind resources_first_excess(const resources *used, const resources *limits);
