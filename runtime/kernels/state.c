// STATE_READ and STATE_WRITE.
#include "runtime/kernels/state.h"

#include "runtime/kernels/kernel.h"

int64_t rt_state_bytes(const rt_graph *graph) {
    int64_t end = 0;
    for (int n = 0; n < graph->node_count; n++) {
        const rt_attributes *place = &graph->nodes[n].attributes;
        if (graph->nodes[n].op == RT_OP_STATE_READ)
            end = rt_max(end, rt_clamp(place->index, 0, INT32_MAX) +
                                  rt_clamp(place->carried, 0, INT32_MAX));
    }
    return rt_divide_up(end, 8) * 8;
}

// Sets `*place` to NULL where there is nothing to copy.
static bool find_place(const rt_job *job, const rt_tensor *state, char **place) {
    const rt_state *kept = &job->context->state;
    int64_t offset = job->attributes->index;
    *place = NULL;
    if (rt_bytes(state) != job->attributes->carried)
        return rt_fail(job->call->error, RT_ERROR_SHAPE, "the state has changed its size, to %s",
                       RT_SHAPE(state));
    if (kept->has_device && job->attributes->function == RT_STATE_ON_DEVICE)
        return true;
    if (offset < 0 || offset > kept->bytes - rt_bytes(state))
        return rt_fail(job->call->error, RT_ERROR_VALUE, "the run has no room for this state");
    *place = (char *)kept->values + offset;
    return true;
}

bool rt_state_read_shape(const rt_call *call) {
    return rt_declared_shape(call);
}

bool rt_state_read_kernel(rt_job *job) {
    const rt_tensor *state = job->call->outputs;
    char *place;
    bool found = find_place(job, state, &place);
    if (place)
        memcpy(state->data, place, (size_t)rt_bytes(state));
    return found;
}

bool rt_state_write_shape(const rt_call *call) {
    *call->outputs = (rt_tensor){.type = RT_BOOL};
    return true;
}

bool rt_state_write_kernel(rt_job *job) {
    const rt_tensor *state = job->call->inputs[0];
    char *place;
    bool found = find_place(job, state, &place);
    if (place)
        memcpy(place, state->data, (size_t)rt_bytes(state));
    rt_set_integer(job->call->outputs, 0, true);
    return found;
}
