#include "ir/lower/preferences.h"

#include "ir/partition/recurrence.h"
#include "ir/partition/support.h"
#include "runtime/kernels/dispatch.h"

// The axis of a reshaped tensor's input that is the same as one of its output's, or NO_AXIS.
static int same_axis(const rt_tensor *input, const rt_tensor *output, int axis) {
    for (int i = 0; i < input->rank; i++)
        if (input->dims[i] == output->dims[axis] &&
            rt_elements_between(input, 0, i) == rt_elements_between(output, 0, axis))
            return i;
    return NO_AXIS;
}

static int wanted_of_input(const lowering *work, const rt_node *node, int index) {
    const rt_tensor *input = shape_of(work, node->inputs[index]),
                    *output = shape_of(work, node->outputs[0]);
    if (node->op == RT_OP_CONV || node->op == RT_OP_CONV_TRANSPOSE || node->op == RT_OP_POOL)
        return 1;
    if (is_recurrent(node->op))
        return input->rank - 1;
    // The core can load a computed matrix either way round.
    if (node->op == RT_OP_MATMUL)
        return index == 1 && work->state->options->transposer != OFFER_NONE ? NO_AXIS
                                                                            : input->rank - 1;
    if (node->op == RT_OP_NORMALIZE && node->attributes.axis != NO_AXIS)
        return input->rank ? (int)node->attributes.axis : NO_AXIS;
    const int wanted = work->values[node->outputs[0]].wanted_inner;
    if (wanted == NO_AXIS)
        return node->op == RT_OP_RESIZE && input->rank > 2 && input->dims[1] == output->dims[1]
                   ? 1
                   : NO_AXIS;
    if (node->op == RT_OP_TRANSPOSE)
        return transposed_axis(node, input->rank, wanted);
    if (rt_op_keeps_order(node->op) || node->op == RT_OP_GATHER)
        return same_axis(input, output, wanted);
    const int axis = wanted - (output->rank - input->rank);
    return axis < 0 ? NO_AXIS : axis;
}

// A buffer has one scale, so a value that also leaves the segment keeps a buffer of its own.
static void claim_parts(lowering *work, int concat) {
    const rt_node *node = &work->graph.nodes[concat];
    int64_t at = 0;
    for (int i = 0; i < node->input_count; i++) {
        lowered_value *part = &work->values[node->inputs[i]];
        if (!part->exported) {
            part->joined_by = concat;
            part->joined_at = at;
        }
        at += shape_of(work, node->inputs[i])->dims[node->attributes.axis];
    }
}

void plan_layouts(lowering *work) {
    for (int value = 0; value < work->graph.value_count; value++) {
        work->values[value].wanted_inner = NO_AXIS;
        work->values[value].joined_by = NO_NODE;
    }
    for (int n = work->graph.node_count - 1; n >= 0; n--) {
        const rt_node *node = &work->graph.nodes[n];
        for (int i = 0; i < data_input_count(node); i++) {
            const int axis = wanted_of_input(work, node, i);
            if (axis != NO_AXIS && shape_of(work, node->inputs[i])->dims[axis] > 1)
                work->values[node->inputs[i]].wanted_inner = axis;
        }
        for (int i = RECURRENT_HIDDEN; is_recurrent(node->op) && i <= RECURRENT_CELL; i++)
            if (node_input(node, i) != RT_NO_VALUE)
                work->values[node->inputs[i]].wanted_inner = wanted_of_input(work, node, i);
        if (node->op == RT_OP_CONCAT && !work->left_to_driver[n])
            claim_parts(work, n);
    }
}
