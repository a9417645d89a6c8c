#include "runtime/kernels/interpreter.h"

#include "runtime/kernels/kernel.h"

#include <limits.h>

struct rt_slot {
    rt_tensor tensor;
    int last_use; // a node's number; INT_MAX for a graph output
    bool owned;   // the data is the frame's to release
};

static bool check_input(rt_context *context, const rt_value *value, const rt_tensor *given) {
    const rt_tensor *wanted = &value->tensor;
    if (given->type != wanted->type || !rt_tensor_is_valid(given) || !rt_shape_is_known(given) ||
        !rt_shapes_agree(given, wanted))
        return rt_fail(&context->error, RT_ERROR_SHAPE, "input '%s' must be %s %s, not %s %s",
                       value->name, rt_type_name(wanted->type), RT_SHAPE(wanted),
                       rt_type_name(given->type), RT_SHAPE(given));
    if (!rt_values_are_known(given))
        return rt_fail(&context->error, RT_ERROR_VALUE, "input '%s' has no data", value->name);
    return true;
}

static bool allocate_frame(rt_frame *frame) {
    const rt_graph *graph = frame->graph;
    int64_t most_inputs = 0;
    int64_t most_outputs = 0;
    for (int n = 0; n < graph->node_count; n++) {
        most_inputs = rt_max(most_inputs, graph->nodes[n].input_count);
        most_outputs = rt_max(most_outputs, graph->nodes[n].output_count);
    }
    // Eight bytes a pointer on every machine, so that a peak measured on one holds on the others.
    int64_t bytes = graph->value_count * (int64_t)sizeof(rt_slot) +
                    most_outputs * (int64_t)sizeof(rt_tensor) + most_inputs * 8;
    frame->slots = rt_allocate(frame->context, bytes, 1, frame->call.error);
    if (!frame->slots)
        return false;
    frame->call.outputs = (rt_tensor *)(frame->slots + graph->value_count);
    frame->operands = (const rt_tensor **)(frame->call.outputs + most_outputs);
    frame->call.inputs = frame->operands;
    return true;
}

static void find_last_uses(rt_frame *frame) {
    const rt_graph *graph = frame->graph;
    for (int n = 0; n < graph->node_count; n++)
        for (int i = 0; i < graph->nodes[n].input_count; i++)
            if (graph->nodes[n].inputs[i] != RT_NO_VALUE)
                frame->slots[graph->nodes[n].inputs[i]].last_use = n;
    for (int i = 0; i < graph->output_count; i++)
        frame->slots[graph->outputs[i]].last_use = INT_MAX;
}

bool rt_begin(rt_frame *frame, rt_context *context, const rt_graph *graph,
              const rt_tensor *inputs) {
    *frame = (rt_frame){.context = context, .graph = graph, .call.error = &context->error};
    context->error.status = RT_OK;
    for (int i = 0; i < graph->input_count; i++)
        if (!check_input(context, &graph->values[graph->inputs[i]], &inputs[i]))
            return false;
    if (!allocate_frame(frame))
        return false;
    for (int v = 0; v < graph->value_count; v++)
        frame->slots[v] = (rt_slot){.tensor = graph->values[v].tensor};
    for (int i = 0; i < graph->input_count; i++)
        frame->slots[graph->inputs[i]].tensor = inputs[i];
    find_last_uses(frame);
    return true;
}

static bool blame_node(rt_frame *frame) {
    if (!frame->call.error->node)
        frame->call.error->node = frame->call.node;
    return false;
}

bool rt_open_node(rt_frame *frame) {
    const rt_node *node = &frame->graph->nodes[frame->next_node];
    frame->call.node = node;
    for (int i = 0; i < node->input_count; i++)
        frame->operands[i] =
            node->inputs[i] == RT_NO_VALUE ? NULL : &frame->slots[node->inputs[i]].tensor;
    frame->node_is_open = rt_prepare(frame->context, &frame->call);
    return frame->node_is_open || blame_node(frame);
}

static void release_slot(rt_frame *frame, rt_slot *slot) {
    if (slot->owned)
        rt_release_tensor(frame->context, &slot->tensor);
    slot->owned = false;
}

static void release_if_dead(rt_frame *frame, int value) {
    if (value != RT_NO_VALUE && frame->slots[value].last_use <= frame->next_node)
        release_slot(frame, &frame->slots[value]);
}

bool rt_close_node(rt_frame *frame) {
    const rt_hooks *hooks = &frame->context->hooks;
    const rt_node *node = frame->call.node;
    if (hooks->observe && !rt_call_hook(hooks->observe, hooks->state, &frame->call, "observer"))
        return blame_node(frame);
    for (int i = 0; i < node->output_count; i++) {
        if (node->outputs[i] == RT_NO_VALUE) {
            rt_release_tensor(frame->context, &frame->call.outputs[i]);
            continue;
        }
        frame->slots[node->outputs[i]].tensor = frame->call.outputs[i];
        frame->slots[node->outputs[i]].owned = true;
        release_if_dead(frame, node->outputs[i]);
    }
    for (int i = 0; i < node->input_count; i++)
        release_if_dead(frame, node->inputs[i]);
    frame->node_is_open = false;
    frame->next_node++;
    return true;
}

bool rt_step(rt_frame *frame) {
    return rt_open_node(frame) && (rt_compute(frame->context, &frame->call) || blame_node(frame)) &&
           rt_close_node(frame);
}

void rt_abandon(rt_frame *frame) {
    if (!frame->slots)
        return;
    if (frame->node_is_open)
        rt_release_outputs(frame->context, &frame->call);
    for (int v = 0; v < frame->graph->value_count; v++)
        release_slot(frame, &frame->slots[v]);
    rt_release(frame->context, frame->slots);
    frame->slots = NULL;
}

// An input, a constant and a value that has been handed over already are copied.
static bool hand_over(rt_frame *frame, rt_slot *slot, rt_tensor *output) {
    *output = slot->tensor;
    if (!slot->owned) {
        if (!rt_allocate_tensor(frame->context, output, frame->call.error))
            return false;
        rt_convert(&slot->tensor, output);
    }
    slot->owned = false;
    return true;
}

bool rt_finish(rt_frame *frame, rt_tensor *outputs) {
    const rt_graph *graph = frame->graph;
    int given = 0;
    while (given < graph->output_count &&
           hand_over(frame, &frame->slots[graph->outputs[given]], &outputs[given]))
        given++;
    bool complete = given == graph->output_count;
    while (!complete && given > 0)
        rt_release_tensor(frame->context, &outputs[--given]);
    rt_abandon(frame);
    return complete;
}

rt_status rt_run(rt_context *context, const rt_graph *graph, const rt_tensor *inputs,
                 rt_tensor *outputs) {
    rt_frame frame;
    bool running = rt_begin(&frame, context, graph, inputs);
    while (running && frame.next_node < graph->node_count)
        running = rt_step(&frame);
    if (running && rt_finish(&frame, outputs))
        return RT_OK;
    rt_abandon(&frame);
    return context->error.status;
}
