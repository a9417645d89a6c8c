#include "ir/partition/support.h"

#include "ir/layers/norm.h"
#include "ir/partition/recurrence.h"
#include "runtime/kernels/dispatch.h"
#include "runtime/kernels/geometry.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

int data_input_count(const rt_node *node) {
    bool all = node->op == RT_OP_BINARY || node->op == RT_OP_MATMUL || node->op == RT_OP_CONCAT;
    return all ? node->input_count : 1;
}

bool only_moves_data(const rt_node *node) {
    return rt_op_keeps_order(node->op) || rt_op_is_view(node->op) || node->op == RT_OP_CONCAT ||
           node->op == RT_OP_GATHER || node->op == RT_OP_PAD || node->op == RT_OP_CAST ||
           node->op == RT_OP_QUANTIZE || node->op == RT_OP_DEQUANTIZE;
}

bool picks_input_values(const rt_node *node) {
    const rt_attributes *with = &node->attributes;
    if (node->op == RT_OP_POOL || node->op == RT_OP_REDUCE)
        return with->function == RT_REDUCE_MAX || with->function == RT_REDUCE_MIN;
    if (node->op == RT_OP_RESIZE)
        return with->function == RT_RESIZE_NEAREST &&
               with->coordinates != RT_COORDINATES_TF_CROP_AND_RESIZE;
    return rt_op_keeps_order(node->op) || rt_op_is_view(node->op) || node->op == RT_OP_CONCAT ||
           node->op == RT_OP_GATHER || node->op == RT_OP_PAD;
}

bool has_unknown_rows(const rt_tensor *tensor) {
    return tensor->rank >= 1 && tensor->dims[0] == RT_UNKNOWN &&
           rt_elements_between(tensor, 1, tensor->rank) != RT_UNKNOWN;
}

// An operand must have the output's rows, or be a constant that is the same for all of them.
static bool lines_up(const rt_graph *graph, int value, const rt_tensor *output) {
    const rt_tensor *operand = graph_tensor(graph, value);
    if (!operand)
        return true;
    if (graph_is_constant(graph, value))
        return operand->rank < output->rank || operand->dims[0] == 1;
    return has_unknown_rows(operand) && operand->rank == output->rank;
}

static bool reduces_first_axis(const rt_graph *graph, const rt_node *node) {
    arena scratch = {0};
    bool reduced[RT_MAX_RANK] = {true};
    rt_call call = graph_call(&scratch, graph, node);
    if (node_input(node, 1) == RT_NO_VALUE || graph_is_constant(graph, node->inputs[1]))
        rt_resolve_reduction(&call, reduced);
    arena_release(&scratch);
    return reduced[0];
}

bool treats_rows_apart(const rt_graph *graph, const rt_node *node) {
    const rt_tensor *input = graph_tensor(graph, node_input(node, 0));
    const rt_tensor *output = node->output_count ? graph_tensor(graph, node->outputs[0]) : NULL;
    if (!input || !output || !has_unknown_rows(output))
        return false;
    if (node->op == RT_OP_BINARY)
        return lines_up(graph, node->inputs[0], output) && lines_up(graph, node->inputs[1], output);
    if (!has_unknown_rows(input))
        return false;
    switch (node->op) {
    case RT_OP_UNARY:
    case RT_OP_CAST:
    case RT_OP_QUANTIZE:
    case RT_OP_DEQUANTIZE:
    case RT_OP_CONV:
    case RT_OP_CONV_TRANSPOSE:
    case RT_OP_POOL:
    case RT_OP_BATCH_NORM:
        return true;
    case RT_OP_MATMUL:
        return input->rank >= 2 && !node->attributes.transpose_a &&
               graph_is_constant(graph, node->inputs[1]) &&
               graph_tensor(graph, node->inputs[1])->rank <= 2 &&
               lines_up(graph, node_input(node, 2), output);
    case RT_OP_SOFTMAX:
    case RT_OP_NORMALIZE:
        return (node->attributes.axis + input->rank) % input->rank > 0 &&
               lines_up(graph, node_input(node, 1), output) &&
               lines_up(graph, node_input(node, 2), output);
    case RT_OP_TRANSPOSE:
        return node->attributes.axes.count && node->attributes.axes.values[0] == 0;
    case RT_OP_REDUCE:
    case RT_OP_ARG_REDUCE:
        return !reduces_first_axis(graph, node);
    default:
        return rt_op_keeps_order(node->op) && rt_elements_between(input, 1, input->rank) ==
                                                  rt_elements_between(output, 1, output->rank);
    }
}

static bool all_finite(const rt_tensor *tensor) {
    for (int64_t i = 0, count = rt_elements(tensor); i < count; i++)
        if (!isfinite(rt_get_real(tensor, i)))
            return false;
    return true;
}

static bool holds_zero(const rt_tensor *tensor) {
    for (int64_t i = 0, count = rt_elements(tensor); i < count; i++)
        if (!isfinite(1 / (float)rt_get_real(tensor, i)))
            return true;
    return false;
}

static const char *unary_refusal(const rt_node *node) {
    switch (node->attributes.function) {
    case RT_UNARY_SIGN:
    case RT_UNARY_FLOOR:
    case RT_UNARY_CEIL:
    case RT_UNARY_ROUND:
    case RT_UNARY_THRESHOLDED_RELU:
    case RT_UNARY_SHRINK:
    case RT_UNARY_SHORTEN:
        return "its function has jumps, which an interpolated table would blur";
    default:
        return NULL;
    }
}

static const char *binary_refusal(const rt_graph *graph, const rt_node *node) {
    const bool by_scalar = is_constant_scalar(graph, node->inputs[1]);
    const bool of_scalar = is_constant_scalar(graph, node->inputs[0]);
    const bool by_constant = graph_is_constant(graph, node->inputs[1]);
    switch (node->attributes.function) {
    case RT_BINARY_ADD:
    case RT_BINARY_SUB:
    case RT_BINARY_MUL:
    case RT_BINARY_MIN:
    case RT_BINARY_MAX:
        return NULL;
    case RT_BINARY_DIV:
        if (by_constant && holds_zero(graph_tensor(graph, node->inputs[1])))
            return "it divides by zero";
        return NULL;
    case RT_BINARY_POW:
        return by_scalar || of_scalar ? NULL : "neither its base nor its exponent is one constant";
    case RT_BINARY_PRELU:
        return by_constant ? NULL : "its slopes are not constants";
    default:
        return "its function has jumps, which integers cannot follow";
    }
}

static const char *window_refusal(const rt_graph *graph, const rt_node *node) {
    const int64_t function = node->attributes.function;
    if (graph_tensor(graph, node->inputs[0])->rank > 4)
        return "its window has three dimensions, and the accelerator's has two";
    if (node->op == RT_OP_POOL && function != RT_REDUCE_MAX && function != RT_REDUCE_MEAN)
        return "only maximum and average pools run on the accelerator";
    return NULL;
}

static const char *resize_refusal(const placing *state, const rt_node *node) {
    const rt_attributes *attributes = &node->attributes;
    if (attributes->coordinates == RT_COORDINATES_TF_CROP_AND_RESIZE)
        return "tf_crop_and_resize does not run on the accelerator";
    if (attributes->function == RT_RESIZE_CUBIC)
        return "cubic interpolation does not run on the accelerator; nearest and linear do";
    if (!attributes->antialias)
        return NULL;
    rt_resize_axis axes[RT_MAX_RANK];
    rt_call call = graph_call(state->pool, &state->graph, node);
    rt_resolve_resize(&call, axes);
    for (int axis = 0; axis < call.inputs[0]->rank; axis++)
        if (axes[axis].max_taps > 2)
            return "antialiasing does not run on the accelerator";
    return NULL;
}

static const char *index_refusal(const placing *state, const rt_node *node) {
    const rt_tensor *input = graph_tensor(&state->graph, node->inputs[0]);
    const int64_t length = input->dims[(node->attributes.axis + input->rank) % input->rank];
    if (length <= state->options->index_limit)
        return NULL;
    return arena_format(state->pool,
                        "its axis has %" PRId64 " elements, and this core's indices reach %" PRId64,
                        length, state->options->index_limit);
}

static const char *gather_refusal(const rt_graph *graph, const rt_node *node) {
    const rt_tensor *input = graph_tensor(graph, node->inputs[0]);
    const rt_tensor *indices = graph_tensor(graph, node->inputs[1]);
    const int64_t length = input->dims[(node->attributes.axis + input->rank) % input->rank];
    for (int64_t i = 0; i < rt_elements(indices); i++)
        if (rt_get_integer(indices, i) < -length || rt_get_integer(indices, i) >= length)
            return "an index is out of range";
    return NULL;
}

bool needs_row_unit(const rt_graph *graph, const rt_node *node) {
    return node->op == RT_OP_SOFTMAX || node->op == RT_OP_NORMALIZE ||
           (node->op == RT_OP_BINARY && node->attributes.function == RT_BINARY_DIV &&
            !graph_is_constant(graph, node->inputs[1]) &&
            !is_constant_scalar(graph, node->inputs[0]));
}

static bool is_dequantized(const placing *state, int value) {
    const int producer = state->uses[value].producer;
    return producer != NO_NODE && state->graph.nodes[producer].op == RT_OP_DEQUANTIZE;
}

static const char *row_refusal(const placing *state, const rt_node *node) {
    const rt_graph *graph = &state->graph;
    const rt_tensor *input = graph_tensor(graph, node->inputs[0]);
    if (node->op == RT_OP_SOFTMAX && node->attributes.function == RT_SOFTMAX_HARD)
        return "its function has jumps, which integers cannot follow";
    if (is_dequantized(state, node->inputs[0]))
        return "the model's own scales do not cover its inner steps";
    if (node->op == RT_OP_BINARY)
        return state->no_row_unit;
    const int axis = (int)((node->attributes.axis + input->rank) % input->rank);
    if (rt_elements_between(input, axis, node->op == RT_OP_SOFTMAX ? axis + 1 : input->rank) >
        NORM_LONGEST_ROW)
        return arena_format(state->pool, "its rows have more than %d elements", NORM_LONGEST_ROW);
    for (int i = 1; i < node->input_count; i++)
        if (node->inputs[i] != RT_NO_VALUE && !all_finite(graph_tensor(graph, node->inputs[i])))
            return "one of its constants is infinite or NaN, which integers cannot hold";
    return node->attributes.epsilon < 0 ? "its epsilon is negative" : state->no_row_unit;
}

bool accelerator_has_unit(rt_op op) {
    static const rt_op computing[] = {RT_OP_UNARY,          RT_OP_BINARY,     RT_OP_CONV,
                                      RT_OP_CONV_TRANSPOSE, RT_OP_MATMUL,     RT_OP_POOL,
                                      RT_OP_REDUCE,         RT_OP_ARG_REDUCE, RT_OP_BATCH_NORM,
                                      RT_OP_RESIZE,         RT_OP_SOFTMAX,    RT_OP_NORMALIZE};
    for (size_t i = 0; i < sizeof computing / sizeof *computing; i++)
        if (op == computing[i])
            return true;
    return only_moves_data(&(rt_node){.op = op});
}

// A tensor within an ONNX node has that node's name, and the user has never seen it.
static const char *variable_operand(const placing *state, const rt_node *node, const char *name) {
    if (strcmp(name, node->name) == 0)
        return "it computes indices or weights at run time";
    return arena_format(state->pool, "its input '%s' is not a constant", name);
}

static const char *shape_refusal(const placing *state, const rt_node *node) {
    const rt_graph *graph = &state->graph;
    for (int i = data_input_count(node); i < node->input_count; i++)
        if (node->inputs[i] != RT_NO_VALUE && !graph_is_constant(graph, node->inputs[i]))
            return variable_operand(state, node, graph->values[node->inputs[i]].name);
    int source = RT_NO_VALUE;
    const bool rows_apart = treats_rows_apart(graph, node);
    for (int i = 0; i < data_input_count(node) + node->output_count; i++) {
        const int value =
            i < node->output_count ? node->outputs[i] : node->inputs[i - node->output_count];
        const rt_tensor *tensor = graph_tensor(graph, value);
        if (!tensor)
            continue;
        if (!rt_shape_is_known(tensor)) {
            if (!rows_apart || (source != RT_NO_VALUE && state->row_source[value] != source))
                return arena_format(state->pool, "the size of '%s' (%s) is known only at run time",
                                    graph->values[value].name, rt_shape_text(tensor).text);
            source = state->row_source[value];
        }
        const int first = has_unknown_rows(tensor) ? 1 : 0;
        if (rt_elements_between(tensor, first, tensor->rank) == 0 &&
            (node->op != RT_OP_CONCAT || i == 0))
            return "one of its tensors has no elements";
    }
    return NULL;
}

// Weights are left to the quantizer, which refuses one that is not finite by name.
static bool has_unbounded_constant(const rt_graph *graph, const rt_node *node) {
    for (int i = 0; node->op != RT_OP_MATMUL && i < data_input_count(node); i++)
        if (graph_is_constant(graph, node->inputs[i]) &&
            !all_finite(graph_tensor(graph, node->inputs[i])))
            return true;
    return node->op == RT_OP_PAD && node_input(node, 2) != RT_NO_VALUE &&
           !all_finite(graph_tensor(graph, node->inputs[2]));
}

const char *accelerator_refusal(const placing *state, const rt_node *node) {
    const rt_graph *graph = &state->graph;
    if (node->op == RT_OP_CUSTOM)
        return "it is a custom operator";
    if (node->op == RT_OP_THRESHOLD)
        return "it makes the model's own integers, where they enter the accelerator";
    if (is_recurrent(node->op))
        return recurrence_refusal(state, node);
    if (!accelerator_has_unit(node->op))
        return "the accelerator has no unit for this operator";
    const char *reason = shape_refusal(state, node);
    if (reason)
        return reason;
    if (has_unbounded_constant(graph, node))
        return "one of its constants is infinite or NaN, which integers cannot hold";
    if (needs_row_unit(graph, node))
        return row_refusal(state, node);
    switch (node->op) {
    case RT_OP_UNARY:
        return unary_refusal(node);
    case RT_OP_BINARY:
        return binary_refusal(graph, node);
    case RT_OP_CONV:
    case RT_OP_CONV_TRANSPOSE:
    case RT_OP_POOL:
        return window_refusal(graph, node);
    case RT_OP_REDUCE:
        return node->attributes.function > RT_REDUCE_MIN
                   ? "only sums, means, maxima and minima are reduced on the accelerator"
                   : NULL;
    case RT_OP_ARG_REDUCE:
        return index_refusal(state, node);
    case RT_OP_RESIZE:
        return resize_refusal(state, node);
    case RT_OP_GATHER:
        return gather_refusal(graph, node);
    default:
        return NULL;
    }
}

bool adds_mask(const placing *state, const rt_node *node) {
    for (int i = 0; is_binary(node, RT_BINARY_ADD) && i < state->mask_count; i++)
        if (state->masks[i] == node->inputs[1])
            return true;
    return false;
}
