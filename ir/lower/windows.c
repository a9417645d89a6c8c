#include "ir/lower/windows.h"

#include "ir/lower/draft.h"
#include "ir/lower/fuse.h"
#include "ir/lower/storage.h"
#include "runtime/kernels/geometry.h"

#include <math.h>

static layer_kind kind_of(const rt_node *node) {
    const bool by_index = node->op == RT_OP_ARG_REDUCE;
    if (node->attributes.function == RT_REDUCE_MAX)
        return by_index ? LAYER_ARGMAX : LAYER_MAX;
    if (node->attributes.function == RT_REDUCE_MIN)
        return by_index ? LAYER_ARGMIN : LAYER_MIN;
    return LAYER_SUM;
}

static void add_window(lowering *work, int inner, const int axes[2],
                       const layer_window windows[2]) {
    const rt_node *node = work->node;
    const rt_tensor *input_shape = shape_of(work, node->inputs[0]);
    const operand input =
        operand_of(work, node->inputs[0], input_shape, inner, node->op == RT_OP_POOL);
    draft next = draft_begin(work, kind_of(node), &input, input_shape,
                             shape_of(work, node->outputs[0]), axes[0], axes[1]);
    ir_layer *layer = &next.layer;
    layer->rows = windows[0];
    layer->columns = windows[1];
    next.has_coarse_sums =
        layer_picks_value(layer) && work->program->buffers[input.buffer].given_scale > 0;
    layer->last_index_wins = node->attributes.last_index_wins;
    if (layer_picks_value(layer))
        layer->real.pad_value = layer_seeks_minimum(layer) ? INFINITY : -INFINITY;
    if (node->attributes.function == RT_REDUCE_MEAN)
        layer->real.uniform_gain = 1 / (double)(windows[0].kernel * windows[1].kernel);
    const layout place = draft_close(work, &next);
    // An extremum of a quantized model's own integers is one of them.
    layer_buffer *output = &work->program->buffers[place.source];
    if (!rt_type_is_float(input_shape->type))
        keep_numbers(output, &work->program->buffers[input.buffer]);
    add_layer(work, draft_to_layer(&next, &place));
}

void lower_pool(lowering *work) {
    const rt_node *node = work->node;
    const rt_call call = graph_call(work->pool, &work->graph, node);
    rt_window window;
    rt_resolve_window(&call, &window);
    layer_window windows[2] = {{1, 1, 1, 0}, {1, 1, 1, 0}};
    bool changes = false;
    for (int i = 0; i < window.rank; i++) {
        const rt_window_axis *axis = &window.axes[i];
        windows[2 - window.rank + i] =
            (layer_window){axis->kernel, axis->stride, axis->dilation, axis->pad_begin};
        changes |= axis->kernel > 1 || axis->stride > 1 || axis->pad_begin || axis->pad_end;
    }
    if (changes)
        add_window(work, 1, (int[]){window.rank == 2 ? 2 : NO_AXIS, 1 + window.rank}, windows);
    else
        set_layout(work, node->outputs[0], layout_of(work, node->inputs[0]));
}

void lower_reduce(lowering *work) {
    const rt_node *node = work->node;
    const rt_tensor *input = shape_of(work, node->inputs[0]),
                    *output = shape_of(work, node->outputs[0]);
    int axes[2] = {NO_AXIS, NO_AXIS}, inner = work->values[node->outputs[0]].wanted_inner;
    layer_window windows[2] = {{1, 1, 1, 0}, {1, 1, 1, 0}};
    for (int i = 0, count = node->attributes.axes.count; i < count; i++) {
        axes[count - 1 - i] = (int)node->attributes.axes.values[i];
        windows[count - 1 - i].kernel = input->dims[axes[count - 1 - i]];
    }
    // Lanes work on an axis that is kept, so an input from the host is laid out with one innermost.
    for (int axis = 0, wanted = inner; wanted == NO_AXIS && axis < output->rank; axis++)
        if (output->dims[axis] > 1)
            inner = axis;
    add_window(work, inner, axes, windows);
}
