// The core's ports as plain data, and the calls that the Verilator shim exports.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { PINS_BEAT_BYTES = 32, PINS_PORTS = 2 }; // the widest bus, and the most masters

// One address channel of the AXI4 master. `length` is AxLEN: beats less one.
typedef struct {
    uint64_t address;
    uint8_t valid, id, length, size, burst, lock, cache, protection, quality;
} axi_request;

typedef struct {
    uint8_t data[PINS_BEAT_BYTES];
    uint32_t strobes;
    uint8_t valid, last;
} axi_write_beat;

typedef struct {
    axi_request ar, aw;
    axi_write_beat w;
    uint8_t rready, bready;
} master_pins;

typedef struct {
    uint8_t rdata[PINS_BEAT_BYTES];
    uint8_t arready, awready, wready, rvalid, rid, rresp, rlast, bvalid, bid, bresp;
} memory_pins;

// The AXI4-Lite register port, as the host drives it and as the core answers.
typedef struct {
    uint32_t wdata;
    uint8_t address, awvalid, wvalid, bready, arvalid, rready;
} host_pins;

typedef struct {
    uint32_t rdata;
    uint8_t awready, wready, bvalid, bresp, arready, rvalid, rresp;
} register_pins;

// A beat that the core keeps in its scratchpad, with its offset in the work area.
typedef struct {
    uint8_t data[PINS_BEAT_BYTES];
    uint32_t offset, strobes;
    uint8_t valid;
} scratch_pins;

typedef struct {
    uint8_t aresetn;
    memory_pins memory[PINS_PORTS];
    host_pins host;

    // The outputs, as the clock edge sampled them.
    master_pins master[PINS_PORTS];
    register_pins registers;
    scratch_pins scratch;
    uint8_t irq, activity;
    const char *assertion; // NULL, or what the first to fail in the RTL has said
} core_pins;

typedef struct {
    int beat_bytes, ports;
    bool has_scratchpad;
    // Every register and RAM powers up with seeded random bits. NULL if the trace cannot be
    // written.
    void *(*create)(int power_up_seed, const char *trace_path, uint64_t period_ps);
    void (*cycle)(void *core, core_pins *pins);
    void (*destroy)(void *core);
} shim_calls;

// A streaming core is simulated within a bench that has all its inputs in one port, `drive`, and
// all that is watched in another.
typedef struct {
    void *(*create)(int power_up_seed, const char *trace_path, uint64_t period_ps);
    // `watch` is as the clock edge sampled it. Yields NULL, or what a failed assertion has said.
    const char *(*cycle)(void *core, const uint8_t *drive, uint8_t *watch);
    void (*destroy)(void *core);
} stream_shim_calls;
