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
        fuse_mask(work, &next, node->inputs[2]);
    next.layer.norm = (layer_norm){.centre = (norm_centre)attributes->function,
                                   .divisor = (norm_divisor)attributes->index,
                                   .epsilon = attributes->epsilon,
                                   .sum_gain = 1};
    next.layer.real.uniform_gain = attributes->alpha;
    draft_finish(work, &next);
}
