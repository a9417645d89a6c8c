// The state that the quantizer's passes share. quantize.c runs them.
#pragma once

#include "ir/layers/evaluate/real.h"
#include "quant/request.h"

enum { HISTOGRAM_BINS = 2048 };

// What is known of one buffer. Its channels are stored so that each stays inside `seen`.
typedef struct {
    calibration_rule rule; // with no defaults left
    interval forced;       // the user's range, or empty
    bool from_host, to_host;
    const ir_layer *pooled_by; // or NULL: see quant/pools.h

    interval seen;
    interval in_sample;     // the same, within the sample being run
    interval runners_up;    // the second most extreme ends among the samples
    int64_t widest_sample;  // the one with the largest magnitude
    double second_widest;   // the largest magnitude in any other
    bool whole_numbers;     // the host has written nothing else
    double total_magnitude; // of its values, and how many were not zero; if it may be wide
    int64_t nonzero_count;
    int64_t period;     // of its channels; 0 if they must all have the buffer's own numbers
    bool may_centre;    // a channel may have an offset too
    interval *channels; // as `seen`
    int64_t *histogram; // of the nonzero values, across `seen`; NULL if the rule needs none
} buffer_facts;

typedef struct {
    int weight_bits; // the user's choice for this layer, or 0
    layer_extent extent;
    struct input_moments *moments; // for rounding its weights well; or NULL
    interval table_domain;
} layer_facts;

typedef struct {
    arena *pool;    // for results
    arena *scratch; // released when the quantizer returns
    diag *log;
    const quantize_request *request;
    layer_program *program;
    int bits;          // of activations that are not wide
    bool has_row_unit; // some layer needs it, so others may use what comes with it
    scale_origin origin;
    int64_t sample_count;
    buffer_facts *buffers;
    layer_facts *layers;
    bool *reached; // one for each segment
    interval *port_ranges;
} quantizer;

// "node 'stem' (Conv)", for messages.
const char *describe_layer(const quantizer *q, const ir_layer *layer);
int requested_weight_bits(const quantizer *q, int index);

// The stored integers that a buffer with the model's own scale may hold.
static inline interval given_integers(const layer_buffer *buffer) {
    const double moved = buffer->zero_point - buffer->given_zero_point;
    return (interval){buffer->given_low + moved, buffer->given_high + moved};
}
