// The simulator as a platform back end: what a driver sees of a harness.
//
// The processor gets its own copy of device memory, which only flush and invalidate bring into
// step with the core's. That is the worst that a cache can do, so missing upkeep gives wrong
// results.
#pragma once

#include "codegen/package/package.h"
#include "sim/harness.h"

typedef struct {
    harness *bench;
    o2r_platform platform;
    o2r_setup setup; // ready for the driver's init
    double clock_mhz;
    double host_seconds; // processor time between the driver's calls to the platform

    // Any of these may be NULL.
    void (*before_start)(void *context);
    void (*after_invalidate)(void *context, const uint8_t *address, size_t bytes);
    void (*while_waiting)(void *context); // some tens of times a second
    void *context;

    uint32_t written[64]; // the last value written to each register
    double returned_at;
} sim_platform;

// Of `options`, give the seeds and the trace. The package gives the rest, but that `work_bytes` may
// ask for a plain memory of that size. The struct must not move.
bool sim_platform_open(sim_platform *board, diag *log, const package *contents,
                       const shim_calls *shim, harness_options options, size_t host_bytes);
void sim_platform_close(sim_platform *board); // harmless after a failed open

// Gives host_seconds, with the time since the last call to the platform, and starts it again.
double sim_platform_take_host_seconds(sim_platform *board);
