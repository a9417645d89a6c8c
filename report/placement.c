#include "report/placement.h"

#include "report/format/table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int compare_operators(const void *a, const void *b) {
    return strcmp(((const operator_tally *)a)->op, ((const operator_tally *)b)->op);
}

static void add_tally(operator_tally *sum, const operator_tally *more) {
    sum->nodes += more->nodes;
    sum->macs += more->macs;
    for (int kind = 0; kind < PLACEMENT_COUNT; kind++)
        sum->placed[kind] += more->placed[kind];
}

static void tally_operators(arena *pool, placement_summary *summary) {
    const ir_model *model = summary->model;
    operator_tally *rows = ARENA_NEW(pool, operator_tally, model->origin_count);
    for (int i = 0; i < model->origin_count; i++) {
        rows[i] = (operator_tally){model->origins[i].op, 1, .macs = model->origins[i].macs};
        rows[i].placed[summary->parts->placements[i].kind] = 1;
        add_tally(&summary->total, &rows[i]);
    }
    qsort(rows, (size_t)model->origin_count, sizeof *rows, compare_operators);
    int count = 0;
    for (int i = 0; i < model->origin_count; i++) {
        if (count && compare_operators(&rows[count - 1], &rows[i]) == 0)
            add_tally(&rows[count - 1], &rows[i]);
        else
            rows[count++] = rows[i];
    }
    summary->operators = rows;
    summary->operator_count = count;
}

static void tally_segments(arena *pool, placement_summary *summary) {
    const layer_program *program = summary->parts->program;
    summary->segments = ARENA_NEW(pool, segment_tally, program->segment_count);
    for (int i = 0; i < program->segment_count; i++) {
        const layer_segment *segment = &program->segments[i];
        segment_tally *tally = &summary->segments[i];
        *tally = (segment_tally){.layers = segment->layer_count, .first_node = -1, .last_node = -1};
    }
    for (int node = 0; node < summary->model->origin_count; node++) {
        int segment = summary->parts->placements[node].segment;
        if (segment == NO_SEGMENT)
            continue;
        segment_tally *tally = &summary->segments[segment];
        if (tally->nodes++ == 0)
            tally->first_node = node;
        tally->last_node = node;
        tally->macs += summary->model->origins[node].macs;
    }
}

placement_summary placement_summarise(arena *pool, const ir_model *model, const partition *parts) {
    placement_summary summary = {.model = model, .parts = parts};
    tally_operators(pool, &summary);
    tally_segments(pool, &summary);
    return summary;
}

const operator_tally *placement_find(const placement_summary *summary, const char *op) {
    return bsearch(&(operator_tally){.op = op}, summary->operators, (size_t)summary->operator_count,
                   sizeof *summary->operators, compare_operators);
}

const char *placement_counts_text(arena *pool, const operator_tally *tally) {
    static const placement_kind order[PLACEMENT_COUNT] = {PLACEMENT_ACCELERATOR, PLACEMENT_FUSED,
                                                          PLACEMENT_FOLDED, PLACEMENT_HOST,
                                                          PLACEMENT_UNSUPPORTED};
    text out = {.pool = pool};
    for (int i = 0; i < PLACEMENT_COUNT; i++)
        if (tally->placed[order[i]])
            text_print(&out, "%s%d %s", out.length ? ", " : "", tally->placed[order[i]],
                       placement_name(order[i]));
    return out.length ? out.bytes : "none";
}

const char *placement_share_text(arena *pool, const partition *parts) {
    if (parts->uncounted_nodes)
        return "unknown";
    if (parts->macs == 0)
        return "none";
    if (parts->accelerated_macs == parts->macs)
        return "100%";
    double share = (double)parts->accelerated_macs / (double)parts->macs;
    return arena_format(pool, "%.1f%%", floor(1000 * share) / 10);
}

// What the total takes the rows to be, where they are known only at run time.
static const char *rows_text(arena *pool, const placement_summary *summary) {
    const layer_program *program = summary->parts->program;
    text out = {.pool = pool};
    for (int i = 0; i < program->segment_count; i++) {
        int64_t rows = program->segments[i].rows_seen, macs = summary->segments[i].macs;
        if (rows)
            text_print(&out, "; segment %d counts the %s seen in calibration", i,
                       counted(pool, rows, "row"));
        else if (program->segments[i].chunk_rows && macs)
            text_print(&out, "; segment %d adds %s for each row after its first", i,
                       counted(pool, macs, "MAC"));
    }
    return text_string(&out);
}

const char *placement_macs_text(arena *pool, const placement_summary *summary) {
    const partition *parts = summary->parts;
    int segments = parts->program->segment_count;
    if (parts->uncounted_nodes)
        return arena_format(
            pool,
            "%s on the accelerator, in %s, of an unknown total: the work of %s cannot be counted%s",
            counted(pool, parts->accelerated_macs, "MAC"), counted(pool, segments, "segment"),
            counted(pool, parts->uncounted_nodes, "node"), rows_text(pool, summary));
    if (parts->macs == 0)
        return arena_format(pool, "No MACs, and %s",
                            counted(pool, segments, "accelerator segment"));
    return arena_format(
        pool, "%s: %s on the accelerator, in %s%s%s", counted(pool, parts->macs, "MAC"),
        placement_share_text(pool, parts), counted(pool, segments, "segment"),
        parts->host_dominates ? ", but the host's nodes will probably take longer" : "",
        rows_text(pool, summary));
}

const char *placement_host_text(arena *pool, const partition *parts) {
    return arena_format(pool, "about %s; %s cross between it and the accelerator",
                        counted(pool, parts->on_host.operations, "operation"),
                        bytes_text(pool, parts->on_host.crossing_bytes));
}

static json_t *nodes_json(arena *pool, const placement_summary *summary) {
    json_t *nodes = json_array();
    for (int i = 0; i < summary->model->origin_count; i++) {
        const model_origin *origin = &summary->model->origins[i];
        const node_placement *place = &summary->parts->placements[i];
        json_array_append_new(
            nodes,
            json_pack("{so so ss so sb}", "name", json_name(pool, origin->name), "op",
                      json_name(pool, origin->op), "placement", placement_name(place->kind),
                      "reason", json_name(pool, place->reason), "may_move", place->may_move));
    }
    return nodes;
}

static json_t *operators_json(arena *pool, const placement_summary *summary) {
    json_t *operators = json_array();
    for (int i = 0; i < summary->operator_count; i++) {
        const operator_tally *tally = &summary->operators[i];
        json_t *row = json_pack("{so si sI}", "op", json_name(pool, tally->op), "nodes",
                                tally->nodes, "macs", (json_int_t)tally->macs);
        for (int kind = 0; kind < PLACEMENT_COUNT; kind++)
            json_object_set_new(row, placement_name(kind), json_integer(tally->placed[kind]));
        json_array_append_new(operators, row);
    }
    return operators;
}

static json_t *segments_json(arena *pool, const placement_summary *summary) {
    const layer_program *program = summary->parts->program;
    const model_origin *origins = summary->model->origins;
    json_t *segments = json_array();
    for (int i = 0; i < program->segment_count; i++) {
        const segment_tally *tally = &summary->segments[i];
        json_t *first =
            tally->nodes ? json_name(pool, origins[tally->first_node].name) : json_null();
        json_t *last = tally->nodes ? json_name(pool, origins[tally->last_node].name) : json_null();
        json_array_append_new(segments,
                              json_pack("{so so si si sI sI sI}", "first_node", first, "last_node",
                                        last, "nodes", tally->nodes, "layers", tally->layers,
                                        "macs", (json_int_t)tally->macs, "chunk_rows",
                                        (json_int_t)program->segments[i].chunk_rows, "rows_seen",
                                        (json_int_t)program->segments[i].rows_seen));
    }
    return segments;
}

json_t *placement_json(arena *pool, const placement_summary *summary) {
    const partition *parts = summary->parts;
    // clang-format off
    return json_pack("{so sI sb sI sI sI sb si so so so}",
                     "model", json_name(pool, path_name(pool, summary->model->path)),
                     "macs", (json_int_t)parts->macs,
                     "macs_known", parts->uncounted_nodes == 0,
                     "accelerated_macs", (json_int_t)parts->accelerated_macs,
                     "host_operations", (json_int_t)parts->on_host.operations,
                     "crossing_bytes", (json_int_t)parts->on_host.crossing_bytes,
                     "host_dominates", parts->host_dominates,
                     "accelerator_segments", parts->program->segment_count,
                     "segments", segments_json(pool, summary),
                     "operators", operators_json(pool, summary),
                     "nodes", nodes_json(pool, summary));
    // clang-format on
}
