#include "ir/layers/evaluate/network.h"

const layer_segment *segment_of(const layer_program *program, const rt_call *call) {
    return &program->segments[call->node->attributes.index];
}

// The interpreter has one state for all its hooks.
typedef struct {
    const network *net;
    rt_hook segment;
    void *state;
} hook_states;

static bool call_segment(void *state, const rt_call *call) {
    const hook_states *hooks = state;
    // One chunk count serves all ports, so they must agree.
    if (segment_of(hooks->net->program, call)->chunk_rows)
        for (int i = 1; i < call->node->input_count; i++)
            if (call->inputs[i]->dims[0] != call->inputs[0]->dims[0])
                return rt_fail(call->error, RT_ERROR_SHAPE,
                               "its inputs are %s and %s, but must have as many rows",
                               rt_shape_text(call->inputs[0]).text,
                               rt_shape_text(call->inputs[i]).text);
    return hooks->segment(hooks->state, call);
}

static bool call_custom(void *state, const rt_call *call) {
    const network *net = ((const hook_states *)state)->net;
    return net->custom(net->custom_state, call);
}

rt_status network_run(rt_context *context, const network *net, rt_hook segment, void *state,
                      const rt_tensor *inputs, rt_tensor *outputs) {
    hook_states hooks = {.net = net, .segment = segment, .state = state};
    context->hooks = (rt_hooks){
        .segment = call_segment, .custom = net->custom ? call_custom : NULL, .state = &hooks};
    rt_status status = rt_run(context, net->graph, inputs, outputs);
    context->hooks = (rt_hooks){0};
    return status;
}

bool network_report_failure(diag *log, const rt_context *context, const char *label) {
    const rt_error *error = &context->error;
    if (error->node && error->node->op != RT_OP_SEGMENT)
        return diag_error(diag_about(log, error->node->name), "%s: node '%s': %s", label,
                          error->node->name, error->message);
    return diag_error(log, "%s: %s", label, error->message);
}

void network_release_outputs(rt_context *context, const network *net, rt_tensor *outputs) {
    for (int i = 0; i < net->graph->output_count; i++)
        rt_release_tensor(context, &outputs[i]);
}
