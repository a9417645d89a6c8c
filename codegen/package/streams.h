// The ports of a streaming core, and the signals within it that `sim` watches.
#pragma once

#include "base/files.h"
#include "codegen/target/resources.h"
#include "ir/layers/layer.h"

// A beat has `lanes` fields of `bits` each, the first lowest. The layer IR's integer is
// base + step * field.
typedef struct {
    const char *signal; // the prefix of its signals in the top module
    int64_t lanes, beats;
    int bits;
    bool is_signed;
    int64_t base, step;
    int64_t least, greatest; // field
} stream_wire;

// For reports.
typedef struct {
    const char *name, *folding;
    int64_t steps, buffered_bits;
    resources area;
} stage_summary;

typedef struct {
    // One for each of the only segment's transfers, and one for each layer's results.
    stream_wire *inputs, *outputs, *layers;
    int input_count, output_count, layer_count;
    int64_t latency, interval; // worked out, not measured
    resources area;

    // Not stored.
    int64_t memory_bits;
    stage_summary *stages;
    int stage_count;
} stream_interface;

// A stream takes a view's axes by falling stride, which is the buffer's own order. Yields how many
// axes have more than one element.
int stream_order(const layer_view *view, int order[VIEW_MAX_RANK]);
layer_transfer transfer_in_stream_order(const layer_transfer *transfer);

// TDATA is whole bytes.
static inline int64_t stream_beat_bytes(const stream_wire *wire) {
    return (wire->lanes * wire->bits + 7) / 8;
}

// Sets a beat's fields from an integer for each lane. Its spare bits stay as they were.
void stream_pack_beat(const stream_wire *wire, const int16_t *integers, uint8_t *beat);
int64_t stream_beat_integer(const stream_wire *wire, const uint8_t *beat, int64_t lane);
