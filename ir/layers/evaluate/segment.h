// The buffers of a segment as it runs, in integers or in real numbers. Each is held only from its
// first use to its last. For each chunk of a SEGMENT node's call:
//
//     segment_load;  for each layer { segment_begin_layer; evaluate; segment_end_layer }
//     segment_store
#pragma once

#include "ir/layers/evaluate/clipping.h"
#include "ir/layers/evaluate/network.h"

typedef struct {
    const layer_program *program;
    int16_t **fixed; // one of these two is set; indexed by buffer number
    float **real;
    arena *memory;           // one for each buffer
    int *last_use;           // the layer after which a buffer can go
    const clip_tally *clips; // or NULL: counts what is clipped in integers
} segment_buffers;

segment_buffers segment_buffers_fixed(arena *pool, const layer_program *program);
segment_buffers segment_buffers_real(arena *pool, const layer_program *program);

int64_t segment_chunks(const layer_segment *segment, const rt_call *call);

// In real numbers, a last chunk is filled up with repeats of its rows, which widen no range.
void segment_load(const segment_buffers *buffers, const rt_call *call, int64_t chunk);
// The same chunk in integers, from real buffers that have just been loaded.
void segment_load_from(const segment_buffers *buffers, const segment_buffers *real,
                       const layer_segment *segment);
void segment_hold(const segment_buffers *buffers, int buffer); // for a caller that loads it itself
// At a loop's first layer, this runs the whole loop. Each of its layers then finds its operands
// complete, and can be evaluated like any other, which gives the same results again.
void segment_begin_layer(const segment_buffers *buffers, int index);
void segment_end_layer(const segment_buffers *buffers, int index);
void segment_store(const segment_buffers *buffers, const rt_call *call, int64_t chunk);

// Frees whatever the chunk still holds. segment_store does this too.
void segment_abandon(const segment_buffers *buffers, const layer_segment *segment);
