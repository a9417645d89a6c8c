#include "ir/lower/rows.h"

#include "ir/lower/fuse.h"
#include "ir/lower/storage.h"

// Of the axes along which a divisor is repeated, the one that is innermost in the dividend.
static int repeated_axis(const operand *dividend, const operand *divisor, const rt_tensor *shape) {
    int order[RT_MAX_RANK], found = NO_AXIS;
    order_by_strides(shape->rank, dividend->strides, NO_AXIS, order);
    for (const int *axis = order; axis < order + shape->rank; axis++)
        if (shape->dims[*axis] > 1 && divisor->strides[*axis] == 0)
            found = *axis;
    return found;
}

// The core knows a dropped score by the lowest integer, so a mask's scale is fixed.
static void set_mask(lowering *work, draft *next, int value) {
    next->side = operand_of(work, value, &next->shape, next->channel_axis, true);
    next->layer.side_op = SIDE_ADD;
    layer_buffer *buffer = &work->program->buffers[next->side.buffer];
    buffer->given_scale = -MASK_FLOOR / (double)UINT16_MAX;
    buffer->given_zero_point = INT16_MAX;
    buffer->given_bits = 16;
    buffer->given_low = INT16_MIN;
    buffer->given_high = INT16_MAX;
}

void lower_row_step(lowering *work) {
    const rt_node *node = work->node;
    const rt_attributes *attributes = &node->attributes;
    const rt_tensor *shape = shape_of(work, node->outputs[0]);
    int axis = (int)attributes->axis;
    const operand input = operand_of(work, node->inputs[0], shape, axis, true);
    draft next = draft_begin(work, LAYER_SUM, &input, shape, shape, NO_AXIS, NO_AXIS);
    if (node->inputs[1] != RT_NO_VALUE) {
        next.divisor = operand_of(work, node->inputs[1], shape, axis, true);
        next.divisor_length = axis == NO_AXIS ? 1 : shape_of(work, node->inputs[1])->dims[axis];
        if (axis == NO_AXIS)
            axis = repeated_axis(&input, &next.divisor, shape);
    }
    draft_set_channel_axis(&next, axis);
    if (node->inputs[2] != RT_NO_VALUE)
        set_mask(work, &next, node->inputs[2]);
    next.layer.norm = (layer_norm){.centre = (norm_centre)attributes->function,
                                   .divisor = (norm_divisor)attributes->index,
                                   .epsilon = attributes->epsilon};
    next.layer.real.uniform_gain = attributes->alpha;
    draft_finish(work, &next);
}
