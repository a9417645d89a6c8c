#include "ir/lower/draft.h"

#include <math.h>

static const layer_window NO_WINDOW = {1, 1, 1, 0};

ir_layer plain_layer(lowering *work, layer_kind kind) {
    const rt_node *node = work->node;
    ir_layer layer = {.name = node->name,
                      .kind = kind,
                      .rows = NO_WINDOW,
                      .columns = NO_WINDOW,
                      .groups = 1,
                      .real = {.uniform_gain = 1,
                               .uniform_slope = 1,
                               .side_gain = 1,
                               .low = -INFINITY,
                               .high = INFINITY}};
    for (int i = 0; i < node->origin_count; i++)
        *ARENA_PUSH(work->pool, layer.origins, layer.origin_count) = node->origins[i];
    return layer;
}

void draft_set_channel_axis(draft *next, int axis) {
    next->channel_axis = axis;
    order_by_strides(next->shape.rank, next->input.strides, axis, next->order);
}

draft draft_begin(lowering *work, layer_kind kind, const operand *input,
                  const rt_tensor *input_shape, const rt_tensor *shape, int row_axis,
                  int column_axis) {
    draft next = {.layer = plain_layer(work, kind),
                  .shape = *shape,
                  .value = work->node->outputs[0],
                  .input = *input,
                  .row_axis = row_axis,
                  .column_axis = column_axis,
                  .channel_axis = NO_AXIS};
    order_by_strides(shape->rank, input->strides, NO_AXIS, next.order);
    for (int i = 0; i < shape->rank; i++) {
        const int axis = next.order[i];
        next.input_dims[axis] = input_shape->dims[axis];
        if (axis != row_axis && axis != column_axis && shape->dims[axis] > 1)
            next.channel_axis = axis;
    }
    return next;
}

// One axis of all of a layer's views.
typedef struct {
    int64_t inputs, outputs;
    int64_t input_stride, output_stride, side_stride, divisor_stride;
} layer_axis;

static const layer_axis UNIT_AXIS = {1, 1, 0, 0, 0, 0};

static layer_axis axis_of_layer(const ir_layer *layer, int axis) {
    return (layer_axis){layer->input.dims[axis],    layer->output.dims[axis],
                        layer->input.strides[axis], layer->output.strides[axis],
                        layer->side.strides[axis],  layer->norm.over.strides[axis]};
}

static void append_axis(ir_layer *layer, layer_axis axis) {
    const int at = layer->output.rank;
    layer->input.rank = layer->output.rank = layer->side.rank = at + 1;
    layer->input.dims[at] = axis.inputs;
    layer->output.dims[at] = layer->side.dims[at] = axis.outputs;
    layer->input.strides[at] = axis.input_stride;
    layer->output.strides[at] = axis.output_stride;
    layer->side.strides[at] = axis.side_stride;
    layer->norm.over.strides[at] = axis.divisor_stride;
}

ir_layer draft_to_layer(const draft *next, const layout *to) {
    const rt_tensor *shape = &next->shape;
    int64_t strides[RT_MAX_RANK];
    layout_strides(to, shape->rank, shape->dims, strides);
    ir_layer layer = next->layer;
    layer.input = (layer_view){.buffer = next->input.buffer, .offset = next->input.offset};
    layer.output = (layer_view){.buffer = to->source, .offset = to->offset};
    layer.side = (layer_view){.buffer = next->side.buffer, .offset = next->side.offset};
    const int roles[] = {next->row_axis, next->column_axis, next->channel_axis};
    for (int i = 0; i < shape->rank + 3; i++) {
        const int axis = i < shape->rank ? i : roles[i - shape->rank];
        if (axis == NO_AXIS)
            append_axis(&layer, UNIT_AXIS);
        else if (i >= shape->rank || (axis != roles[0] && axis != roles[1] && axis != roles[2] &&
                                      (shape->dims[axis] > 1 || layer_has_matrix(&layer))))
            append_axis(&layer,
                        (layer_axis){next->input_dims[axis], shape->dims[axis],
                                     next->input.strides[axis], strides[axis],
                                     next->side.strides[axis], next->divisor.strides[axis]});
    }
    // add_layer gives this view its other axes, once they are settled.
    layer.norm.over.buffer = next->divisor.buffer;
    layer.norm.over.offset = next->divisor.offset;
    layer.norm.over.rank = next->divisor_length > 0;
    layer.norm.over.dims[0] = next->divisor_length;
    return layer;
}

static bool continues(const layer_axis *outer, const layer_axis *inner) {
    return outer->input_stride == inner->inputs * inner->input_stride &&
           outer->output_stride == inner->outputs * inner->output_stride &&
           outer->side_stride == inner->outputs * inner->side_stride &&
           outer->divisor_stride == inner->outputs * inner->divisor_stride;
}

static layer_axis merged(layer_axis inner, const layer_axis *outer) {
    inner.inputs = inner.outputs = inner.outputs * outer->outputs;
    return inner;
}

static bool has_no_window(const layer_window *window, const layer_axis *axis) {
    return window->kernel == 1 && window->stride == 1 && window->pad == 0 &&
           axis->inputs == axis->outputs;
}

// Axes with no window can go in any order. They are merged where they can be, and the innermost
// take the places of rows and columns, which the core loops over by itself.
static void tidy_axes(ir_layer *layer) {
    const int rank = layer->output.rank;
    layer_axis roles[3], loose[VIEW_MAX_RANK];
    for (int i = 0; i < 3; i++)
        roles[i] = axis_of_layer(layer, rank - 3 + i);
    const layer_real *real = &layer->real;
    const bool vacant[3] = {!layer_has_filter(layer) && has_no_window(&layer->rows, &roles[0]),
                            has_no_window(&layer->columns, &roles[1]),
                            !real->weights && !real->gain && !real->bias && !real->slope &&
                                !layer_normalizes(layer)};
    int order[VIEW_MAX_RANK], count = 0;
    order_by_strides(rank, layer->output.strides,
                     vacant[2] && roles[2].outputs > 1 ? rank - 1 : NO_AXIS, order);
    for (int i = rank - 1; i >= 0; i--) {
        const layer_axis axis = axis_of_layer(layer, order[i]);
        if (axis.outputs == 1 || (order[i] >= rank - 3 && !vacant[order[i] - (rank - 3)]))
            continue;
        if (count && continues(&axis, &loose[count - 1]))
            loose[count - 1] = merged(loose[count - 1], &axis);
        else
            loose[count++] = axis;
    }
    int used = 0;
    for (int i = 2; i >= 0; i--)
        if (vacant[i])
            roles[i] = used < count ? loose[used++] : UNIT_AXIS;
    layer->output.rank = 0;
    while (count > used)
        append_axis(layer, loose[--count]);
    for (int i = 0; i < 3; i++)
        append_axis(layer, roles[i]);
}

static void shape_divisor(ir_layer *layer) {
    layer_view *over = &layer->norm.over;
    const int64_t length = over->dims[0];
    over->rank = layer->output.rank;
    for (int axis = 0; axis < over->rank; axis++)
        over->dims[axis] = axis < over->rank - 1 ? layer->output.dims[axis] : length;
}

void add_layer(lowering *work, ir_layer layer) {
    if (!layer_has_matrix(&layer))
        tidy_axes(&layer);
    if (layer_has_divisor_view(&layer))
        shape_divisor(&layer);
    if (layer.side_op == SIDE_NONE)
        layer.side = (layer_view){.buffer = NO_BUFFER};
    const layer_buffer *output = &work->program->buffers[layer.output.buffer];
    if (output->given_scale > 0 && !layer.real.function) {
        const double low = output->given_scale * (output->given_low - output->given_zero_point);
        const double high = output->given_scale * (output->given_high - output->given_zero_point);
        layer.real.low = fmin(fmax(layer.real.low, low), high);
        layer.real.high = fmin(fmax(layer.real.high, low), high);
    }
    *ARENA_PUSH(work->pool, work->program->layers, work->program->layer_count) = layer;
}

void add_copy(lowering *work, const layer_view *from, const layer_view *to) {
    ir_layer layer = plain_layer(work, LAYER_SUM);
    layer.input = (layer_view){.buffer = from->buffer, .offset = from->offset};
    layer.output = (layer_view){.buffer = to->buffer, .offset = to->offset};
    for (int axis = to->rank; axis < 3; axis++)
        append_axis(&layer, UNIT_AXIS);
    int order[VIEW_MAX_RANK];
    order_by_strides(to->rank, to->strides, NO_AXIS, order);
    for (const int *axis = order; axis < order + to->rank; axis++)
        append_axis(&layer, (layer_axis){to->dims[*axis], to->dims[*axis], from->strides[*axis],
                                         to->strides[*axis], 0, 0});
    add_layer(work, layer);
}

void absorb(lowering *work, draft *next, const rt_node *node) {
    ir_layer *layer = &next->layer;
    next->value = node->outputs[0];
    if (node == work->node)
        return;
    work->absorbed[node - work->graph.nodes] = true;
    place_origins(work->placements, node,
                  (node_placement){PLACEMENT_FUSED,
                                   arena_format(work->pool, "into '%s'", layer->name),
                                   .segment = work->segment});
    for (int i = 0; i < node->origin_count; i++)
        if (!layer->origin_count || layer->origins[layer->origin_count - 1] != node->origins[i])
            *ARENA_PUSH(work->pool, layer->origins, layer->origin_count) = node->origins[i];
}
