// Feeds samples to a streaming core that has just powered up. Checks every beat of every layer and
// output against the integer model's, and the outputs against the rules of AXI4-Stream.
#pragma once

#include "sim/harness.h"
#include "sim/stream/bench.h"

typedef struct {
    const char *label;
    int16_t **integers; // for each of the bench's streams, in its order
} stream_sample;

typedef struct {
    int64_t latency;        // of the first sample, from its first beat in to its last beat out
    int64_t loaded_latency; // the longest of any
    int64_t interval;       // the longest from one sample's first beat to the next one's
} stream_timing;

typedef struct {
    const stream_shim_calls *shim;
    const bench_layout *layout;
    const stream_sample *samples;
    int64_t sample_count;
    int64_t fed_count;       // the samples repeat to make so many
    harness_options options; // the seeds, the trace and its clock
} stream_traffic;

// Clocks, by sample and then by stream.
typedef struct {
    int64_t *began, *ended;
} traffic_record;

bool traffic_run(arena *pool, diag *log, const stream_traffic *job, traffic_record *record);

// From a sample's first beat at any input, to its last beat on one stream or, for -1, on any
// output.
int64_t traffic_elapsed(const bench_layout *layout, const traffic_record *record, int64_t sample,
                        int stream);

stream_timing traffic_timing(const stream_traffic *job, const traffic_record *record);
