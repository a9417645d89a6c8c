// One accelerator core, as targets state it and packages record it. hw/core.def lists its numbers.
#pragma once

#include "base/arena.h"

#include <stdbool.h>

// Parts that a core may leave out.
typedef enum {
    UNIT_DEPTHWISE = 1 << 0, // depthwise convolutions
    UNIT_VECTOR = 1 << 1,    // sums and filters; the next two need it too
    UNIT_EXTREMUM = 1 << 2,  // maxima and minima; the next one needs it too
    UNIT_INDEX = 1 << 3,     // ArgMax and ArgMin
    UNIT_SIDE = 1 << 4,      // a second operand
    UNIT_TABLE = 1 << 5,
    UNIT_NARROW_WEIGHTS = 1 << 6, // 8-bit weights on a 16-bit core
    UNIT_ROWS = 1 << 7,           // Softmax, normalizations and division
    UNIT_TRANSPOSE = 1 << 8,      // loads a computed matrix by columns
    UNIT_WIDE = 1 << 9,           // 16-bit tensors on an 8-bit core, which the last two need there
    UNIT_ALL = (1 << 10) - 1,
} core_unit;

enum { UNIT_COUNT = 10 };

// One name for each bit of core_unit, then "all" and "used"; ended by NULL.
extern const char *const unit_names[];

// Such as "vector, side".
const char *core_unit_list(arena *pool, unsigned units);

typedef struct {
#define PARAMETER(name, ...) int name;
#include "hw/core.def"
#undef PARAMETER
    bool paired; // at 8 bits: two output lanes share a 25x18 DSP; needs 2 x input_lanes
    unsigned units;
    int descriptor_format; // the newest, unless the core is that of an earlier package
} core_config;

typedef struct {
    const char *name;
    size_t offset;
    bool any_number;   // others are powers of two
    bool may_be_zero;  // for others, 0 asks for the default
    bool in_signature; // the core image depends on it
    bool of_board;     // a target with a budget still inherits it
    struct {
        int least, most;
    } searched;       // under a budget, unless the target states it; zeros for never
    bool sizes_array; // the search varies it freely, and makes the others as large as fits
    // What the cores from before the parameter existed are like, or 0. A package's core that does
    // not state the parameter has this value.
    int before;
    int since_format; // of descriptors: the first whose cores have the parameter; 0 for all
} core_parameter;

enum {
#define PARAMETER(name, ...) PARAMETER_##name,
#include "hw/core.def"
#undef PARAMETER
    CORE_PARAMETER_COUNT
};

extern const core_parameter core_parameters[CORE_PARAMETER_COUNT];

// Inside the core, its ports act as one bus of their joint width.
static inline int core_beat_bits(const core_config *core) {
    return core->ports * core->bus_bits;
}

static inline int core_value(const core_config *core, int parameter) {
    return *(const int *)((const char *)core + core_parameters[parameter].offset);
}

static inline void core_set(core_config *core, int parameter, int value) {
    *(int *)((char *)core + core_parameters[parameter].offset) = value;
}
