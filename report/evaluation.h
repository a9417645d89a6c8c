// What `eval` found, for a terminal or as JSON.
#pragma once

#include "compiler/agreement.h"
#include "quant/analysis.h"

typedef struct {
    arena *pool;
    const layer_program *program;
    const char *const *output_names;
    error_analysis errors;
    agreement answers;
} evaluation;

void evaluation_print(const evaluation *result);
void evaluation_print_json(const evaluation *result);
