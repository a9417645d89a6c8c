// A pass is one start of the core: a segment's layers, on one chunk of its inputs. This is the
// integer model of a pass whose inputs a driver has put in a work area.
#pragma once

#include "codegen/package/package.h"
#include "ir/layers/evaluate/integer_model.h"

// Checksums stand in for the values, which a large model has too many of.
typedef struct {
    int segment;
    uint64_t inputs;
    uint64_t *layers; // of each layer's output
} pass_checksums;

// The checksum of a segment's inputs, in a work area or in the integer model's buffers.
uint64_t pass_inputs_in_work(const package *contents, int segment, const void *work);
uint64_t pass_inputs_in_model(const layer_program *program, int segment, int16_t *const *buffers);

// Evaluates the segment's layers on the inputs in `work`, and shows each to the observer.
void pass_evaluate(const package *contents, int segment, const void *work,
                   const layer_observer *observer);
