#include "report/coverage.h"

#include "frontend/frontend.h"

#include <stdlib.h>
#include <string.h>

static void print_section(const table *grid, const char *title, output_style style) {
    if (style == STYLE_MARKDOWN)
        printf("### %s\n\n", title);
    table_print(grid, style);
    putchar('\n');
}

static const char *count_or_blank(arena *pool, int64_t count) {
    return count ? count_text(pool, count) : "";
}

static void print_nodes(arena *pool, const placement_summary *summary, output_style style) {
    table grid = table_start(pool, "llll");
    table_row(&grid, "Node", "Operator", "Placement", "Reason");
    for (int i = 0; i < summary->model->origin_count; i++) {
        const model_origin *origin = &summary->model->origins[i];
        const node_placement *place = &summary->parts->placements[i];
        const char *reason = place->reason;
        if (place->kind >= PLACEMENT_HOST && origin->location)
            reason = arena_format(pool, "%s (%s)", reason, origin->location);
        table_row(&grid, origin->name, origin->op, placement_name(place->kind), reason);
    }
    print_section(&grid, "Nodes", style);
}

static void print_operators(arena *pool, const placement_summary *summary, output_style style) {
    table grid = table_start(pool, "lrrrrrrr");
    table_row(&grid, "Operator", "Nodes", "Accelerator", "Fused", "Folded", "Host", "Unsupported",
              "MACs");
    for (int i = 0; i < summary->operator_count; i++) {
        const operator_tally *tally = &summary->operators[i];
        table_row(&grid, tally->op, count_text(pool, tally->nodes),
                  count_or_blank(pool, tally->placed[PLACEMENT_ACCELERATOR]),
                  count_or_blank(pool, tally->placed[PLACEMENT_FUSED]),
                  count_or_blank(pool, tally->placed[PLACEMENT_FOLDED]),
                  count_or_blank(pool, tally->placed[PLACEMENT_HOST]),
                  count_or_blank(pool, tally->placed[PLACEMENT_UNSUPPORTED]),
                  count_or_blank(pool, tally->macs));
    }
    print_section(&grid, "Operators", style);
}

static void print_segments(arena *pool, const placement_summary *summary, output_style style) {
    const layer_program *program = summary->parts->program;
    const model_origin *origins = summary->model->origins;
    table grid = table_start(pool, "rrrrll");
    table_row(&grid, "Segment", "Nodes", "Layers", "MACs", "First node", "Last node");
    for (int i = 0; i < program->segment_count; i++) {
        const segment_tally *tally = &summary->segments[i];
        table_row(&grid, count_text(pool, i), count_text(pool, tally->nodes),
                  count_text(pool, tally->layers), count_text(pool, tally->macs),
                  tally->nodes ? origins[tally->first_node].name : "",
                  tally->nodes ? origins[tally->last_node].name : "");
    }
    if (program->segment_count)
        print_section(&grid, "Accelerator segments", style);
}

static void print_totals(arena *pool, const placement_summary *summary) {
    printf("%s: %s.\n", counted(pool, summary->total.nodes, "node"),
           placement_counts_text(pool, &summary->total));
    printf("%s.\n", placement_macs_text(pool, summary->parts));
}

// A document is read from its top, and a terminal from its bottom.
void coverage_print_model(arena *pool, const placement_summary *summary, output_style style) {
    if (style == STYLE_MARKDOWN) {
        printf("## %s\n\n", styled(pool, summary->model->path, style));
        print_totals(pool, summary);
        putchar('\n');
    } else {
        print_nodes(pool, summary, style);
    }
    print_operators(pool, summary, style);
    print_segments(pool, summary, style);
    if (style == STYLE_MARKDOWN)
        print_nodes(pool, summary, style);
    else
        print_totals(pool, summary);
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

json_t *coverage_matrix_json(arena *pool, const coverage_matrix *matrix) {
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

// "12", "12 (3 H)" or "12 (1 U)".
static const char *matrix_cell(arena *pool, const covered_model *model, const char *op) {
    const operator_tally *tally = model->loaded ? placement_find(&model->summary, op) : NULL;
    if (!tally)
        return "";
    int unsupported = tally->placed[PLACEMENT_UNSUPPORTED];
    int held_back = unsupported ? unsupported : tally->placed[PLACEMENT_HOST];
    char mark = unsupported ? 'U' : 'H';
    if (held_back == 0)
        return arena_format(pool, "%d", tally->nodes);
    if (held_back == tally->nodes)
        return arena_format(pool, "%d%c", tally->nodes, mark);
    return arena_format(pool, "%d%c/%d", held_back, mark, tally->nodes);
}

static void print_model_list(arena *pool, const coverage_matrix *matrix, output_style style) {
    table grid = table_start(pool, "llrrrrr");
    table_row(&grid, "", "Model", "Nodes", "Host", "Unsupported", "Segments", "MACs accelerated");
    for (int i = 0; i < matrix->model_count; i++) {
        const covered_model *model = &matrix->models[i];
        const operator_tally *total = &model->summary.total;
        const char *number = arena_format(pool, "#%d", i + 1);
        if (!model->loaded)
            table_row(&grid, number, model->path, "", "", "", "", "not loaded");
        else
            table_row(&grid, number, model->path, count_text(pool, total->nodes),
                      count_text(pool, total->placed[PLACEMENT_HOST]),
                      count_text(pool, total->placed[PLACEMENT_UNSUPPORTED]),
                      count_text(pool, model->segment_count), model->share);
    }
    print_section(&grid, "Models", style);
}

void coverage_print_matrix(arena *pool, const coverage_matrix *matrix, output_style style) {
    print_model_list(pool, matrix, style);
    size_t columns = 3 + (size_t)matrix->model_count;
    char *alignment = memset(arena_alloc(pool, columns + 1, 1), 'r', columns);
    alignment[0] = 'l';
    table grid = table_start(pool, alignment);
    table_cell(&grid, "Operator");
    table_cell(&grid, "Unsupported in");
    table_cell(&grid, "Host in");
    for (int i = 0; i < matrix->model_count; i++)
        table_cell(&grid, "#%d", i + 1);
    for (int k = 0; k < matrix->operator_count; k++) {
        const ranked_operator *row = &matrix->operators[k];
        table_cell(&grid, "%s", row->op);
        table_cell(&grid, "%s", count_or_blank(pool, row->unsupported_models));
        table_cell(&grid, "%s", count_or_blank(pool, row->host_models));
        for (int i = 0; i < matrix->model_count; i++)
            table_cell(&grid, "%s", matrix_cell(pool, &matrix->models[i], row->op));
    }
    print_section(&grid, "Operators", style);
    puts("Cells count nodes. U: unsupported. H: on the host. 2H/5: two of five are on the host.");
}

void coverage_print_operators(arena *pool, output_style style) {
    if (style == STYLE_MARKDOWN) {
        text page = {.pool = pool};
        frontend_print_operators(&page);
        fputs(text_string(&page), stdout);
        return;
    }
    int count = 0;
    const supported_operator *operators = frontend_operators(pool, &count);
    table grid = table_start(pool, "lll");
    table_row(&grid, "Operator", "Opsets", "Limits");
    for (const supported_operator *row = operators; row < operators + count; row++)
        table_row(&grid, row->name, arena_format(pool, "%d-%d", row->first_opset, row->last_opset),
                  row->limits);
    table_print(&grid, style);
    printf("\n%d operators. 'onnx2rtl coverage MODEL.onnx' says where each node of a model runs.\n",
           count);
}

json_t *coverage_operators_json(arena *pool) {
    int count = 0;
    const supported_operator *operators = frontend_operators(pool, &count);
    json_t *rows = json_array();
    for (const supported_operator *row = operators; row < operators + count; row++)
        json_array_append_new(rows,
                              json_pack("{ss si si ss ss}", "op", row->name, "first_opset",
                                        row->first_opset, "last_opset", row->last_opset,
                                        "attributes", row->attributes, "limits", row->limits));
    return json_pack("{so}", "operators", rows);
}
