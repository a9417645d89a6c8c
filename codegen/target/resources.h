// What a core takes of an FPGA, worked out from its parameters without running a tool.
#pragma once

#include "codegen/target/core.h"

// Stored by name.
typedef enum { FAMILY_XC7, FAMILY_XCUP, FAMILY_ECP5, FAMILY_COUNT } fpga_family;

// Block RAMs are the family's whole blocks: RAMB36 (a RAMB18 is half of one), or DP16KD on ECP5.
typedef enum {
    RESOURCE_LUTS,
    RESOURCE_FLIP_FLOPS,
    RESOURCE_DSPS,
    RESOURCE_BLOCK_RAMS,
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

static inline int core_multipliers(const core_config *core) {
    return core->input_lanes * core->output_lanes;
}

// Width x depth of every RAM. This one is exact.
int64_t core_onchip_bits(const core_config *core);

resources core_estimate_resources(const core_config *core, fpga_family family);
