// What `coverage` found, as tables, JSON or a page.
#pragma once

#include "report/format/table.h"
#include "report/placement.h"

typedef struct {
    const char *path;
    bool loaded;
    placement_summary summary; // without its model and partition, which may be gone
    const char *share;         // of the MACs, on the accelerator
    int segment_count;
    int64_t host_operations;
    json_t *placements, *graph; // the graph is NULL unless a page was asked for
} covered_model;

// A row of the operator-by-model matrix.
typedef struct {
    const char *op;
    int unsupported_models, host_models, models;
} ranked_operator;

typedef struct {
    const char *target;
    covered_model *models;
    int model_count;
    ranked_operator *operators; // those that hold back the most models come first
    int operator_count;
} coverage_matrix;

// Copies what the matrix needs, so that one model's memory is released before the next is read.
void coverage_record(arena *pool, covered_model *model, const placement_summary *summary,
                     bool with_graph);
void coverage_rank(arena *pool, coverage_matrix *matrix);
void coverage_release(coverage_matrix *matrix); // harmless on a zeroed struct

void coverage_print_model(text *out, const placement_summary *summary, output_style style);
void coverage_print_matrix(text *out, const coverage_matrix *matrix, output_style style);
void coverage_print_json(text *out, const coverage_matrix *matrix);
void coverage_print_page(text *out, const coverage_matrix *matrix);

// The operators that the frontend imports.
void coverage_print_operators(text *out, output_style style);
void coverage_print_operators_json(text *out);
