// A streaming core: stages, each of which reads streams of elements and writes one.
//
// A stage is a nest of loops, its axes. The outer ones run over its results, in the order of their
// stream, and the inner ones over the terms of a result. Folding it says how much of each axis is
// done at once. Everything else, from its buffers' addresses to its weights' order, follows.
#pragma once

#include "base/arena.h"
#include "codegen/target/resources.h"
#include "ir/layers/layer.h"

enum { MOST_AXES = VIEW_MAX_RANK + 4, NO_STAGE = -1 };

// A stream carries unsigned codes from 0 to `top`. The layer IR's integer is base + step * code.
typedef struct {
    int64_t base, step, top;
    int bits;
} stream_format;

// Where a stage finds an operand's elements: at offset + the sum of index * stride in its source.
typedef struct {
    int source; // a stage, or NO_STAGE for a constant
    int buffer; // of the layer IR, or NO_BUFFER between the two stages of a layer
    int64_t offset, strides[MOST_AXES];
    // With padding, rows and columns are counted in the same way, and may leave the picture.
    bool padded;
    int64_t rows, first_row, row_steps[MOST_AXES];
    int64_t columns, first_column, column_steps[MOST_AXES];
    int64_t pad_value;
    stream_format format;
    int64_t depth; // of its buffer, in words; set by the schedule
} stream_operand;

// One read port of a buffer, at the first step.
typedef struct {
    int64_t part, row, column;
} access_tap;

// How a folded stage reads an operand; hw/rtl/stream/o2r_stream_buffer.v has the terms. Loops come
// innermost first, and the tables have one more entry, for the move to the next sample.
typedef struct {
    int64_t part_lanes, sample_parts;
    access_tap *taps;
    int tap_count;
    int64_t *picks, pick_count; // for each of the datapath's inputs: tap * part_lanes + lane
    int levels;
    int64_t counts[MOST_AXES + 1], jumps[MOST_AXES + 1], releases[MOST_AXES + 1];
    int64_t row_jumps[MOST_AXES + 1], column_jumps[MOST_AXES + 1];
    int64_t first_kept, first_needed;
    int64_t span;  // about how many parts must be held at once
    bool in_order; // it takes each part once, as it comes
} stream_access;

// The first four are STYLE in hw/rtl/stream/o2r_stream_dot.v.
typedef enum {
    PRODUCTS_IN_LUTS,
    PRODUCTS_IN_DSPS,
    PRODUCTS_PAIRED,
    PRODUCTS_BY_SIGN,
    PRODUCTS_UNROLLED,
} product_style;

typedef struct {
    int64_t spread[MOST_AXES]; // how much of each axis is done in one step
    int64_t lanes;             // results in a beat
    int64_t sharing;           // consecutive lanes that read the same terms
    int64_t terms, fold;       // terms of a result in one step, and steps for a result
    int64_t steps;             // for a sample
    int64_t period;            // steps after which its constants repeat
    bool by_turns;             // a merge that takes one source a step, and not all
    product_style style;
    stream_access *accesses; // one for each operand; zeroed for a constant
} stream_folding;

// What one channel's sum s can be. The layer IR's sum is gain * s + offset.
typedef struct {
    int64_t gain, offset, low, high;
    int64_t origin; // the stream carries s - origin
} channel_sum;

typedef enum {
    STAGE_INPUT,
    STAGE_DOT,   // sums of products with weights
    STAGE_POOL,  // sums, extrema and their indices
    STAGE_SCALE, // from sums, and perhaps a second operand, to a layer's results
    STAGE_MERGE, // the parts of one buffer, in its order
    STAGE_OUTPUT,
} stage_kind;

typedef struct requantizer requantizer;
typedef struct adder_graph adder_graph;

typedef struct {
    stage_kind kind;
    const char *name;
    const ir_layer *layer;          // NULL for ports and merges
    const layer_transfer *transfer; // for ports
    layer_view written; // what its stream is of a buffer, with axes in the stream's order
    int axis_count, result_axes;
    int64_t counts[MOST_AXES];
    int64_t elements; // results in a sample
    stream_operand *operands;
    int operand_count;
    int64_t channels, hold; // result e is of channel e / hold % channels
    int *owners;            // of a merge: the operand that gives each element
    int64_t owner_count;    // after which they repeat

    // Its numbers.
    stream_format format;
    channel_sum *sums; // shared by the two stages of a layer
    int16_t *weights;  // with each channel's gain taken out
    int weight_bits;   // 1 if all are 1 or -1
    int term_bits;     // of a weight times a code, signed
    int64_t digits;    // nonzero ones, in all the weights' shortest signed binary forms
    requantizer *scaling;

    // Its plan.
    stream_folding folding;
    adder_graph *adders;
    bool is_direct;  // it has no buffer, and takes each beat as its source gives it
    unsigned cuts;   // which pieces of its datapath have a register before them
    int lag;         // clocks from the step of the stage that drives it to its result
    int64_t queue;   // beats in an output's queue
    int64_t done_at; // the clock of a first sample's last result
    resources area;  // with its buffers
    int64_t memory_bits;
} stream_stage;

// What a DSP and a block RAM are worth in LUTs, when there is a choice.
typedef struct {
    fpga_family family;
    double dsp, block_ram;
} stream_prices;

// A stage's sources come before it.
typedef struct stream_design {
    const layer_program *program;
    stream_stage *stages;
    int stage_count;
    stream_prices prices;
    int64_t interval, latency;
} stream_design;

static inline int unsigned_bits(int64_t top) {
    int bits = 1;
    while (top >> bits)
        bits++;
    return bits;
}

static inline int signed_bits(int64_t low, int64_t high) {
    const int64_t reach = -low - 1 > high ? -low - 1 : high;
    return reach > 0 ? unsigned_bits(reach) + 1 : 1;
}

// 0 for a count of 1.
static inline int halvings(int64_t count) {
    return count > 1 ? unsigned_bits(count - 1) : 0;
}

static inline int64_t divide_down(int64_t a, int64_t positive) {
    return a / positive - (a % positive < 0);
}

static inline int64_t stage_channel(const stream_stage *stage, int64_t element) {
    return element / stage->hold % stage->channels;
}

static inline bool is_streamed(const stream_operand *operand) {
    return operand->source != NO_STAGE;
}

static inline bool has_buffer(const stream_stage *stage, int operand) {
    return !stage->is_direct && is_streamed(&stage->operands[operand]);
}

// The stage whose steps bring this one's results about.
static inline const stream_stage *stage_driver(const stream_design *design,
                                               const stream_stage *stage) {
    while (stage->is_direct)
        stage = &design->stages[stage->operands[!is_streamed(stage->operands)].source];
    return stage;
}
