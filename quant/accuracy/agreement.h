// Whether two models give the same answers: classes, masks and detections.
#pragma once

#include "base/arena.h"
#include "base/diag.h"
#include "runtime/graph/graph.h"

typedef enum {
    OUTPUT_VALUES,    // nothing is decided from it
    OUTPUT_CLASSES,   // one decision for each row
    OUTPUT_MASK,      // one for each pixel
    OUTPUT_DETECTIONS // one of the outputs that describe boxes
} output_kind;

enum { NO_AXIS = -1, NO_OUTPUT = -1 };

typedef struct {
    output_kind kind;
    int class_axis; // or NO_AXIS, when each element is a decision of its own
    int64_t decisions, agreed;
    int64_t labelled, real_correct, fixed_correct;
} output_agreement;

typedef struct {
    int boxes, labels; // numbers of outputs, or NO_OUTPUT
    int64_t real, fixed, matched;
    double overlap; // the sum over the matched pairs
} detection_agreement;

typedef struct {
    const rt_graph *graph;
    output_agreement *outputs;
    detection_agreement detections;
    rt_tensor labels;
    int labelled_output; // or NO_OUTPUT
} agreement;

// Tells the kind of each output from its shape. `class_axis` overrides that, unless it is NO_AXIS.
agreement agreement_start(arena *pool, const rt_graph *graph, int class_axis);

// Finds the output that the labels are for. `path` names their file in messages.
bool agreement_add_labels(agreement *tally, diag *log, const char *path, const rt_tensor *labels,
                          int64_t samples);

void agreement_add_sample(agreement *tally, int64_t index, const rt_tensor *real,
                          const rt_tensor *fixed);

// Matched pairs as a share of the longer list of detections; 1 if both are empty.
double detections_agreed(const detection_agreement *detections);
