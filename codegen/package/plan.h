// What a back end made of a program, as far as packages, drivers and reports need to know it. What
// the core image means is the back end's own affair.
#pragma once

#include "codegen/package/streams.h"
#include "hw/registers.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    // For each queue, the layer's descriptors are numbers first .. end - 1 of its segment, and
    // the first lies at this offset in the core image. These go in the queue's registers. One
    // layer's descriptors follow another's, so a run may span any consecutive layers of a segment.
    // But where layers take turns, the first has the descriptors of all, and the others have none.
    uint32_t offset_bytes[QUEUE_COUNT], first[QUEUE_COUNT], end[QUEUE_COUNT];
    int64_t estimated_cycles;
    const char *tiling; // in words, for reports
} planned_layer;

// The first so many descriptors of a segment's WEIGHT queue load what then stays on chip, until the
// core is reset or runs another model.
typedef struct {
    uint32_t kept_loads, kept_loads_bytes;
    bool keeps_all; // no other loads a constant
} planned_segment;

// Layers write each element of their outputs once, and in order unless they take turns. So a count
// of the bytes stored, on chip or off, tells when a layer is complete, or all those that take turns
// are.
typedef struct {
    uint32_t signature, units; // what the driver requires of the core's registers of these names
    int address_bits, burst_beats; // of the core's bus port
    int multipliers;               // MACs a clock
    int queue_count;               // of the core, which may be of an earlier release
    uint8_t *image;                // the core image, which the core only reads
    int64_t image_bytes;
    int64_t work_bytes;           // activations; all segments share them
    int64_t *buffer_offset_bytes; // in the work area or, for a constant buffer, in the core image
    int64_t *scratch_bytes;       // each buffer's room on chip, where it has any; may be NULL
    planned_layer *layers;
    planned_segment *segments; // NULL if nothing stays on chip
    int64_t estimated_cycles;  // each segment once; with state, for a run after the first

    // Of a streaming core, which has no image and no work area of its own; else NULL.
    const stream_interface *streams;
    const struct stream_design *design;
} hardware_plan;
