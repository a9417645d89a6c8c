// What `eval` found, for a terminal or as JSON.
#pragma once

#include "base/text.h"
#include "quant/accuracy/agreement.h"
#include "quant/accuracy/analysis.h"

enum { NAMED_LAYERS = 5 };

typedef struct {
    arena *pool;
    const layer_program *program;
    const char *const *output_names;
    error_analysis errors;
    const char *why_no_layers; // a clause, if the errors have no figures for layers
    agreement answers;
    int worst[NAMED_LAYERS], worst_count; // the layers that add the most error
    const char *advice[NAMED_LAYERS];
} evaluation;

void evaluation_print(text *out, const evaluation *result);
void evaluation_print_json(text *out, const evaluation *result);
