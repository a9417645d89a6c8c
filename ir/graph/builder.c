#include "ir/graph/builder.h"

#include "base/numbers.h"
#include "ir/graph/fold.h"
#include "ir/graph/partial.h"
#include "runtime/kernels/interpreter.h"

#include <string.h>

// Folding may turn a few bytes into a large tensor, which is better made at run time.
enum {
    ALWAYS_FOLDED_BYTES = 4 << 10,
    MOST_GROWTH_BYTES = 8 << 20,
    MOST_TOTAL_GROWTH_BYTES = 64 << 20,
    MOST_TOTAL_BYTES = 1 << 30,
};

struct value_facts {
    const partial_value *partial;
    const rt_node *dequantizer; // the node that makes this value from a quantized constant
};

static value_facts *facts_of(graph_builder *builder, int value) {
    while (builder->fact_count <= value)
        (void)ARENA_PUSH(builder->pool, builder->facts, builder->fact_count);
    return &builder->facts[value];
}

int builder_constant(graph_builder *builder, const char *name, rt_tensor shape) {
    shape.data = arena_alloc(builder->pool, (size_t)rt_bytes(&shape), 1);
    return graph_add_value(builder->pool, builder->graph, name, shape);
}

int builder_scalar(graph_builder *builder, rt_type type, double value) {
    int constant = builder_constant(builder, "scalar", (rt_tensor){.type = type});
    rt_set_real(graph_tensor(builder->graph, constant), 0, value);
    return constant;
}

int builder_integers(graph_builder *builder, const int64_t *values, int count) {
    rt_tensor list = {RT_INT64, 1, {count}, NULL};
    list.data = arena_copy(builder->pool, values, (size_t)count, sizeof *values);
    return graph_add_value(builder->pool, builder->graph, "list", list);
}

static bool has_constant_inputs(const rt_call *call) {
    for (int i = 0; i < call->node->input_count; i++)
        if (call->inputs[i] && !rt_values_are_known(call->inputs[i]))
            return false;
    return true;
}

// A cast widens eightfold at most, and counts as no growth, since it keeps a weight a weight.
static fold_costs costs_of(const rt_call *call) {
    const rt_node *node = call->node;
    int64_t bytes = 0;
    for (int i = 0; i < node->output_count; i++)
        bytes += max64(rt_bytes(&call->outputs[i]), 0);
    if (bytes <= ALWAYS_FOLDED_BYTES || rt_op_keeps_order(node->op))
        return (fold_costs){0};
    int64_t growth = node->op == RT_OP_CAST ? 0 : bytes;
    for (int i = 0; i < node->input_count && growth > 0; i++)
        if (call->inputs[i])
            growth -= rt_bytes(call->inputs[i]);
    return (fold_costs){bytes, max64(growth, 0)};
}

static bool is_opaque(rt_op op) {
    return op == RT_OP_IF || op == RT_OP_LOOP || op == RT_OP_SEGMENT || op == RT_OP_CUSTOM ||
           op == RT_OP_STATE_READ || op == RT_OP_STATE_WRITE;
}

static bool should_fold(const graph_builder *builder, const rt_call *call) {
    if (is_opaque(call->node->op) || call->node->op == RT_OP_DEQUANTIZE ||
        !has_constant_inputs(call))
        return false;
    fold_costs costs = costs_of(call);
    return costs.growth_bytes <= MOST_GROWTH_BYTES &&
           costs.growth_bytes <= MOST_TOTAL_GROWTH_BYTES - builder->costs.growth_bytes &&
           costs.bytes <= MOST_TOTAL_BYTES - builder->costs.bytes;
}

static bool changes_nothing(const rt_call *call) {
    const rt_node *node = call->node;
    if (node->op == RT_OP_IDENTITY || (node->op == RT_OP_CONCAT && node->input_count == 1))
        return true;
    if (node->op == RT_OP_CAST)
        return call->inputs[0]->type == call->outputs[0].type;
    bool only_reshapes_or_repeats = rt_op_keeps_order(node->op) || node->op == RT_OP_EXPAND ||
                                    node->op == RT_OP_TILE || node->op == RT_OP_SPLIT;
    return only_reshapes_or_repeats && node->output_count == 1 &&
           rt_shape_is_known(call->outputs) && rt_same_shape(call->inputs[0], call->outputs);
}

// Where the axis of a weight's scales goes under `call`; false if it does not survive.
static bool move_scale_axis(const rt_call *call, const rt_tensor *scale, int64_t *axis) {
    if (rt_elements(scale) == 1)
        return rt_op_keeps_order(call->node->op) || call->node->op == RT_OP_TRANSPOSE;
    if (call->node->op != RT_OP_TRANSPOSE)
        return false;
    int rank = call->inputs[0]->rank;
    rt_integers order = call->node->attributes.axes;
    for (int to = 0; to < rank; to++) {
        int64_t from = order.count ? order.values[to] : rank - 1 - to;
        if ((from + rank) % rank == (*axis + rank) % rank) {
            *axis = to;
            return true;
        }
    }
    return false;
}

// Rearranges a quantized weight's integers instead of its real values, so that DEQUANTIZE stays
// next to the node that uses the weight.
static bool move_before_dequantize(graph_builder *builder, const rt_call *call, arena *scratch) {
    const rt_node *node = call->node;
    if (node_input(node, 0) == RT_NO_VALUE || !rt_shape_is_known(call->outputs))
        return false;
    const rt_node *original = facts_of(builder, node->inputs[0])->dequantizer;
    if (!original || original->attributes.block_size)
        return false;
    rt_node dequantize = *original;
    const rt_tensor *scale = graph_tensor(builder->graph, original->inputs[1]);
    if (!move_scale_axis(call, scale, &dequantize.attributes.axis))
        return false;

    rt_node rearrange = *node;
    rearrange.inputs = arena_copy(scratch, node->inputs, (size_t)node->input_count, sizeof(int));
    rearrange.inputs[0] = original->inputs[0];
    dequantize.inputs =
        arena_copy(scratch, original->inputs, (size_t)original->input_count, sizeof(int));
    rearrange.outputs = &dequantize.inputs[0];
    dequantize.outputs = node->outputs;
    return builder_add(builder, &rearrange, call->error) &&
           builder_add(builder, &dequantize, call->error);
}

static int shape_operand(rt_op op) {
    return op == RT_OP_RESHAPE || op == RT_OP_EXPAND ? 1 : op == RT_OP_RESIZE ? 3 : -1;
}

// Infers with what is known of a shape operand, which may replace it in `node`.
static bool infer(graph_builder *builder, rt_node *node, rt_call *call, arena *scratch) {
    if (!rt_infer(call))
        return false;
    int index = shape_operand(node->op);
    if (index < 0 || node_input(node, index) == RT_NO_VALUE)
        return true;
    const partial_value *shape = facts_of(builder, node->inputs[index])->partial;
    if (!shape)
        return true;
    const rt_tensor **inputs =
        arena_copy(scratch, call->inputs, (size_t)node->input_count, sizeof(rt_tensor *));
    rt_call informed = {node, inputs, call->outputs, call->error};
    rt_tensor *fixed =
        node->op == RT_OP_RESHAPE ? partial_fix_reshape(builder->pool, call, shape) : NULL;
    if (fixed) {
        node->inputs[index] = graph_add_value(builder->pool, builder->graph, "shape", *fixed);
        inputs[index] = fixed;
        *call = informed;
        return rt_infer(call);
    }
    rt_tensor operand = partial_operand(scratch, shape);
    inputs[index] = &operand;
    return rt_infer(&informed);
}

static const partial_value *evaluate_partly(graph_builder *builder, const rt_call *call,
                                            arena *scratch) {
    const rt_node *node = call->node;
    const partial_value **inputs = ARENA_NEW(scratch, const partial_value *, node->input_count);
    for (int i = 0; i < node->input_count; i++)
        if (node->inputs[i] != RT_NO_VALUE)
            inputs[i] = facts_of(builder, node->inputs[i])->partial;
    return partial_evaluate(builder->pool, call, inputs);
}

static void add_outputs(graph_builder *builder, const rt_node *node, const rt_tensor *tensors) {
    for (int i = 0; i < node->output_count; i++)
        node->outputs[i] = graph_add_value(builder->pool, builder->graph, node->name, tensors[i]);
}

static void add_running_node(graph_builder *builder, const rt_call *call, arena *scratch) {
    const rt_node *node = call->node;
    const partial_value *partials = evaluate_partly(builder, call, scratch);
    add_outputs(builder, node, call->outputs);
    rt_node *added = graph_add_node(builder->pool, builder->graph, node);
    if (node->op == RT_OP_DEQUANTIZE && has_constant_inputs(call))
        facts_of(builder, node->outputs[0])->dequantizer =
            arena_copy(builder->pool, added, 1, sizeof *added);

    int known = 0;
    for (int i = 0; i < node->output_count; i++) {
        const char *name = node->name;
        if (partials && partial_is_complete(&partials[i]))
            node->outputs[i] =
                graph_add_value(builder->pool, builder->graph, name, partials[i].values);
        else if (rt_elements(&call->outputs[i]) == 0 && !is_opaque(node->op))
            node->outputs[i] = builder_constant(builder, name, call->outputs[i]);
        else if (partials)
            facts_of(builder, node->outputs[i])->partial = &partials[i];
        known += graph_is_constant(builder->graph, node->outputs[i]);
    }
    if (known == node->output_count)
        builder->graph->node_count--;
}

static bool add(graph_builder *builder, rt_node *node, rt_error *error, arena *scratch) {
    for (int i = 0; i < node->output_count; i++)
        node->outputs[i] = RT_NO_VALUE;
    rt_call call = graph_call(scratch, builder->graph, node);
    call.error = error;
    // Kernels skip the outputs that are not wanted.
    memset(node->outputs, 0, (size_t)node->output_count * sizeof(int));
    if (!infer(builder, node, &call, scratch))
        return false;
    if (changes_nothing(&call)) {
        node->outputs[0] = node->inputs[0];
    } else if (should_fold(builder, &call)) {
        const rt_tensor *results = fold_call(builder->pool, &call);
        if (!results)
            return false;
        fold_costs costs = costs_of(&call);
        builder->costs.bytes += costs.bytes;
        builder->costs.growth_bytes += costs.growth_bytes;
        add_outputs(builder, node, results);
    } else if (!move_before_dequantize(builder, &call, scratch)) {
        add_running_node(builder, &call, scratch);
    }
    return true;
}

bool builder_add(graph_builder *builder, const rt_node *node, rt_error *error) {
    arena scratch = {0};
    rt_node copy = *node;
    copy.inputs = arena_copy(&scratch, node->inputs, (size_t)node->input_count, sizeof(int));
    bool ok = add(builder, &copy, error, &scratch);
    arena_release(&scratch);
    return ok;
}
