#include "ir/partition/rows.h"

#include "ir/partition/gains.h"
#include "ir/partition/host_nodes.h"
#include "ir/partition/masks.h"
#include "ir/partition/segments.h"
#include "ir/partition/support.h"
#include "ir/partition/written_out.h"

// The host would take about as long over so many elements as the core over a small network.
enum { MANY_ELEMENTS = 1 << 14 };
// With less of the MACs than this after it, a row node only helps to decode a network's results.
static const double LEAST_JOINED_SHARE = 0.01;

typedef struct {
    int64_t elements, macs;
    int64_t joined_macs; // of the products that follow a row node which follows a product
    bool feeds_product;
} row_work;

// How far along a segment's path of product, row node, product a value has come.
enum { AFTER_PRODUCT = 1, AFTER_ROWS = 2, AFTER_BOTH = 4 };

static row_work measure_row_work(const placing *state) {
    const rt_graph *graph = &state->graph;
    int *marks = ARENA_NEW(state->pool, int, graph->node_count);
    row_work work = {0};
    for (int n = 0; n < graph->node_count; n++) {
        const rt_node *node = &graph->nodes[n];
        if (state->segments[n] == NO_SEGMENT)
            continue;
        for (const int *input = node->inputs; input < node->inputs + node->input_count; input++) {
            const int producer = *input == RT_NO_VALUE ? NO_NODE : state->uses[*input].producer;
            if (producer != NO_NODE && state->segments[producer] == state->segments[n])
                marks[n] |= marks[producer];
        }
        if (needs_row_unit(graph, node)) {
            const rt_tensor *input = graph_tensor(graph, node->inputs[0]);
            marks[n] |= AFTER_ROWS | (marks[n] & AFTER_PRODUCT ? AFTER_BOTH : 0);
            work.elements += rt_elements_between(input, has_unknown_rows(input), input->rank);
        } else if (graph_node_macs(graph, node) > 0) {
            work.feeds_product |= (marks[n] & AFTER_ROWS) != 0;
            work.macs += graph_node_macs(graph, node);
            work.joined_macs += marks[n] & AFTER_BOTH ? graph_node_macs(graph, node) : 0;
            marks[n] |= AFTER_PRODUCT;
        }
    }
    return work;
}

bool rows_join_products(const placing *state) {
    const row_work work = measure_row_work(state);
    return (double)work.joined_macs > LEAST_JOINED_SHARE * (double)work.macs;
}

static void place(placing *state) {
    find_host_nodes(state);
    form_segments(state);
}

void place_nodes(placing *state) {
    const unit_offer offer = state->options->row_unit;
    state->no_row_unit = "this core has no row unit";
    if (offer != OFFER_NONE) {
        placing with = *state;
        with.no_row_unit = NULL;
        restate_written_out(&with);
        restate_masks(&with);
        fold_gains(&with);
        place(&with);
        const row_work work = measure_row_work(&with);
        if (work.elements > 0 &&
            (offer == OFFER_BUILT || work.feeds_product || work.elements >= MANY_ELEMENTS)) {
            *state = with;
            return;
        }
        state->no_row_unit = work.elements > 0
                                 ? "the core's row unit is not worth its area for so little work"
                                 : "it would cost less than the round trip to the accelerator";
    }
    place(state);
}
