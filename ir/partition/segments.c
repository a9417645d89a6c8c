#include "ir/partition/segments.h"

#include "base/numbers.h"
#include "ir/partition/host_work.h"
#include "ir/partition/support.h"

#include <stdlib.h>

typedef struct {
    int64_t macs, crossings;
    bool computes, borders_host, returns;
    const char *host_reason;
} region;

static int *find_stages(const placing *state) {
    const rt_graph *graph = &state->graph;
    int *stages = ARENA_NEW(state->pool, int, graph->node_count);
    for (int n = 0; n < graph->node_count; n++) {
        const rt_node *node = &graph->nodes[n];
        for (int i = 0; i < node->input_count; i++)
            if (node->inputs[i] != RT_NO_VALUE && state->uses[node->inputs[i]].producer != NO_NODE)
                stages[n] = (int)max64(stages[n], stages[state->uses[node->inputs[i]].producer]);
        stages[n] += stages[n] % 2 == (state->host_reasons[n] != NULL);
    }
    return stages;
}

static int leader_of(int *leaders, int node) {
    while (leaders[node] != node)
        node = leaders[node] = leaders[leaders[node]];
    return node;
}

static int *find_regions(const placing *state, const int *stages) {
    const rt_graph *graph = &state->graph;
    int *leaders = ARENA_NEW(state->pool, int, graph->node_count);
    for (int n = 0; n < graph->node_count; n++) {
        const rt_node *node = &graph->nodes[n];
        leaders[n] = n;
        for (int i = 0; stages[n] % 2 && i < node->input_count; i++) {
            int producer =
                node->inputs[i] == RT_NO_VALUE ? NO_NODE : state->uses[node->inputs[i]].producer;
            if (producer != NO_NODE && stages[producer] == stages[n])
                leaders[leader_of(leaders, n)] = leader_of(leaders, producer);
        }
    }
    return leaders;
}

static int64_t elements_of(const rt_graph *graph, int value) {
    const rt_tensor *tensor = graph_tensor(graph, value);
    return rt_elements_between(tensor, has_unknown_rows(tensor) ? 1 : 0, tensor->rank);
}

static void measure_node(const placing *state, const int *stages, int n, region *totals) {
    const rt_graph *graph = &state->graph;
    const rt_node *node = &graph->nodes[n];
    totals->macs += graph_node_macs(graph, node);
    totals->computes |= !only_moves_data(node);
    totals->returns |= stages[n] > 1 || has_unknown_rows(graph_tensor(graph, node->outputs[0]));
    for (int i = 0; i < data_input_count(node); i++) {
        const int value = node->inputs[i];
        if (value == RT_NO_VALUE || graph_is_constant(graph, value))
            continue;
        const int producer = state->uses[value].producer;
        if (producer == NO_NODE || stages[producer] != stages[n])
            totals->crossings += elements_of(graph, value);
        totals->borders_host |= producer != NO_NODE && stages[producer] != stages[n];
    }
    for (int i = 0; i < node->output_count; i++) {
        if (node->outputs[i] == RT_NO_VALUE)
            continue;
        const value_uses *uses = &state->uses[node->outputs[i]];
        bool leaves = false;
        for (int r = 0; r < uses->reader_count; r++)
            leaves |= stages[uses->readers[r]] != stages[n];
        totals->borders_host |= leaves;
        if (leaves || uses->is_output)
            totals->crossings += elements_of(graph, node->outputs[i]);
    }
}

// Returns whether any region went to the host.
static bool drop_small_regions(placing *state, int64_t *spare_macs) {
    const int count = state->graph.node_count;
    const int *stages = find_stages(state);
    int *leaders = find_regions(state, stages);
    region *regions = ARENA_NEW(state->pool, region, count);
    for (int n = 0; n < count; n++)
        if (!state->host_reasons[n])
            measure_node(state, stages, n, &regions[leader_of(leaders, n)]);
    bool dropped = false;
    for (region *part = regions; part < regions + count; part++) {
        if (!part->computes && part->borders_host) {
            part->host_reason = "it only moves data that the host works on";
        } else if (part->returns && part->macs < OPERATIONS_IN_A_CONVERSION * part->crossings &&
                   part->macs <= *spare_macs) {
            part->host_reason = "it would cost less than the round trip to the accelerator";
            *spare_macs -= part->macs;
        }
        dropped |= part->host_reason != NULL;
    }
    for (int n = 0; n < count; n++)
        if (!state->host_reasons[n])
            state->host_reasons[n] = regions[leader_of(leaders, n)].host_reason;
    return dropped;
}

typedef struct {
    int stage, rows,
        node; // `rows` tells apart segments of one stage whose sizes differ at run time
} turn;

static int by_turn(const void *left, const void *right) {
    const turn *a = left, *b = right;
    return a->stage != b->stage ? a->stage - b->stage
           : a->rows != b->rows ? a->rows - b->rows
                                : a->node - b->node;
}

void form_segments(placing *state) {
    const rt_graph *graph = &state->graph;
    int64_t spare_macs = 0;
    for (int n = 0; n < graph->node_count; n++)
        spare_macs += graph_node_macs(graph, &graph->nodes[n]);
    spare_macs /= SPARED_MACS_DIVISOR;
    // Dropping a region can move others to an earlier stage, and so split them.
    for (int pass = 0; pass < 2 && drop_small_regions(state, &spare_macs); pass++) {
    }

    const int *stages = find_stages(state);
    turn *turns = ARENA_NEW(state->pool, turn, graph->node_count);
    for (int n = 0; n < graph->node_count; n++) {
        turns[n] = (turn){stages[n], RT_NO_VALUE, n};
        if (!state->host_reasons[n] &&
            has_unknown_rows(graph_tensor(graph, graph->nodes[n].outputs[0])))
            turns[n].rows = state->row_source[graph->nodes[n].outputs[0]];
    }
    qsort(turns, (size_t)graph->node_count, sizeof *turns, by_turn);
    state->schedule = ARENA_NEW(state->pool, int, graph->node_count);
    state->segments = ARENA_NEW(state->pool, int, graph->node_count);
    for (int i = 0; i < graph->node_count; i++) {
        const bool accelerated = turns[i].stage % 2;
        state->segment_count += accelerated && (i == 0 || turns[i].stage != turns[i - 1].stage ||
                                                turns[i].rows != turns[i - 1].rows);
        state->schedule[i] = turns[i].node;
        state->segments[turns[i].node] = accelerated ? state->segment_count - 1 : NO_SEGMENT;
    }
}
