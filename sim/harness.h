// One simulated core, with its memory, its bus checker and a host on its register port.
#pragma once

#include "base/diag.h"
#include "codegen/package/plan.h"
#include "sim/bus_checker.h"
#include "sim/bus_memory.h"

enum {
    ACTIVITY_CODES = 8,
    // With no transfer and no arithmetic for this long, a core has stopped for good.
    HARNESS_PATIENCE_CYCLES = 50000,
};

typedef struct {
    int address_bits, burst_beats, queue_count;
    int protection; // the AxPROT that every burst must have
    int64_t image_bytes, work_bytes;
    memory_timing timing;
    uint64_t stall_seed;    // 0 for no stalls on top of that
    uint32_t power_up_seed; // for the core's registers and RAMs, and for the work area
    const char *trace_path; // for a shim that was built to trace
    double clock_mhz;       // the trace's time scale; 100 if 0
} harness_options;

// Counted on the cycles between a write of START and the interrupt.
typedef struct {
    uint64_t cycles, activity[ACTIVITY_CODES];
} harness_counts;

typedef struct harness harness;
struct harness {
    // One block of memory: the image, then the work area on the next 4 KiB boundary.
    uint8_t *image, *work;
    // All that the core has stored, in memory or in its scratchpad, laid out as the work area is.
    // The core cannot read it.
    uint8_t *results;
    uint64_t scratch_stored_bytes;
    uint64_t image_address, work_address;
    bus_memory
        memory[PINS_PORTS]; // one for each port, on the same bytes; these take injected faults
    uint64_t stored_bytes;  // by all of them, and in the scratchpad
    uint64_t cycle;
    harness_counts busy;
    bool running;

    // Called when `stored_bytes` has reached `watch_bytes`, which it should then raise.
    void (*watcher)(harness *bench, void *context);
    void *watcher_context;
    uint64_t watch_bytes;

    // Empty, or the first broken rule. Once it is set, no cycle runs and registers read as 0.
    char failure[300];

    int queue_count;
    const shim_calls *shim;
    void *core;
    core_pins pins;
    bus_checker checkers[PINS_PORTS];
    uint64_t last_progress, host_random;
};

// Powers the core up and resets it. Use a harness on the thread that opened it.
harness *harness_open(diag *log, const shim_calls *shim, const harness_options *options);
void harness_close(harness *bench);

void harness_fail(harness *bench, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Whether nothing is outstanding on any port.
bool harness_bus_idle(const harness *bench);

// These return false once the harness has failed.
bool harness_tick(harness *bench, uint64_t cycles);
bool harness_reset(harness *bench); // of the core and the bus together
bool harness_write(harness *bench, uint32_t offset, uint32_t value);
uint32_t harness_read(harness *bench, uint32_t offset);

// Ticks until the interrupt, and says whether it came. A core that stops making progress on a
// working bus is a failure.
bool harness_wait(harness *bench, uint64_t most_cycles);

// For tests with no driver: sets every register, and starts layers first .. last of one segment.
bool harness_start(harness *bench, const planned_layer *first, const planned_layer *last);
