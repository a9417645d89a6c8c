// What `eval` found, for a terminal or as JSON.
#pragma once

#include "base/text.h"
#include "quant/accuracy/agreement.h"
#include "quant/accuracy/analysis.h"

typedef struct {
    arena *pool;
    const layer_program *program;
    const char *const *output_names;
    error_analysis errors;
    const char *why_no_layers; // a clause, if the errors have no figures for layers
    agreement answers;
} evaluation;

void evaluation_print(text *out, const evaluation *result);
void evaluation_print_json(text *out, const evaluation *result);
