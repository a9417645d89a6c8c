// The table of operators, and the stages that every one of them goes through.
#include "runtime/kernels/dispatch.h"

#include "runtime/kernels/kernel.h"

typedef struct {
    int least_inputs, most_inputs, most_outputs;
    bool (*shape)(const rt_call *call);
    bool (*kernel)(rt_job *job);
} op_row;

static const op_row OPS[] = {
#define RT_OP(number, NAME, name, ...) [number] = {__VA_ARGS__},
#include "runtime/graph/ops.def"
#undef RT_OP
};

static const op_row *row_of(rt_op op) {
    return &OPS[(size_t)op < sizeof OPS / sizeof *OPS ? op : 0];
}

bool rt_op_keeps_order(rt_op op) {
    return row_of(op)->kernel == rt_copy_kernel;
}

bool rt_op_is_view(rt_op op) {
    return row_of(op)->kernel == rt_view_kernel;
}

static bool has_bodies(rt_op op) {
    return op == RT_OP_IF || op == RT_OP_LOOP;
}

static bool calls_hook(rt_op op) {
    return row_of(op)->shape == rt_declared_shape;
}

static bool may_be_absent(rt_op op, int input) {
    if (op == RT_OP_LOOP)
        return input < 2;
    if (op == RT_OP_CUSTOM)
        return true;
    return input >= row_of(op)->least_inputs && row_of(op)->most_inputs != RT_MANY;
}

static bool check_operands(const rt_call *call) {
    const rt_node *node = call->node;
    const op_row *row = row_of(node->op);
    if (!row->shape)
        return rt_reject(call, "there is no operator number %d", (int)node->op);
    if (!rt_expect_range(call, "the number of inputs", node->input_count, row->least_inputs,
                         row->most_inputs) ||
        !rt_expect_range(call, "the number of outputs", node->output_count, 1, row->most_outputs))
        return false;
    for (int i = 0; i < node->input_count; i++) {
        if (!call->inputs[i] && !may_be_absent(node->op, i))
            return rt_reject(call, "input %d is required, but is absent", i);
        if (call->inputs[i] && !rt_tensor_is_valid(call->inputs[i]))
            return rt_reject(call, "input %d has no legal type and shape", i);
    }
    return true;
}

bool rt_infer(const rt_call *call) {
    const rt_tensor *first = rt_input(call, 0);
    for (int i = 0; i < call->node->output_count; i++)
        call->outputs[i] =
            (rt_tensor){.type = first ? first->type : RT_NO_TYPE, .rank = RT_UNKNOWN};
    if (!check_operands(call) || !row_of(call->node->op)->shape(call))
        return false;
    for (int i = 0; i < call->node->output_count; i++)
        if (!rt_tensor_is_valid(&call->outputs[i]))
            return rt_reject(
                call,
                "the result would have shape %s, which is too large: the limit is %lld elements",
                RT_SHAPE(&call->outputs[i]), (long long)RT_MAX_ELEMENTS);
    return true;
}

void rt_release_outputs(rt_context *context, const rt_call *call) {
    for (int i = 0; i < call->node->output_count; i++)
        rt_release_tensor(context, &call->outputs[i]);
}

bool rt_prepare(rt_context *context, const rt_call *call) {
    if (!rt_infer(call))
        return false;
    rt_op op = call->node->op;
    bool kernel_allocates = has_bodies(op) || op == RT_OP_NONZERO || op == RT_OP_NMS;
    for (int i = 0; !kernel_allocates && i < call->node->output_count; i++) {
        if (!rt_allocate_tensor(context, &call->outputs[i], call->error)) {
            rt_release_outputs(context, call);
            return false;
        }
    }
    return true;
}

static bool has_work(const rt_call *call) {
    for (int i = 0; i < call->node->output_count; i++)
        if (!call->outputs[i].data || rt_elements(&call->outputs[i]) != 0)
            return true;
    return calls_hook(call->node->op);
}

bool rt_compute(rt_context *context, const rt_call *call) {
    rt_job job = {.context = context, .call = call, .attributes = &call->node->attributes};
    bool done = !has_work(call) || row_of(call->node->op)->kernel(&job);
    while (job.scratch) {
        void **link = job.scratch;
        job.scratch = *link;
        rt_release(context, link);
    }
    if (!done)
        rt_release_outputs(context, call);
    return done;
}

bool rt_execute(rt_context *context, const rt_call *call) {
    return rt_prepare(context, call) && rt_compute(context, call);
}
