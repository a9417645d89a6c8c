// Where a model's nodes run, summed up for `coverage` and for a package's report.
#pragma once

#include "ir/lower/partition.h"
#include "report/format/json.h"

typedef struct {
    const char *op; // NULL for a whole model
    int nodes;
    int placed[PLACEMENT_COUNT];
    int64_t macs;
} operator_tally;

typedef struct {
    int nodes, layers;
    int first_node, last_node; // origins, or -1 if it has none
    int64_t macs;
} segment_tally;

typedef struct {
    const ir_model *model;
    const partition *parts;
    operator_tally total;
    operator_tally *operators; // sorted by name
    int operator_count;
    segment_tally *segments; // one for each of the program's
} placement_summary;

placement_summary placement_summarise(arena *pool, const ir_model *model, const partition *parts);

// NULL if the model has no such operator.
const operator_tally *placement_find(const placement_summary *summary, const char *op);

// "5 accelerator, 3 fused, 1 host": the kinds that occur.
const char *placement_counts_text(arena *pool, const operator_tally *tally);

// "99.9%", and never "100%" unless that is exact; "none" for a model without MACs, and
// "unknown" if some cannot be counted.
const char *placement_share_text(arena *pool, const partition *parts);

// "1,024 MACs: 100% on the accelerator, in 1 segment".
const char *placement_macs_text(arena *pool, const placement_summary *summary);

// "about 1,024 operations; 2 KiB cross between it and the accelerator".
const char *placement_host_text(arena *pool, const partition *parts);

// The fields that `coverage --json` and report.json share.
json_t *placement_json(arena *pool, const placement_summary *summary);

// For the HTML page: each node's shape, source location and the nodes that feed it.
json_t *placement_graph_json(arena *pool, const placement_summary *summary);
