// External memory behind one of the core's AXI masters, with a target's timing.
#pragma once

#include "codegen/target/memory.h"
#include "sim/ship/pins.h"

enum {
    MEMORY_EARLY_BEATS = 64, // write data taken ahead of its address
    MEMORY_BURST_BYTES = 4096,
};

typedef enum { AXI_OKAY = 0, AXI_SLVERR = 2, AXI_DECERR = 3 } axi_response;
typedef enum { CHANNEL_AR, CHANNEL_R, CHANNEL_AW, CHANNEL_W, CHANNEL_B, CHANNEL_COUNT } bus_channel;

typedef struct {
    uint64_t offset, due; // from the memory's start; the first cycle on which it may be answered
    int beats, beats_done;
    uint8_t id, response;
    uint8_t data[MEMORY_BURST_BYTES];
    uint32_t strobes[256];
} memory_burst;

typedef struct {
    memory_burst bursts[MOST_OUTSTANDING_BURSTS];
    uint64_t accepted, answered;
    int busy_cycles; // left of the last beat
    // An injected fault: the burst of this number, counted as `accepted` is, gets this response. A
    // failed read returns noise, and a failed write stores nothing.
    uint64_t faulty_burst;
    axi_response fault;
} burst_queue;

// Set the first group of fields and zero the rest.
typedef struct {
    uint8_t *bytes;
    uint64_t address;
    int beat_bytes;
    memory_timing timing;
    uint64_t stall_seed; // 0 for no stalls on top of that
    uint8_t *copy;       // NULL, or a second memory that every write reaches

    bool hung; // an injected fault: while set, nothing new is taken or answered
    uint64_t read_bytes, write_bytes; // whole beats moved
    uint64_t stored_bytes;            // strobed bytes that have reached `bytes`

    burst_queue reads, writes;
    uint64_t filled_writes; // bursts that have all their data
    axi_write_beat early[MEMORY_EARLY_BEATS];
    unsigned early_head, early_tail;
    uint64_t cycle, random;            // ports that start with different numbers stall differently
    uint8_t stall_odds[CHANNEL_COUNT]; // in 256ths, redrawn now and then
    bool address_needs_data;           // AWREADY waits for WVALID, as AXI allows

    // Of a shared channel.
    bool is_writing;
    bool is_within_burst;
    uint64_t turned_by; // the first cycle on which it may move a beat in its new direction
} bus_memory;

// Takes what one clock edge sampled, which the checker has passed, and sets `pins` for the next
// edge. True if anything moved.
bool bus_memory_tick(bus_memory *memory, const master_pins *master, memory_pins *pins);

bool bus_memory_idle(const bus_memory *memory);

// Forgets what is outstanding, as a reset of the interconnect does.
void bus_memory_reset(bus_memory *memory, memory_pins *pins);

uint64_t bus_random(uint64_t *state);
