// The tables that `coverage` prints.
#pragma once

#include "report/placement.h"
#include "report/table.h"

typedef struct {
    const char *path;
    bool loaded;
    placement_summary summary; // without its model and partition, which may be gone
    const char *share;         // of the MACs, on the accelerator
    int segment_count;
} covered_model;

// A row of the operator-by-model matrix.
typedef struct {
    const char *op;
    int unsupported_models, host_models, models;
} ranked_operator;

typedef struct {
    covered_model *models;
    int model_count;
    ranked_operator *operators; // those that hold back the most models come first
    int operator_count;
} coverage_matrix;

void coverage_rank(arena *pool, coverage_matrix *matrix);
json_t *coverage_matrix_json(arena *pool, const coverage_matrix *matrix);

void coverage_print_model(arena *pool, const placement_summary *summary, output_style style);
void coverage_print_matrix(arena *pool, const coverage_matrix *matrix, output_style style);
void coverage_print_operators(arena *pool, output_style style);
json_t *coverage_operators_json(arena *pool);
