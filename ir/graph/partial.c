#include "ir/graph/partial.h"

#include "ir/graph/fold.h"
#include "ir/graph/model.h"
#include "runtime/kernels/dispatch.h"

enum { MOST_ELEMENTS = 64 };

static bool is_small(const rt_tensor *tensor) {
    return rt_shape_is_known(tensor) && rt_elements(tensor) <= MOST_ELEMENTS;
}

static rt_tensor filled(arena *pool, const rt_tensor *shape, rt_type type, int64_t value) {
    rt_tensor tensor = *shape;
    tensor.type = type;
    tensor.data = arena_alloc(pool, (size_t)rt_bytes(&tensor), 1);
    for (int64_t i = 0; i < rt_elements(&tensor); i++)
        rt_set_integer(&tensor, i, value);
    return tensor;
}

static int64_t dimension_tag(int value, int axis) {
    return 1 + (int64_t)value * RT_MAX_RANK + axis;
}

static partial_value *shape_of(arena *pool, const rt_call *call) {
    const rt_tensor *x = call->inputs[0];
    partial_value *shape = ARENA_NEW(pool, partial_value, 1);
    shape->values = filled(pool, call->outputs, RT_INT64, 1);
    shape->tags = filled(pool, call->outputs, RT_INT64, TAG_KNOWN);
    for (int axis = 0; axis < x->rank; axis++) {
        if (x->dims[axis] == RT_UNKNOWN)
            rt_set_integer(&shape->tags, axis, dimension_tag(call->node->inputs[0], axis));
        else
            rt_set_integer(&shape->values, axis, x->dims[axis]);
    }
    return shape;
}

static bool is_elementwise(rt_op op) {
    return op == RT_OP_UNARY || op == RT_OP_BINARY || op == RT_OP_WHERE || op == RT_OP_CAST;
}

// How many leading operands hold the elements; the rest decide where those go.
static int data_operand_count(const rt_node *node) {
    if (is_elementwise(node->op) || node->op == RT_OP_CONCAT)
        return node->input_count;
    return rt_op_keeps_order(node->op) || rt_op_is_view(node->op) || node->op == RT_OP_GATHER;
}

static rt_tensor *run(arena *pool, const rt_node *node, const rt_tensor *const *inputs) {
    rt_error error = {0};
    rt_call call = {node, inputs, ARENA_NEW(pool, rt_tensor, node->output_count), &error};
    return fold_call(pool, &call);
}

// An element is unknown if any operand's is, which is the least of their tags made 0 or -1.
static rt_tensor *combine_tags(arena *pool, const rt_call *call, const rt_tensor *const *tags) {
    rt_node least = {.op = RT_OP_BINARY, .name = "", .input_count = 2, .output_count = 1};
    least.attributes.function = RT_BINARY_MIN;
    rt_tensor all_known = filled(pool, call->outputs, RT_INT64, TAG_KNOWN);
    rt_tensor *result = arena_copy(pool, &all_known, 1, sizeof all_known);
    for (int i = 0; result && i < call->node->input_count; i++) {
        rt_tensor plain = filled(pool, tags[i], RT_INT64, TAG_KNOWN);
        for (int64_t at = 0; at < rt_elements(&plain); at++)
            if (rt_get_integer(tags[i], at) != TAG_KNOWN)
                rt_set_integer(&plain, at, TAG_UNKNOWN);
        result = run(pool, &least, (const rt_tensor *[]){result, &plain});
    }
    return result;
}

static const rt_tensor *output_tags(arena *pool, const rt_call *call,
                                    const rt_tensor *const *tags) {
    rt_type type = call->outputs[0].type;
    if (call->node->op == RT_OP_CAST && (type == RT_INT64 || type == RT_INT32))
        return tags[0];
    if (is_elementwise(call->node->op))
        return combine_tags(pool, call, tags);
    return run(pool, call->node, tags);
}

static const partial_value *as_partial(arena *pool, const rt_tensor *tensor) {
    partial_value *partial = ARENA_NEW(pool, partial_value, 1);
    partial->values = tensor->data ? *tensor : filled(pool, tensor, tensor->type, 1);
    partial->tags = filled(pool, tensor, RT_INT64, tensor->data ? TAG_KNOWN : TAG_UNKNOWN);
    return partial;
}

static bool is_worth_evaluating(const rt_call *call, const partial_value *const *inputs) {
    const rt_node *node = call->node;
    int data_count = data_operand_count(node);
    bool knows_something = false;
    for (int i = 0; i < node->input_count; i++) {
        const rt_tensor *input = call->inputs[i];
        if (input && !(i < data_count ? is_small(input) : rt_values_are_known(input)))
            return false;
        bool joins_known_sizes =
            node->op == RT_OP_CONCAT && input && input->data && rt_type_is_integer(input->type);
        knows_something = knows_something || (i < data_count && inputs[i]) || joins_known_sizes;
    }
    return knows_something;
}

// The operator's own kernel runs twice: on the values, and on the tags.
partial_value *partial_evaluate(arena *pool, const rt_call *call,
                                const partial_value *const *inputs) {
    const rt_node *node = call->node;
    for (int i = 0; i < node->output_count; i++)
        if (!is_small(&call->outputs[i]))
            return NULL;
    if (node->op == RT_OP_SHAPE)
        return shape_of(pool, call);
    if (!is_worth_evaluating(call, inputs))
        return NULL;

    size_t count = (size_t)node->input_count;
    const rt_tensor **values = arena_copy(pool, call->inputs, count, sizeof(rt_tensor *));
    const rt_tensor **tags = arena_copy(pool, call->inputs, count, sizeof(rt_tensor *));
    for (int i = 0; i < data_operand_count(node); i++) {
        const partial_value *input = inputs[i] ? inputs[i] : as_partial(pool, call->inputs[i]);
        values[i] = &input->values;
        tags[i] = &input->tags;
    }
    const rt_tensor *new_values = run(pool, node, values);
    const rt_tensor *new_tags = output_tags(pool, call, tags);
    if (!new_values || !new_tags)
        return NULL;
    partial_value *outputs = ARENA_NEW(pool, partial_value, node->output_count);
    for (int i = 0; i < node->output_count; i++)
        outputs[i] = (partial_value){new_values[i], new_tags[i]};
    return outputs;
}

bool partial_is_complete(const partial_value *partial) {
    for (int64_t i = 0; i < rt_elements(&partial->tags); i++)
        if (rt_get_integer(&partial->tags, i) != TAG_KNOWN)
            return false;
    return true;
}

rt_tensor partial_operand(arena *pool, const partial_value *partial) {
    rt_tensor operand = filled(pool, &partial->values, RT_INT64, RT_UNKNOWN_ELEMENT);
    for (int64_t i = 0; i < rt_elements(&operand); i++)
        if (rt_get_integer(&partial->tags, i) == TAG_KNOWN)
            rt_set_integer(&operand, i, rt_get_integer(&partial->values, i));
    return operand;
}

// The elements of the call's input for each position along the axis that `tag` names, or
// RT_UNKNOWN.
static int64_t elements_per_step(const rt_call *call, int64_t tag) {
    rt_tensor slice = *call->inputs[0];
    for (int axis = 0; axis < slice.rank; axis++) {
        if (tag == dimension_tag(call->node->inputs[0], axis)) {
            slice.dims[axis] = 1;
            return rt_elements(&slice);
        }
    }
    return RT_UNKNOWN;
}

// One unknown size beside positive ones is a -1. In x.view(x.size(0), -1), the -1 is worked out.
rt_tensor *partial_fix_reshape(arena *pool, const rt_call *call, const partial_value *shape) {
    rt_tensor fixed = partial_operand(pool, shape);
    int64_t *sizes = fixed.data;
    int64_t unknown = -1;
    int64_t inferred = -1;
    int64_t product = 1;
    for (int64_t i = 0; i < rt_elements(&fixed); i++) {
        if (sizes[i] == RT_UNKNOWN_ELEMENT && unknown < 0)
            unknown = i;
        else if (sizes[i] == -1 && inferred < 0)
            inferred = i;
        else if (sizes[i] <= 0 || __builtin_mul_overflow(product, sizes[i], &product))
            return NULL;
    }
    if (unknown < 0)
        return NULL;
    if (inferred >= 0) {
        int64_t elements = elements_per_step(call, rt_get_integer(&shape->tags, unknown));
        if (elements <= 0 || elements % product)
            return NULL;
        sizes[inferred] = elements / product;
    }
    sizes[unknown] = -1;
    return arena_copy(pool, &fixed, 1, sizeof fixed);
}
