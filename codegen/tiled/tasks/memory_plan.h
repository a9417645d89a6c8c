// Places the computed buffers in the work area, reusing the room of dead ones.
#pragma once

#include "base/arena.h"
#include "codegen/target/core.h"
#include "ir/layers/layer.h"

static inline bool buffer_is_constant(const layer_buffer *buffer) {
    return buffer->constant || buffer->fixed_constant;
}

// Buffers start on burst boundaries, so that aligned tiles take the fewest bursts.
int64_t buffer_alignment_bytes(const core_config *core);

int64_t buffer_bytes(const layer_buffer *buffer, const core_config *core); // with its padding

// Sets the offsets of the computed buffers, and returns the work area's size. `joins_previous`
// says which layers are in a weave with the one before, and may be NULL.
int64_t plan_memory(const layer_program *program, const core_config *core,
                    const bool *joins_previous, int64_t *offset_bytes);
