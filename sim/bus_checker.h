// The AXI rules that the core's master port must keep, checked on every cycle.
#pragma once

#include "sim/ship/pins.h"

enum { CHECKER_BURSTS = 512 };

typedef struct {
    uint64_t address, bytes;
} bus_range;

typedef struct {
    int beat_bytes, burst_beats;
    int protection;        // the AxPROT that the target states
    bus_range image, work; // the core may read both, and write the second
} bus_limits;

typedef struct {
    uint16_t beats[CHECKER_BURSTS];
    unsigned head, tail;
} burst_lengths;

// Start from `(bus_checker){.limits = limits}`, and again after a reset.
typedef struct {
    bus_limits limits;
    master_pins held; // what was offered on the last cycle and not taken
    // Write addresses and write data may each run ahead of the other.
    burst_lengths addressed, written;
    int open_beats; // since the last WLAST
    char violation[200];
} bus_checker;

// Takes what one clock edge sampled. False when a rule is broken, which `violation` then names.
bool bus_check(bus_checker *checker, const master_pins *master, const memory_pins *memory);
