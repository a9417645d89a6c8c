// The external memory behind each of a core's ports. The cost model and the simulator both take it
// from the target. Reads and writes have a channel each, which moves a beat at a time and answers
// in order; or, as in a bare SDRAM, they take turns at one, a burst at a time.
#pragma once

typedef struct {
    int read_latency;       // cycles from an address to its first beat
    int write_latency;      // from a burst's last beat to its response
    int outstanding_bursts; // on each channel
    int idle_one_in;        // each channel rests for one cycle in so many; 0 for never
    int beat_cycles;        // that a beat takes, as where the memory is narrower than the bus
    int turn_cycles;        // lost when a shared channel changes direction; 0 if it is not shared
} memory_timing;

enum { MOST_MEMORY_LATENCY = 1000, MOST_OUTSTANDING_BURSTS = 16 };

// For a target that states none.
static const memory_timing BENCHMARK_MEMORY = {32, 8, 8, 0, 1, 0};
