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
    return core_beat_bits(core) / core->activation_bits;
}

static inline int core_burst_elements(const core_config *core) {
    return core->burst_beats * core->bus_bits / core->activation_bits;
}

// The channels that one step of a depthwise layer takes.
static inline int core_depthwise_lanes(const core_config *core) {
    const int beat = core_beat_elements(core);
    return core->dsp_products == 2 && beat > core->input_lanes ? beat : core->input_lanes;
}

// With a scratchpad, the engine's drain is most of what lies between two layers: see
// hw/rtl/tiled/o2r_setup_relay.v.
static inline bool core_relays_setup(const core_config *core) {
    return core->scratch_bytes > 0;
}

enum { LEAST_SCRATCH_BYTES = 4096 }; // two of the longest bursts

// The requantizer's lanes that can give 16-bit results, which are those that the row unit serves.
static inline int core_wide_lanes(const core_config *core) {
    const int in_beat = core_beat_bits(core) / 16;
    return core->requant_lanes < in_beat ? core->requant_lanes : in_beat;
}

static inline int core_word_weights(const core_config *core) {
    return core->input_lanes * core->output_lanes;
}

static inline int core_multipliers(const core_config *core) {
    return core->pixel_lanes * core_word_weights(core);
}

// A descriptor takes whole beats.
static inline int descriptor_beats(const machine *on, format_fact bits) {
    return (on->format->facts[bits] - 1) / core_beat_bits(&on->core) + 1;
}

// How a load by columns names its place in the weight buffer; hw/rtl/tiled/o2r_weight_buffer.v
// says why. Each beat has inputs for `parts` words, and a load takes one of those parts.
typedef struct {
    int64_t parts, output_stride, part_stride, end;
} column_layout;

static inline column_layout column_places(const core_config *core) {
    const int64_t rows = core->input_lanes / core->dsp_products, beat = core_beat_elements(core);
    const int64_t parts = 0 < rows && rows < beat ? beat / rows : 1;
    const int64_t inputs = 2 * rows * core->weight_words, part = inputs * core->output_lanes;
    return (column_layout){parts, inputs, part, parts * part};
}

// The longest axis that ArgMax and ArgMin can span on this core.
static inline int64_t core_index_limit(const core_config *core) {
    int64_t representable = (int64_t)1 << (core->activation_bits == 8 ? 8 : 15);
    int64_t resident = core->activation_elements / 2;
    return representable < resident ? representable : resident;
}
