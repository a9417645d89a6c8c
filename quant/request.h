// What the quantizer is asked to do, and what it answers.
#pragma once

#include "ir/graph/model.h"
#include "ir/layers/evaluate/network.h"
#include "ir/layers/interval.h"
#include "ir/partition/placement.h"

typedef enum {
    CALIBRATE_DEFAULT, // min-max at 16 bits, least squares at 8
    CALIBRATE_MIN_MAX,
    CALIBRATE_PERCENTILE,
    CALIBRATE_LEAST_SQUARES,
} calibration_method;

// A field left at 0 takes its default.
typedef struct {
    calibration_method method;
    double percentile; // above 50, at most 100: the share of values that is not clipped
    double headroom;   // at least 1: the range is widened by this factor
} calibration_rule;

typedef struct {
    const char *name; // of an ONNX tensor that the accelerator stores
    calibration_rule rule;
    bool has_range; // then exactly low .. high is covered, whatever the samples hold
    double low, high;
} tensor_override;

typedef struct {
    const char *name; // of an ONNX node
    int weight_bits;
} layer_override;

// Ready for use when zeroed.
typedef struct {
    int activation_bits; // 8 or 16 (the default)
    int weight_bits;     // 8 or 16; the default is activation_bits
    calibration_rule rule;
    double narrow_sqnr; // the user's choice of the request's narrow_noise, in decibels; or 0
    const tensor_override *tensors;
    int tensor_count;
    const layer_override *layers;
    int layer_count;
} quantize_options;

typedef struct {
    const ir_model *model; // for the names of nodes
    const rt_graph *graph; // the host graph
    layer_program *program;
    rt_hook custom;
    void *custom_state;
    const sample_source *samples; // NULL: seeded noise, unless the model gives all its scales
    const node_repair *repairs;   // one for each of the model's origins, or NULL
    bool settles_ties;            // the core has the tie_rule of ir/layers/layer.h
    bool prefers_shifts;          // a multiplier costs area unless it is a power of two
    // If not 0, an 8-bit program may have wide buffers: see quant/wide_buffers.c.
    double narrow_noise;
    quantize_options options;
} quantize_request;

typedef enum { SCALES_FROM_SAMPLES, SCALES_FROM_NOISE, SCALES_FROM_MODEL } scale_origin;

typedef struct {
    scale_origin scales; // a warning has been given for SCALES_FROM_NOISE
    // ONNX nodes of segments that no sample reached. If there are any, a warning has been given and
    // the program is NOT quantized: pin them to the host, lower again, and call again.
    int *unreached_origins;
    int unreached_count;
    interval *port_ranges; // of the graph's inputs, then its outputs; NULL for SCALES_FROM_MODEL
    // A sample that alone sets the ranges, if the ratio is not 0: it is so many times as large as
    // any other, in this tensor first.
    int64_t outlier;
    double outlier_ratio;
    const char *outlier_tensor;
} quantize_result;
