// The descriptors of one segment, queue by queue, with what the timeline needs to know of each.
#pragma once

#include "base/arena.h"
#include "codegen/tiled/encode/descriptor.h"
#include "codegen/tiled/tiling/copy.h"
#include "hw/registers.h"

typedef struct {
    uint8_t bytes[COMPUTE_BYTES]; // without the waits and the check, which command_encode adds
    // How many descriptors of each queue must finish first. The core reads a load's COMPUTE and
    // STORE, and a tile's ACTIVATION and WEIGHT. The rest follow from the streams: a store's
    // COMPUTE is the tile that feeds it, and a tile's STORE is what its second operand waits for.
    int32_t after[QUEUE_COUNT];
    int32_t needed_by; // of a load: the first COMPUTE descriptor that uses it
    float cycles;
    float side_cycles; // of a tile: the read channel's time for its second operand
    bool is_setup;
} command;

// A copy of this struct is a snapshot to go back to.
typedef struct {
    arena *pool;
    const core_config *core;
    command *commands[QUEUE_COUNT];
    int counts[QUEUE_COUNT];
    strided_copy *stored; // one for each STORE command
    int earlier_stores;   // those of the layers before this one
} queues;

typedef struct {
    core_queue queue;
    int target; // a TARGET, for the WEIGHT queue
    bool in_image;
    int64_t after_compute;
} transfer;

// Adds as many descriptors as the copy needs. A read of the work area waits for its data.
void queue_transfer(queues *lists, const transfer *kind, const strided_copy *copy);

command *queue_compute(queues *lists);

static inline int descriptor_bytes(core_queue queue) {
    return queue == QUEUE_COMPUTE ? COMPUTE_BYTES : TRANSFER_BYTES;
}

void command_encode(core_queue queue, const command *order, uint8_t *bytes);
