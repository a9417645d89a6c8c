// Operators that run something else: IF, LOOP, SEGMENT and CUSTOM; and REQUIRE.
#include "runtime/kernels/interpreter.h"
#include "runtime/kernels/kernel.h"

static bool check_body(const rt_call *call, int which, int inputs, int outputs) {
    const rt_graph *body = call->node->bodies[which];
    if (!body)
        return rt_reject(call, "a body is missing");
    if (body->input_count != inputs || body->output_count != outputs)
        return rt_reject(call, "the body must have %d inputs and %d outputs, not %d and %d", inputs,
                         outputs, body->input_count, body->output_count);
    return true;
}

static rt_tensor body_output(const rt_graph *body, int index) {
    rt_tensor tensor = body->values[body->outputs[index]].tensor;
    tensor.data = NULL;
    return tensor;
}

// Keeps only what is true of both.
static bool widen(const rt_call *call, int output, const rt_tensor *other) {
    rt_tensor *y = &call->outputs[output];
    if (y->type != other->type)
        return rt_reject(call, "output %d must have one type, but can be %s or %s", output,
                         rt_type_name(y->type), rt_type_name(other->type));
    if (y->rank != other->rank)
        y->rank = RT_UNKNOWN;
    for (int axis = 0; axis < y->rank; axis++)
        if (y->dims[axis] != other->dims[axis])
            y->dims[axis] = RT_UNKNOWN;
    return true;
}

bool rt_if_shape(const rt_call *call) {
    const rt_node *node = call->node;
    if (!rt_expect_single(call, 0, "the condition") ||
        !check_body(call, 0, node->input_count - 1, node->output_count) ||
        !check_body(call, 1, node->input_count - 1, node->output_count))
        return false;
    for (int i = 0; i < node->output_count; i++) {
        rt_tensor other = body_output(node->bodies[1], i);
        call->outputs[i] = body_output(node->bodies[0], i);
        if (!widen(call, i, &other))
            return false;
    }
    return true;
}

static bool run_body(const rt_job *job, int which, const rt_tensor *inputs, rt_tensor *outputs) {
    if (rt_run(job->context, job->call->node->bodies[which], inputs, outputs) == RT_OK)
        return true;
    if (job->call->error != &job->context->error)
        *job->call->error = job->context->error;
    return false;
}

bool rt_if_kernel(rt_job *job) {
    const rt_call *call = job->call;
    rt_tensor *captures = rt_scratch(job, call->node->input_count, sizeof *captures);
    if (!captures)
        return false;
    for (int i = 1; i < call->node->input_count; i++)
        captures[i - 1] = *call->inputs[i];
    return run_body(job, rt_get_real(call->inputs[0], 0) != 0 ? 0 : 1, captures, call->outputs);
}

bool rt_require_shape(const rt_call *call) {
    return rt_expect_single(call, 0, "the condition") && rt_identity_shape(call);
}

bool rt_require_kernel(rt_job *job) {
    const rt_attributes *attributes = job->attributes;
    if ((rt_get_real(job->call->inputs[0], 0) != 0) != attributes->reverse)
        return rt_copy_kernel(job);
    return rt_fail(job->call->error, RT_ERROR_VALUE, "%s",
                   attributes->symbol ? attributes->symbol : "its condition does not hold");
}

// What `count` values of this shape make when stacked.
static bool stacked_shape(const rt_call *call, const rt_tensor *item, int64_t count,
                          rt_tensor *stack) {
    *stack = (rt_tensor){.type = item->type, .rank = RT_UNKNOWN};
    if (item->rank == RT_UNKNOWN)
        return true;
    if (!rt_set_rank(call, stack, item->rank + 1))
        return false;
    stack->dims[0] = count;
    memcpy(stack->dims + 1, item->dims, (size_t)item->rank * sizeof *item->dims);
    return true;
}

bool rt_loop_shape(const rt_call *call) {
    const rt_node *node = call->node;
    int64_t carried = node->attributes.carried;
    if (!rt_expect_integer(call, 0, "the trip count") ||
        !rt_expect_single(call, 0, "the trip count") ||
        !rt_expect_single(call, 1, "the condition") ||
        !rt_expect_range(call, "the number of carried values", carried, 0,
                         rt_min(node->input_count - 2, node->output_count)) ||
        !check_body(call, 0, node->input_count, node->output_count + 1))
        return false;
    for (int i = 0; i < node->output_count; i++) {
        rt_tensor result = body_output(node->bodies[0], i + 1);
        call->outputs[i] = result;
        if (i < carried ? !widen(call, i, call->inputs[i + 2])
                        : !stacked_shape(call, &result, RT_UNKNOWN, &call->outputs[i]))
            return false;
    }
    return true;
}

// Appends to an output whose memory doubles whenever its length reaches a power of two.
static bool push(const rt_job *job, rt_tensor *stack, const rt_tensor *item, int64_t count) {
    const rt_call *call = job->call;
    rt_tensor grown;
    if (!stacked_shape(call, item, count, &grown))
        return false;
    if (count > 0 && (!rt_same_shape(&grown, stack) || grown.type != stack->type))
        return rt_reject(call, "iteration %lld gives shape %s, which cannot be stacked on %s",
                         (long long)count, RT_SHAPE(item), RT_SHAPE(stack));
    if ((count & (count - 1)) == 0) {
        grown.dims[0] = rt_max(2 * count, 1);
        if (!rt_allocate_tensor(job->context, &grown, call->error))
            return false;
        if (count > 0)
            rt_convert(stack, &grown);
        rt_release_tensor(job->context, stack);
        *stack = grown;
    }
    stack->dims[0] = count + 1;
    rt_copy_elements(stack, count * rt_elements(item), item, 0, 1, rt_elements(item));
    return true;
}

// The node's outputs hold the carried values and the stacks from one iteration to the next.
static bool keep_results(const rt_job *job, rt_tensor *results, int64_t iteration,
                         uint8_t *proceed) {
    const rt_call *call = job->call;
    bool kept = rt_elements(results) == 1 ||
                rt_reject(call, "the body's condition must be a single value, not shape %s",
                          RT_SHAPE(results));
    *proceed = kept && rt_get_real(results, 0) != 0;
    rt_release_tensor(job->context, results);
    for (int i = 0; i < call->node->output_count; i++) {
        if (i < job->attributes->carried) {
            rt_release_tensor(job->context, &call->outputs[i]);
            call->outputs[i] = results[i + 1];
        } else {
            kept = kept && push(job, &call->outputs[i], &results[i + 1], iteration);
            rt_release_tensor(job->context, &results[i + 1]);
        }
    }
    return kept;
}

// The outputs of a loop that never ran: the initial values, and empty stacks.
static bool keep_initial_values(const rt_job *job) {
    const rt_call *call = job->call;
    for (int i = 0; i < call->node->output_count; i++) {
        rt_tensor *y = &call->outputs[i];
        bool carried = i < job->attributes->carried;
        if (carried)
            rt_copy_shape(y, call->inputs[i + 2]);
        else if (y->rank == RT_UNKNOWN)
            rt_set_rank(call, y, 1);
        for (int axis = 0; axis < y->rank; axis++)
            y->dims[axis] = rt_max(y->dims[axis], 0);
        if (!rt_allocate_tensor(job->context, y, call->error))
            return false;
        if (carried)
            rt_convert(call->inputs[i + 2], y);
    }
    return true;
}

// Some exporters declare the iteration and the condition as lists of one.
static rt_tensor single_value(const rt_graph *body, int input, rt_type type, void *data) {
    rt_tensor tensor = {.type = type, .data = data};
    while (tensor.rank < body->values[body->inputs[input]].tensor.rank)
        tensor.dims[tensor.rank++] = 1;
    return tensor;
}

bool rt_loop_kernel(rt_job *job) {
    const rt_call *call = job->call;
    const rt_graph *body = call->node->bodies[0];
    int64_t trips = call->inputs[0] ? rt_get_integer(call->inputs[0], 0) : INT64_MAX;
    uint8_t proceed = !call->inputs[1] || rt_get_real(call->inputs[1], 0) != 0;
    if (trips <= 0 || !proceed)
        return keep_initial_values(job);

    rt_tensor *arguments =
        rt_scratch(job, body->input_count + body->output_count, sizeof *arguments);
    if (!arguments)
        return false;
    rt_tensor *results = arguments + body->input_count;
    int64_t iteration = 0;
    arguments[0] = single_value(body, 0, RT_INT64, &iteration);
    arguments[1] = single_value(body, 1, RT_BOOL, &proceed);
    for (int i = 2; i < body->input_count; i++)
        arguments[i] = *call->inputs[i];
    for (; iteration < trips && proceed; iteration++) {
        if (!run_body(job, 0, arguments, results) ||
            !keep_results(job, results, iteration, &proceed))
            return false;
        memcpy(arguments + 2, call->outputs, (size_t)job->attributes->carried * sizeof *arguments);
    }
    return true;
}

bool rt_declared_shape(const rt_call *call) {
    const rt_tensor *first = rt_input(call, 0);
    if (!call->node->declared)
        return rt_reject(call, "the outputs' shapes are not declared");
    for (int i = 0; i < call->node->output_count; i++) {
        rt_tensor *y = &call->outputs[i];
        *y = call->node->declared[i];
        y->data = NULL;
        if (y->rank > 0 && y->dims[0] == RT_UNKNOWN && first && first->rank > 0)
            y->dims[0] = first->dims[0];
    }
    return true;
}

bool rt_segment_kernel(rt_job *job) {
    const rt_hooks *hooks = &job->context->hooks;
    return rt_call_hook(hooks->segment, hooks->state, job->call, "accelerator segment");
}

bool rt_custom_kernel(rt_job *job) {
    const rt_hooks *hooks = &job->context->hooks;
    return rt_call_hook(hooks->custom, hooks->state, job->call, "custom operator");
}
