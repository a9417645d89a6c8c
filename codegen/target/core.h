// One accelerator core: the values of the parameters of hw/rtl/tiled/o2r_core.v.
#pragma once

#include "ir/layers/layer.h"

// Parts that a core may leave out.
typedef enum {
    UNIT_DEPTHWISE = 1 << 0, // LAYER_DEPTHWISE
    UNIT_VECTOR = 1 << 1,    // LAYER_SUM and LAYER_FILTER; the next two need it too
    UNIT_EXTREMUM = 1 << 2,  // LAYER_MAX and LAYER_MIN; the next one needs it too
    UNIT_INDEX = 1 << 3,     // LAYER_ARGMAX and LAYER_ARGMIN
    UNIT_SIDE = 1 << 4,      // a second operand
    UNIT_TABLE = 1 << 5,
    UNIT_NARROW_WEIGHTS = 1 << 6, // 8-bit weights on a 16-bit core
    UNIT_ALL = (1 << 7) - 1,
} core_unit;

// Lane counts, widths and depths are all powers of two.
typedef struct {
    int activation_bits;     // 8 or 16; the array's weights are as wide
    int input_lanes;         // 4 to 64
    int output_lanes;        // input_lanes to 128; a row of weights fills at least one bus beat
    bool paired;             // at 8 bits: two output lanes share a 25x18 DSP; needs 2 x input_lanes
    int requant_lanes;       // 2 to input_lanes, and at most a bus beat's elements
    int depthwise_taps;      // 1, or 3 when a bus beat holds at most input_lanes elements
    int bus_bits;            // 32 to 256
    int address_bits;        // 32 to 64, any value
    int burst_beats;         // 2 to 64
    int activation_elements; // 1,024 to 2^19, and at least 64 x input_lanes
    int weight_words;        // 16 to 4,096, of input_lanes x output_lanes; at most 2^20 weights
    int partial_words;       // of requant_lanes sums; 2 x output_lanes / requant_lanes to 4,096
    int scaling_words;       // of requant_lanes channels; 2 x output_lanes / requant_lanes to 1,024
    int stream_elements;     // in each of the side and output queues: up to 2^16, and at least
                             // 4 x the larger of a burst's elements and output_lanes
    unsigned units;
} core_config;

static inline int core_beat_elements(const core_config *core) {
    return core->bus_bits / core->activation_bits;
}

// The longest axis that ArgMax and ArgMin can span on this core.
static inline int64_t core_index_limit(const core_config *core) {
    int64_t representable = (int64_t)1 << (core->activation_bits == 8 ? 8 : 15);
    int64_t resident = core->activation_elements / 2;
    return representable < resident ? representable : resident;
}
