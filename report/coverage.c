#include "report/coverage.h"

#include "frontend/frontend.h"

#include <string.h>

static void print_section(text *out, const table *grid, const char *title, output_style style) {
    if (style == STYLE_MARKDOWN)
        text_print(out, "### %s\n\n", title);
    table_print(out, grid, style);
    text_print(out, "\n");
}

static const char *count_or_blank(arena *pool, int64_t count) {
    return count ? count_text(pool, count) : "";
}

static void print_nodes(text *out, const placement_summary *summary, output_style style) {
    arena *pool = out->pool;
    table grid = table_start(pool, "lllll");
    table_row(&grid, "Node", "Operator", "Placement", "Samples", "Reason");
    for (int i = 0; i < summary->model->origin_count; i++) {
        const model_origin *origin = &summary->model->origins[i];
        const node_placement *place = &summary->parts->placements[i];
        const char *reason = place->reason;
        if (place->kind >= PLACEMENT_HOST && origin->location)
            reason = arena_format(pool, "%s (%s)", reason, origin->location);
        table_row(&grid, origin->name, origin->op, placement_name(place->kind),
                  place->may_move ? "may move" : "", reason);
    }
    print_section(out, &grid, "Nodes", style);
}

static void print_operators(text *out, const placement_summary *summary, output_style style) {
    arena *pool = out->pool;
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
    print_section(out, &grid, "Operators", style);
}

static void print_segments(text *out, const placement_summary *summary, output_style style) {
    arena *pool = out->pool;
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
        print_section(out, &grid, "Accelerator segments", style);
}

static void print_totals(text *out, const placement_summary *summary) {
    arena *pool = out->pool;
    text_print(out, "%s: %s.\n", counted(pool, summary->total.nodes, "node"),
               placement_counts_text(pool, &summary->total));
    text_print(out, "%s.\n", placement_macs_text(pool, summary));
    text_print(out, "The host does %s.\n", placement_host_text(pool, summary->parts));
    int movable = 0;
    for (int i = 0; i < summary->model->origin_count; i++)
        movable += summary->parts->placements[i].may_move;
    if (movable)
        text_print(out, "Calibration samples could send %s, marked 'may move', to the host.\n",
                   counted(pool, movable, "node"));
}

// A document is read from its top, and a terminal from its bottom.
void coverage_print_model(text *out, const placement_summary *summary, output_style style) {
    arena *pool = out->pool;
    if (style == STYLE_MARKDOWN) {
        text_print(out, "## %s\n\n", styled(pool, summary->model->path, style));
        print_totals(out, summary);
        text_print(out, "\n");
    } else {
        print_nodes(out, summary, style);
    }
    print_operators(out, summary, style);
    print_segments(out, summary, style);
    if (style == STYLE_MARKDOWN)
        print_nodes(out, summary, style);
    else
        print_totals(out, summary);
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

static void print_model_list(text *out, const coverage_matrix *matrix, output_style style) {
    arena *pool = out->pool;
    table grid = table_start(pool, "llrrrrrr");
    table_row(&grid, "", "Model", "Nodes", "Host", "Unsupported", "Segments", "Host operations",
              "MACs accelerated");
    for (int i = 0; i < matrix->model_count; i++) {
        const covered_model *model = &matrix->models[i];
        const operator_tally *total = &model->summary.total;
        const char *number = arena_format(pool, "#%d", i + 1);
        if (!model->loaded)
            table_row(&grid, number, model->path, "", "", "", "", "", "not loaded");
        else
            table_row(&grid, number, model->path, count_text(pool, total->nodes),
                      count_text(pool, total->placed[PLACEMENT_HOST]),
                      count_text(pool, total->placed[PLACEMENT_UNSUPPORTED]),
                      count_text(pool, model->segment_count),
                      count_text(pool, model->host_operations), model->share);
    }
    print_section(out, &grid, "Models", style);
}

void coverage_print_matrix(text *out, const coverage_matrix *matrix, output_style style) {
    arena *pool = out->pool;
    print_model_list(out, matrix, style);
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
    print_section(out, &grid, "Operators", style);
    text_print(
        out,
        "Cells count nodes. U: unsupported. H: on the host. 2H/5: two of five are on the host.\n");
}

void coverage_print_operators(text *out, output_style style) {
    arena *pool = out->pool;
    if (style == STYLE_MARKDOWN) {
        frontend_print_operators(out);
        return;
    }
    int count = 0;
    const supported_operator *operators = frontend_operators(pool, &count);
    table grid = table_start(pool, "lll");
    table_row(&grid, "Operator", "Opsets or domain", "Limits");
    for (const supported_operator *row = operators; row < operators + count; row++)
        table_row(&grid, row->name,
                  *row->domain ? row->domain
                               : arena_format(pool, "%d-%d", row->first_opset, row->last_opset),
                  row->limits);
    table_print(out, &grid, style);
    text_print(
        out,
        "\n%d operators. 'onnx2rtl coverage MODEL.onnx' says where each node of a model runs.\n",
        count);
}

void coverage_print_operators_json(text *out) {
    arena *pool = out->pool;
    int count = 0;
    const supported_operator *operators = frontend_operators(pool, &count);
    json_t *rows = json_array(), *others = json_array();
    for (const supported_operator *row = operators; row < operators + count; row++)
        if (*row->domain)
            json_array_append_new(others,
                                  json_pack("{ss ss ss ss}", "op", row->name, "domain", row->domain,
                                            "attributes", row->attributes, "limits", row->limits));
        else
            json_array_append_new(rows,
                                  json_pack("{ss si si ss ss}", "op", row->name, "first_opset",
                                            row->first_opset, "last_opset", row->last_opset,
                                            "attributes", row->attributes, "limits", row->limits));
    text_print(out, "%s",
               json_text(pool, json_pack("{so so}", "operators", rows, "other_domains", others)));
}
