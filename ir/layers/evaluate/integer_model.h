// The bit-exact model of a compiled network: host segments as on a board, and layers from the IR.
#pragma once

#include "ir/layers/evaluate/segment.h"

// `after_layer` may be NULL. It is called after each layer, of each chunk. `buffers` is indexed by
// buffer number; those that the layer reads or writes are present, with 0 wherever nothing has been
// written. So are all of a segment's inputs at its first layer, and all of its outputs at its last.
typedef struct {
    void (*after_layer)(void *state, int index, int16_t *const *buffers);
    void *state;
    const clip_tally *clips; // or NULL; integer_model_run adds to it
} layer_observer;

// As rt_run, with `context` from host_context_exact(); its hooks are replaced. `observer` may be
// NULL. Several threads may run one network, each with its own context.
rt_status integer_model_run(rt_context *context, const network *net, const layer_observer *observer,
                            const rt_tensor *inputs, rt_tensor *outputs);

// The layers of one chunk that has been loaded, in integers. `observer` may be NULL.
void integer_model_layers(const segment_buffers *buffers, const layer_segment *segment,
                          const layer_observer *observer);

// All chunks of one call, in integers. `observer` may be NULL.
void integer_model_segment(const segment_buffers *buffers, const layer_observer *observer,
                           const rt_call *call);
