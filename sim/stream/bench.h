// The Verilog round a streaming core that gathers its pins, and each layer's results, into two
// ports.
#pragma once

#include "codegen/package/contents.h"
#include "sim/ship/pins.h"

// A stream has a byte of flags in each port, and its data follows its sender's.
enum { BENCH_VALID = 1, BENCH_LAST = 2, BENCH_READY = 1, BENCH_RESET_BYTE = 0 };

typedef struct {
    const stream_wire *wire;
    const char *name;              // for messages
    size_t sender_at, receiver_at; // the first is in `drive` for an input, and else in `watch`
} bench_stream;

// The streams are the inputs, then the layers, then the outputs.
typedef struct {
    const stream_interface *interface;
    bench_stream *streams;
    int stream_count;
    size_t drive_bytes, watch_bytes;
} bench_layout;

bench_layout bench_lay_out(arena *pool, const package *contents);

// NULL on failure.
const stream_shim_calls *bench_build(arena *pool, diag *log, const package *contents,
                                     const bench_layout *layout, bool trace, int job_count);

static inline bool bench_is_input(const bench_layout *layout, int stream) {
    return stream < layout->interface->input_count;
}

static inline bool bench_is_output(const bench_layout *layout, int stream) {
    return stream >= layout->stream_count - layout->interface->output_count;
}
