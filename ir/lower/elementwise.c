#include "ir/lower/elementwise.h"

#include "ir/lower/draft.h"
#include "ir/lower/fuse.h"
#include "ir/lower/storage.h"

#include <assert.h>

static bool is_small_constant(const lowering *work, int value, const rt_tensor *shape,
                              int channel_axis) {
    const rt_tensor *tensor = shape_of(work, value);
    const int axis = tensor->data ? varying_axis(tensor, shape) : SEVERAL_AXES;
    const int64_t function = work->node->attributes.function;
    return axis == NO_AXIS ||
           (axis == channel_axis && function != RT_BINARY_MIN && function != RT_BINARY_MAX);
}

// The operand whose order in memory the result follows: the larger, or the one that is not a
// constant.
static int leading_operand(lowering *work) {
    const rt_node *node = work->node;
    if (node->op == RT_OP_UNARY || node->attributes.function == RT_BINARY_PRELU)
        return 0;
    int64_t weights[2];
    for (int i = 0; i < 2; i++) {
        const layout_home home = layout_of(work, node->inputs[i]).home;
        const rt_tensor *tensor = shape_of(work, node->inputs[i]);
        weights[i] = 4 * rt_elements(tensor) + (tensor->data ? 0 : home == IN_BUFFER ? 2 : 1);
    }
    return weights[1] > weights[0];
}

void lower_elementwise(lowering *work) {
    const rt_node *node = work->node;
    const rt_tensor *shape = shape_of(work, node->outputs[0]);
    const int lead = leading_operand(work);
    int input = node->inputs[lead];
    const int other = node_input(node, 1 - lead);
    // Slopes are set for each channel, so their axis has to be the channels.
    const int slope_axis = node->op == RT_OP_BINARY && node->attributes.function == RT_BINARY_PRELU
                               ? varying_axis(shape_of(work, other), shape)
                               : NO_AXIS;
    const operand leader = operand_of(
        work, input, shape,
        slope_axis != NO_AXIS ? slope_axis : work->values[node->outputs[0]].wanted_inner, false);
    draft next = draft_begin(work, LAYER_SUM, &leader, shape, shape, NO_AXIS, NO_AXIS);
    if (slope_axis != NO_AXIS)
        draft_set_channel_axis(&next, slope_axis);
    // The smaller operand waits on chip, where repeating it is free, and the larger streams past.
    if (other != RT_NO_VALUE && !is_small_constant(work, other, shape, next.channel_axis)) {
        input = other;
        next.input = operand_of(work, input, shape, next.channel_axis, false);
    }
    const bool fused = fuse_node(work, &next, input, node);
    assert(fused);
    draft_finish(work, &next);
}
