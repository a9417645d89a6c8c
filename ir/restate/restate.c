#include "ir/restate/restate.h"

#include "base/numbers.h"
#include "ir/partition/given.h"
#include "ir/partition/host_nodes.h"
#include "ir/restate/restater.h"

// Each sees what those before it have made.
static restating_pass *const passes[] = {restate_softmax,      restate_window,
                                         restate_integer_node, restate_thresholds,
                                         restate_factors,      restate_shared_source};

static bool has_known_shapes(const rt_graph *graph, const int *values, int count) {
    for (int i = 0; i < count; i++)
        if (values[i] != RT_NO_VALUE && rt_elements(graph_tensor(graph, values[i])) <= 0)
            return false;
    return true;
}

static void run_pass(placing *state, restating_pass *pass) {
    arena scratch = {0};
    const rt_graph source = state->graph;
    rt_graph *graph = &state->graph;
    restater re = {.state = state,
                   .builder = {.pool = state->pool, .graph = graph},
                   .source = &source,
                   .uses = graph_uses(&scratch, &source),
                   .raw = find_raw_values(&scratch, &source),
                   .done = ARENA_NEW(&scratch, bool, source.node_count),
                   .quantizers = ARENA_NEW(&scratch, const rt_node *, source.value_count)};
    graph->nodes = NULL;
    graph->node_count = 0;
    for (re.node = source.nodes; re.node < source.nodes + source.node_count; re.node++) {
        const rt_node *node = re.node;
        const bool is_open = !chosen_host_reason(state, node) &&
                             has_known_shapes(&source, node->inputs, node->input_count > 0) &&
                             has_known_shapes(&source, node->outputs, node->output_count);
        if (!re.done[node - source.nodes] && !(is_open && pass(&re)))
            *ARENA_PUSH(state->pool, graph->nodes, graph->node_count) = *node;
    }
    arena_release(&scratch);
}

void restate_for_core(placing *state) {
    const rt_graph source = state->graph;
    state->graph.values = NULL;
    state->graph.value_count = 0;
    for (int i = 0; i < source.value_count; i++)
        graph_add_value(state->pool, &state->graph, source.values[i].name, source.values[i].tensor);
    for (int i = 0; i < COUNT_OF(passes); i++)
        run_pass(state, passes[i]);
}
