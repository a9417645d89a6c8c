#include "ir/partition/recurrence.h"

#include <inttypes.h>

// Each step has descriptors of its own, of which a segment can hold about four million.
enum { MOST_STEPS = 1 << 14 };

static bool holds_only(const rt_graph *graph, int value, double number) {
    const rt_tensor *tensor = graph_tensor(graph, value);
    if (tensor && !tensor->data)
        return false;
    for (int64_t i = 0; tensor && i < rt_elements(tensor); i++)
        if (rt_get_real(tensor, i) != number)
            return false;
    return true;
}

static const char *operand_refusal(const placing *state, const rt_node *node, int input) {
    const rt_graph *graph = &state->graph;
    if (node->inputs[input] == RT_NO_VALUE)
        return NULL;
    const rt_value *operand = &graph->values[node->inputs[input]];
    if (!rt_shape_is_known(&operand->tensor))
        return arena_format(state->pool, "the size of '%s' (%s) is known only at run time",
                            operand->name, rt_shape_text(&operand->tensor).text);
    if (rt_elements(&operand->tensor) == 0)
        return "one of its tensors has no elements";
    if (input >= RECURRENT_WEIGHTS && input <= RECURRENT_BIAS && !operand->tensor.data)
        return arena_format(state->pool, "its input '%s' is not a constant", operand->name);
    return NULL;
}

const char *recurrence_refusal(const placing *state, const rt_node *node) {
    const rt_graph *graph = &state->graph;
    if (!state->options->runs_loops)
        return "this core cannot run recurrent layers";
    for (int i = 0; i < node->input_count; i++) {
        const char *reason = operand_refusal(state, node, i);
        if (reason)
            return reason;
    }
    const int64_t steps =
        graph_tensor(graph, node->inputs[RECURRENT_INPUT])->dims[node->attributes.batch_first];
    if (steps > MOST_STEPS)
        return arena_format(state->pool,
                            "it has %" PRId64 " steps, and the accelerator takes %d in one run; "
                            "export it for shorter pieces, and join those with --state",
                            steps, MOST_STEPS);
    if (!holds_only(graph, node_input(node, RECURRENT_LENGTHS), (double)steps))
        return "its sequence_lens may end a sequence early, and the accelerator takes every step";
    if (!holds_only(graph, node_input(node, RECURRENT_PEEPHOLES), 0))
        return "it has peepholes, which do not run on the accelerator";
    for (int i = 0; i < node->attributes.activations.count; i++)
        if (node->attributes.activations.values[i] == RT_UNARY_THRESHOLDED_RELU)
            return "an activation has jumps, which an interpolated table would blur";
    return NULL;
}
