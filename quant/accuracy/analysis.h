// How far the integer model is from real arithmetic, for each output and each layer.
#pragma once

#include "ir/layers/evaluate/network.h"
#include "quant/accuracy/scores.h"

#define POOR_16_BIT_DB 40.0
#define POOR_8_BIT_DB 15.0
#define LOST_CHANNEL_DB 2.0

typedef enum { CAUSE_ROUNDING, CAUSE_CLIPPING, CAUSE_WEIGHTS, CAUSE_TABLE } error_cause;

// Signal-to-noise ratios are finite. They are EXACT_DB for a layer that no sample reached.
typedef struct {
    double sqnr_db;       // with the error of all earlier layers of its segment
    double own_sqnr_db;   // against real arithmetic on the same, already quantized, inputs
    double clipped_share; // of its results, 0 to 1, that lie outside the range of its buffer
    error_cause cause;    // the largest part of its own error
    energy total, own;    // behind the two ratios
} layer_error;

typedef struct {
    int64_t samples;
    // The lowest figure among the real-valued outputs of fixed shape or, without any, among the
    // results of the segments. `headline_output` is then -1.
    double headline_db;
    int headline_output;
    // Likewise the lowest of all their figures: see output_grade.
    double grade_db;
    int graded_output;
    bool has_headline; // false if none of those results could be found in the float model
    bool has_layers;   // false without real numbers; `layers` then says nothing
    int output_count;
    output_error *outputs; // one for each output of the graph
    layer_error *layers;   // one for each layer
    layer_error *inputs;   // one for each buffer: the error in what the host writes there
} error_analysis;

typedef struct {
    network net;
    // The float model, with the network's inputs and outputs. If it is NULL, the network is
    // compared with its own `real` numbers.
    const rt_graph *model;
    const rt_graph *source;  // the float model again, which is then only read for its nodes
    bool lacks_real_numbers; // needs `model`
    const sample_source *samples;
    // Or NULL. Sees both models' outputs.
    void (*after_sample)(void *state, int64_t index, const rt_tensor *real, const rt_tensor *fixed);
    void *state;
    // For `compile`: use only as many samples as take a moment, spread over the set or, for a model
    // with state, from its start.
    bool quick;
} analysis_request;

bool analyse_errors(arena *pool, diag *log, const analysis_request *request,
                    error_analysis *result);

// Of one run, roughly, in multiplications.
double program_work(const layer_program *program);
int64_t quick_sample_count(const layer_program *program, int64_t available);

// Whether anything in it has 8 bits.
bool program_is_narrow(const layer_program *program);

// Whether `compile` should warn.
bool analysis_is_poor(const error_analysis *analysis, const layer_program *program);

// What the headline figure hides, such as "12.5 dB on the median sample"; or NULL.
const char *analysis_weakness(arena *pool, const error_analysis *analysis,
                              const char *const *output_names);

// The numbers of the layers with the most error of their own, worst first. Yields how many.
int analysis_worst_layers(const error_analysis *analysis, const layer_program *program, int *layers,
                          int most);

const char *error_cause_name(error_cause cause); // "rounding", "clipping", "weights" or "table"

// What is wrong with a layer, as a clause in lower case.
const char *analysis_diagnosis(arena *pool, const error_analysis *analysis,
                               const layer_program *program, int index);
