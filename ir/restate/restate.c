#include "ir/restate/restate.h"

#include "base/numbers.h"
#include "ir/partition/given.h"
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

static bool restate_node(editor *edit, void *context) {
    restater *re = context;
    const rt_graph *graph = &re->state->graph;
    const rt_node *node = edit->node;
    re->edit = edit;
    re->node = node;
    return re->done[node - graph->nodes] ||
           (has_known_shapes(graph, node->inputs, node->input_count > 0) &&
            has_known_shapes(graph, node->outputs, node->output_count) && re->pass(re));
}

void restate_for_core(placing *state) {
    for (int i = 0; i < COUNT_OF(passes); i++) {
        arena scratch = {0};
        restater re = {.pass = passes[i],
                       .state = state,
                       .raw = find_raw_values(&scratch, &state->graph),
                       .done = ARENA_NEW(&scratch, bool, state->graph.node_count),
                       .quantizers =
                           ARENA_NEW(&scratch, const rt_node *, state->graph.value_count)};
        edit_graph(state, restate_node, &re);
        arena_release(&scratch);
    }
}
