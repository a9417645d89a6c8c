// An imported model as the reference for a compiled network.
//
// Nothing here knows how the model was lowered. A segment's results keep their names and layouts in
// the host graph, and are found in the model by those names.
#pragma once

#include "ir/layers/evaluate/segment.h"

typedef struct float_model float_model;

// With `keeps_results`, a run also keeps the namesakes of the segments' results.
float_model *float_model_open(arena *pool, const rt_graph *graph, const network *net,
                              bool keeps_results);

// The model's outputs, which last until float_model_release_sample. NULL after an error.
const rt_tensor *float_model_run(float_model *model, diag *log, const rt_tensor *inputs,
                                 const char *label);
void float_model_release_sample(float_model *model);

// Runs a segment in integers, and adds up the error in its results.
void float_model_compare_segment(float_model *model, const segment_buffers *buffers,
                                 const rt_call *call);

// Replaces a segment's results by the model's, so that later segments get the model's inputs.
void float_model_correct_segment(const float_model *model, const rt_call *call);

// The lowest signal-to-noise ratio among the results. False if none was compared.
bool float_model_worst_result(const float_model *model, double *worst_db);
