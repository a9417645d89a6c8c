// From the integer IR to what a core reads: descriptors, packed weights and a memory plan.
#pragma once

#include "base/arena.h"
#include "base/diag.h"
#include "codegen/target/core.h"
#include "hw/registers.h"

typedef struct {
    // For each queue, the layer's descriptors are numbers first .. end - 1 of its segment, and
    // the first lies at this offset in the image. These go in the queue's registers. One layer's
    // descriptors follow another's, so a run may span any consecutive layers of a segment.
    uint32_t offset_bytes[QUEUE_COUNT], first[QUEUE_COUNT], end[QUEUE_COUNT];
    int64_t estimated_cycles;
    const char *tiling; // in words, for reports
} scheduled_layer;

// Layers write their outputs in order and each element once, so a count of the bytes written
// tells when a layer is complete.
typedef struct {
    uint8_t *image; // read-only to the core
    int64_t image_bytes;
    int64_t work_bytes;           // activations; all segments share them
    int64_t *buffer_offset_bytes; // in the work area or, for a constant buffer, in the image
    scheduled_layer *layers;
    int64_t estimated_cycles; // each segment once
} schedule;

// The units that a program needs.
unsigned schedule_units(const layer_program *program);

// Fails only past the limits of the descriptor format.
bool schedule_program(arena *pool, diag *log, const layer_program *program, const core_config *core,
                      schedule *result);

// A quick estimate from the tiling alone, for choosing among cores. Needs no fixed numbers.
int64_t schedule_rough_cycles(const layer_program *program, const core_config *core);
