// All that a program is planned for: a core, the descriptors that it reads, and its memory.
#pragma once

#include "codegen/target/core.h"
#include "codegen/target/memory.h"
#include "codegen/tiled/format/formats.h"

typedef struct {
    core_config core;
    const descriptor_format *format;
    memory_timing memory;
} machine;

static inline machine machine_of(const core_config *core, memory_timing memory) {
    return (machine){*core, format_numbered(core->descriptor_format), memory};
}

static inline int core_beat_elements(const core_config *core) {
    return core->bus_bits / core->activation_bits;
}

static inline int core_multipliers(const core_config *core) {
    return core->input_lanes * core->output_lanes;
}

// The longest axis that ArgMax and ArgMin can span on this core.
static inline int64_t core_index_limit(const core_config *core) {
    int64_t representable = (int64_t)1 << (core->activation_bits == 8 ? 8 : 15);
    int64_t resident = core->activation_elements / 2;
    return representable < resident ? representable : resident;
}
