// The state that the quantizer's passes share. quantize.c runs them.
#pragma once

#include "ir/layers/evaluate/real.h"
#include "quant/request.h"

enum { HISTOGRAM_BINS = 2048 };

// What is known of one buffer. Ranges are of stored values, so they include any boosts.
typedef struct {
    calibration_rule rule; // with no defaults left
    interval forced;       // the user's range, or empty
    bool from_host, to_host;

    interval seen;
    interval in_sample;    // the same, within the sample being run
    interval runners_up;   // the second most extreme ends among the samples
    int64_t widest_sample; // the one with the largest magnitude
    double second_widest;  // the largest magnitude in any other
    int64_t channel_count; // not 0 if the buffer can be equalized
    interval *channels;
    int64_t *histogram; // of the nonzero values, across `seen`; NULL if the rule needs none
} buffer_facts;

typedef struct {
    int weight_bits; // the user's choice for this layer, or 0
    layer_extent extent;
    double *input_sums;  // for bias correction, or NULL: one for each input channel
    int64_t input_count; // the values in each of those sums
    interval table_domain;
} layer_facts;

typedef struct {
    arena *pool;    // for results
    arena *scratch; // released when the quantizer returns
    diag *log;
    const quantize_request *request;
    layer_program *program;
    int bits; // of activations
    scale_origin origin;
    int64_t sample_count;
    buffer_facts *buffers;
    layer_facts *layers;
    bool *reached; // one for each segment
} quantizer;

// "node 'stem' (Conv)", for messages.
const char *describe_layer(const quantizer *q, const ir_layer *layer);
int requested_weight_bits(const quantizer *q, int index);
