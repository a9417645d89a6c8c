#include "ir/partition/host_nodes.h"

#include "ir/partition/ends.h"
#include "ir/partition/given.h"
#include "ir/partition/precision.h"
#include "ir/partition/support.h"
#include "runtime/kernels/dispatch.h"

#include <string.h>

static void find_row_sources(placing *state) {
    const rt_graph *graph = &state->graph;
    state->row_source = ARENA_NEW(state->pool, int, graph->value_count);
    for (int value = 0; value < graph->value_count; value++)
        state->row_source[value] = value;
    for (const rt_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        if (!treats_rows_apart(graph, node))
            continue;
        const int first = node->inputs[graph_is_constant(graph, node->inputs[0]) ? 1 : 0];
        const int second = node_input(node, node->op == RT_OP_MATMUL ? 2 : 1);
        if (second == RT_NO_VALUE || graph_is_constant(graph, second) ||
            state->row_source[second] == state->row_source[first])
            state->row_source[node->outputs[0]] = state->row_source[first];
    }
}

static bool is_pinned(const placing *state, const rt_node *node) {
    for (int i = 0; i < state->options->host_node_count; i++)
        for (int o = 0; o < node->origin_count; o++)
            if (strcmp(state->model->origins[node->origins[o]].name,
                       state->options->host_nodes[i]) == 0)
                return true;
    return false;
}

const char *chosen_host_reason(const placing *state, const rt_node *node) {
    if (node->origin_count == 0)
        return "it prepares a mask, or cuts or joins the halves of a product in double width";
    if (is_pinned(state, node))
        return "it is pinned to the host";
    const node_repair *repairs = state->options->repairs;
    return repairs && repairs[node->origins[0]].on_host
               ? "the calibration samples lose too much accuracy in it on the accelerator"
               : NULL;
}

static bool is_float(const placing *state, int value) {
    return value != RT_NO_VALUE && rt_type_is_float(graph_tensor(&state->graph, value)->type);
}

bool selects_values(const rt_node *node) {
    return rt_op_keeps_order(node->op) || rt_op_is_view(node->op) ||
           (node->op == RT_OP_POOL && node->attributes.function == RT_REDUCE_MAX);
}

// Marks the integer values that only ever become floats again, with one scale. A QUANTIZE that
// makes such a value is just a buffer's scale. `ends[value]` is that scale, or 0 if the integers
// are needed.
static given_numbers *find_dequantized(const placing *state) {
    const rt_graph *graph = &state->graph;
    given_numbers *ends = ARENA_NEW(state->pool, given_numbers, graph->value_count);
    for (int n = graph->node_count - 1; n >= 0; n--) {
        const rt_node *node = &graph->nodes[n];
        if (node->output_count != 1 || node->outputs[0] == RT_NO_VALUE || state->host_reasons[n])
            continue;
        const value_uses *uses = &state->uses[node->outputs[0]];
        given_numbers common = {0};
        for (int i = 0; i < uses->reader_count && !uses->is_output; i++) {
            const rt_node *reader = &graph->nodes[uses->readers[i]];
            given_numbers numbers = {0};
            if (!state->host_reasons[uses->readers[i]] && reader->op == RT_OP_DEQUANTIZE)
                numbers = numbers_of(graph, reader);
            else if (selects_values(reader) && reader->output_count == 1)
                numbers = ends[reader->outputs[0]];
            common = i == 0 || same_numbers(common, numbers) ? numbers : (given_numbers){0};
            if (common.scale == 0)
                break;
        }
        ends[node->outputs[0]] = common;
    }
    return ends;
}

static bool made_on_accelerator(const placing *state, int value) {
    const int producer = state->uses[value].producer;
    return producer != NO_NODE && !state->host_reasons[producer];
}

// The accelerator holds real numbers. Integers are there only as its own indices, or as a stage
// between a QUANTIZE and a DEQUANTIZE.
static const char *type_refusal(const placing *state, const rt_node *node,
                                const given_numbers *ends) {
    const int input = node->inputs[0], output = node->outputs[0];
    const rt_type type = graph_tensor(&state->graph, input)->type;
    if (node->op == RT_OP_QUANTIZE || node->op == RT_OP_DEQUANTIZE) {
        given_numbers numbers = numbers_of(&state->graph, node);
        bool inside = made_on_accelerator(state, input) && numbers.scale > 0 &&
                      (node->op == RT_OP_QUANTIZE ? same_numbers(numbers, ends[output])
                                                  : ends[input].scale > 0 && type != RT_INT64);
        return inside ? NULL
                      : "it converts the model's own integers, where they enter or leave the "
                        "accelerator";
    }
    for (int i = 1; i < node->output_count && node->op == RT_OP_POOL; i++)
        if (node->outputs[i] != RT_NO_VALUE &&
            (state->uses[node->outputs[i]].reader_count || state->uses[node->outputs[i]].is_output))
            return "the positions of its maxima are used";
    if (is_float(state, input))
        return is_float(state, output) || node->op == RT_OP_ARG_REDUCE
                   ? NULL
                   : "its result is not a real number";
    if (made_on_accelerator(state, input) && selects_values(node))
        return NULL;
    bool widens =
        is_float(state, output) || rt_type_bytes(graph_tensor(&state->graph, output)->type) >= 4;
    bool small =
        made_on_accelerator(state, input) || (rt_type_bytes(type) == 1 && is_float(state, output));
    return node->op == RT_OP_CAST && widens && small
               ? NULL
               : "it works on integers, which stay exact on the host";
}

// The host adds two embeddings sooner than it converts the second one for the core. A constant that
// is added next, such as the positions' embedding, joins that sum.
static void keep_embedding_sums(placing *state) {
    const rt_graph *graph = &state->graph;
    int *looked_up =
        ARENA_NEW(state->pool, int, graph->value_count); // how many a value is the sum of
    for (int n = 0; n < graph->node_count; n++) {
        const rt_node *node = &graph->nodes[n];
        if (node->op == RT_OP_GATHER && state->host_reasons[n] &&
            graph_is_constant(graph, node->inputs[0]))
            looked_up[node->outputs[0]] = 1;
        if (!is_binary(node, RT_BINARY_ADD))
            continue;
        const int a = node->inputs[0], b = node->inputs[1];
        if (looked_up[a] + looked_up[b] < 2 || !(looked_up[a] || graph_is_constant(graph, a)) ||
            !(looked_up[b] || graph_is_constant(graph, b)))
            continue;
        looked_up[node->outputs[0]] = 2;
        if (!state->host_reasons[n])
            state->host_reasons[n] = "it adds up embeddings, which costs less than converting each";
    }
}

void find_host_nodes(placing *state) {
    const rt_graph *graph = &state->graph;
    find_row_sources(state);
    state->host_reasons = ARENA_NEW(state->pool, const char *, graph->node_count);
    for (int n = 0; n < graph->node_count; n++) {
        const rt_node *node = &graph->nodes[n];
        const char *refusal = accelerator_refusal(state, node),
                   *chosen = chosen_host_reason(state, node);
        state->host_reasons[n] = chosen ? chosen : refusal;
    }
    keep_wide_values_in_float(state);
    keep_embedding_sums(state);
    if (state->options->on_streaming_core)
        leave_scaling_to_ports(state);
    const given_numbers *ends = find_dequantized(state);
    for (int n = 0; n < graph->node_count; n++)
        if (!state->host_reasons[n])
            state->host_reasons[n] = type_refusal(state, &graph->nodes[n], ends);
}
