// Gathers what `coverage` keeps of each model, and gives it as JSON or as a page.
#include "report/coverage.h"
#include "report/format/page.h"

#include <stdlib.h>
#include <string.h>

void coverage_record(arena *pool, covered_model *model, const placement_summary *summary,
                     bool with_graph) {
    operator_tally *operators =
        arena_copy(pool, summary->operators, (size_t)summary->operator_count, sizeof *operators);
    for (int i = 0; i < summary->operator_count; i++)
        operators[i].op = arena_format(pool, "%s", operators[i].op);
    model->loaded = true;
    model->summary = (placement_summary){
        .total = summary->total, .operators = operators, .operator_count = summary->operator_count};
    model->share = placement_share_text(pool, summary->parts);
    model->segment_count = summary->parts->program->segment_count;
    model->host_operations = summary->parts->on_host.operations;
    arena scratch = {0};
    model->placements = placement_json(&scratch, summary);
    model->graph = with_graph ? placement_graph_json(&scratch, summary) : NULL;
    arena_release(&scratch);
}

void coverage_release(coverage_matrix *matrix) {
    for (int i = 0; i < matrix->model_count; i++) {
        json_decref(matrix->models[i].placements);
        json_decref(matrix->models[i].graph);
    }
    *matrix = (coverage_matrix){0};
}

static int compare_names(const void *a, const void *b) {
    return strcmp(((const ranked_operator *)a)->op, ((const ranked_operator *)b)->op);
}

static int compare_ranks(const void *a, const void *b) {
    const ranked_operator *first = a;
    const ranked_operator *second = b;
    if (first->unsupported_models != second->unsupported_models)
        return second->unsupported_models - first->unsupported_models;
    if (first->host_models != second->host_models)
        return second->host_models - first->host_models;
    return compare_names(a, b);
}

void coverage_rank(arena *pool, coverage_matrix *matrix) {
    int total = 0;
    for (int i = 0; i < matrix->model_count; i++)
        total += matrix->models[i].summary.operator_count;
    ranked_operator *rows = ARENA_NEW(pool, ranked_operator, total);
    for (int i = 0, next = 0; i < matrix->model_count; i++) {
        const placement_summary *summary = &matrix->models[i].summary;
        for (int k = 0; k < summary->operator_count; k++) {
            const int *placed = summary->operators[k].placed;
            rows[next++] =
                (ranked_operator){summary->operators[k].op, placed[PLACEMENT_UNSUPPORTED] > 0,
                                  placed[PLACEMENT_HOST] > 0, 1};
        }
    }
    qsort(rows, (size_t)total, sizeof *rows, compare_names);
    int count = 0;
    for (int i = 0; i < total; i++) {
        if (count == 0 || compare_names(&rows[count - 1], &rows[i]) != 0) {
            rows[count++] = rows[i];
            continue;
        }
        rows[count - 1].unsupported_models += rows[i].unsupported_models;
        rows[count - 1].host_models += rows[i].host_models;
        rows[count - 1].models++;
    }
    qsort(rows, (size_t)count, sizeof *rows, compare_ranks);
    matrix->operators = rows;
    matrix->operator_count = count;
}

static json_t *operators_json(arena *pool, const coverage_matrix *matrix) {
    json_t *rows = json_array();
    for (int i = 0; i < matrix->operator_count; i++) {
        const ranked_operator *row = &matrix->operators[i];
        json_array_append_new(rows,
                              json_pack("{so si si si}", "op", json_name(pool, row->op), "models",
                                        row->models, "unsupported_models", row->unsupported_models,
                                        "host_models", row->host_models));
    }
    return rows;
}

static json_t *model_json(arena *pool, const coverage_matrix *matrix, int index, bool with_graph) {
    const covered_model *model = &matrix->models[index];
    json_t *report = json_pack("{so so}", "path", json_name(pool, model->path), "target",
                               json_name(pool, matrix->target));
    if (model->loaded)
        json_object_update(report, model->placements);
    json_object_set_new(report, "loaded", json_boolean(model->loaded));
    if (with_graph)
        json_object_set(report, "graph", model->graph ? model->graph : json_null());
    return report;
}

static json_t *matrix_json(arena *pool, const coverage_matrix *matrix, bool with_graphs) {
    json_t *models = json_array();
    for (int i = 0; i < matrix->model_count; i++)
        json_array_append_new(models, model_json(pool, matrix, i, with_graphs));
    return json_pack("{so so}", "models", models, "operators", operators_json(pool, matrix));
}

void coverage_print_json(text *out, const coverage_matrix *matrix) {
    json_t *document = matrix->model_count == 1 ? model_json(out->pool, matrix, 0, false)
                                                : matrix_json(out->pool, matrix, false);
    text_print(out, "%s", json_text(out->pool, document));
}

void coverage_print_page(text *out, const coverage_matrix *matrix) {
    json_t *document = matrix_json(out->pool, matrix, true);
    page_print(out, document);
    json_decref(document);
}
