#include "ir/partition/gains.h"

#include "ir/partition/editor.h"
#include "runtime/kernels/dispatch.h"

#include <math.h>

// The input of a product, as gain * normalized + bias along its last axis.
typedef struct {
    const rt_node *norm;
    double *gain, *bias;
    int64_t length;
} affine;

static bool has_own_weights(const editor *edit, const rt_node *node, int input) {
    if (node->op != RT_OP_MATMUL || node->inputs[0] != input || node->attributes.transpose_a ||
        edit_producer(edit, node->outputs[0]) != node)
        return false;
    const rt_tensor weights = edit_tensor(edit, node->inputs[1]);
    const int addend = node_input(node, 2);
    return weights.data && weights.rank == 2 && weights.type == RT_FLOAT32 &&
           !edit->state->dequantizers[node->inputs[1]] &&
           (addend == RT_NO_VALUE || edit_tensor(edit, addend).data);
}

// Takes in one more operation, which comes before those so far.
static bool precede(const editor *edit, rt_binary function, int constant, affine *found) {
    if (constant == RT_NO_VALUE)
        return true;
    const rt_tensor tensor = edit_tensor(edit, constant);
    const int64_t count = tensor.data ? rt_elements(&tensor) : 0;
    if (count != 1 && (count != found->length || tensor.dims[tensor.rank - 1] != count))
        return false;
    for (int64_t k = 0; k < found->length; k++) {
        const double term = found->gain[k] * rt_get_real(&tensor, k % count);
        if (function == RT_BINARY_ADD)
            found->bias[k] += term;
        else
            found->gain[k] = term;
    }
    return true;
}

static bool find_affine(const editor *edit, int value, affine *found) {
    const rt_tensor shape = edit_tensor(edit, value);
    for (bool changes = false;; changes = true) {
        const rt_node *node = edit_producer(edit, value);
        const rt_tensor own = edit_tensor(edit, value);
        if (!node || !rt_same_shape(&own, &shape) ||
            (changes && sole_reader(&edit->state->uses[value]) == NO_NODE))
            return false;
        if (node->op == RT_OP_NORMALIZE) {
            found->norm = node;
            return value == node->outputs[0] && (changes || node->input_count > 1) &&
                   precede(edit, RT_BINARY_ADD, node_input(node, 2), found) &&
                   precede(edit, RT_BINARY_MUL, node_input(node, 1), found);
        }
        if (!is_binary(node, RT_BINARY_ADD) && !is_binary(node, RT_BINARY_MUL))
            return false;
        const int at = edit_tensor(edit, node->inputs[0]).data != NULL;
        if (!precede(edit, (rt_binary)node->attributes.function, node->inputs[1 - at], found))
            return false;
        value = node->inputs[at];
    }
}

static bool only_feeds_weights(const editor *edit, int value) {
    const value_uses *uses = &edit->state->uses[value];
    for (int i = 0; i < uses->reader_count; i++)
        if (!has_own_weights(edit, &edit->state->graph.nodes[uses->readers[i]], value))
            return false;
    return !uses->is_output;
}

// `context` holds, for each value, its normalized form without the gain and the bias, or 0.
static bool fold_into_product(editor *edit, void *context) {
    const rt_node *node = edit->node;
    const placing *state = edit->state;
    if (node->op != RT_OP_MATMUL || !only_feeds_weights(edit, node->inputs[0]))
        return false;
    const rt_tensor weights = edit_tensor(edit, node->inputs[1]);
    const bool transposed = node->attributes.transpose_b;
    const int64_t inputs = weights.dims[transposed], outputs = weights.dims[!transposed];
    affine found = {NULL, ARENA_NEW(state->pool, double, inputs),
                    ARENA_NEW(state->pool, double, inputs), inputs};
    for (int64_t k = 0; k < inputs; k++)
        found.gain[k] = 1;
    if (!find_affine(edit, node->inputs[0], &found))
        return false;
    const char *name = state->graph.values[node->inputs[1]].name;
    const int folded =
        builder_constant(&edit->builder, name,
                         (rt_tensor){.type = RT_FLOAT32, .rank = 2, .dims = {outputs, inputs}});
    int addend = builder_constant(&edit->builder, name,
                                  (rt_tensor){.type = RT_FLOAT32, .rank = 1, .dims = {outputs}});
    float *to = edit_tensor(edit, folded).data, *sums = edit_tensor(edit, addend).data;
    const float *from = weights.data;
    for (int64_t n = 0; n < outputs; n++) {
        double sum = 0;
        for (int64_t k = 0; k < inputs; k++) {
            const double weight = from[transposed ? n * inputs + k : k * outputs + n];
            to[n * inputs + k] = (float)(weight * found.gain[k]);
            sum += weight * found.bias[k];
        }
        sums[n] = (float)sum;
    }
    if (node_input(node, 2) != RT_NO_VALUE)
        addend = edit_binary(edit, RT_BINARY_ADD, addend, node->inputs[2]);
    int *plain = &((int *)context)[node->inputs[0]];
    if (!*plain)
        *plain = edit_again(edit,
                            &(rt_node){.op = RT_OP_NORMALIZE,
                                       .name = found.norm->name,
                                       .attributes = found.norm->attributes,
                                       .inputs = found.norm->inputs,
                                       .input_count = 1,
                                       .origins = found.norm->origins,
                                       .origin_count = found.norm->origin_count},
                            0, found.norm->inputs[0]);
    return edit_finish(edit, EDIT(edit, RT_OP_MATMUL, (rt_attributes){.transpose_b = true}, *plain,
                                  folded, addend));
}

// The value without the constant factor that it has been given, behind any number of views.
static int without_factor(editor *edit, int value, double *factor) {
    const rt_node *node = edit_producer(edit, value);
    if (!node || sole_reader(&edit->state->uses[value]) == NO_NODE)
        return value;
    if (rt_op_keeps_order(node->op) || node->op == RT_OP_TRANSPOSE) {
        const int input = without_factor(edit, node->inputs[0], factor);
        return input == node->inputs[0] ? value : edit_again(edit, node, 0, input);
    }
    const rt_tensor shape = edit_tensor(edit, value);
    for (int at = 0; at < (is_binary(node, RT_BINARY_MUL) ? 2 : is_binary(node, RT_BINARY_DIV));
         at++) {
        const rt_tensor input = edit_tensor(edit, node->inputs[at]);
        double constant = 0;
        if (!edit_scalar(edit, node->inputs[1 - at], &constant) || !isnormal(constant) ||
            !rt_same_shape(&input, &shape))
            continue;
        *factor *= is_binary(node, RT_BINARY_MUL) ? constant : 1 / constant;
        edit_replaces(edit, node);
        return node->inputs[at];
    }
    return value;
}

// Exporters scale attention's queries and keys after their transposes, where no layer can take that
// in.
static bool move_factors(editor *edit, void *context) {
    (void)context;
    const rt_node *node = edit->node;
    if (node->op != RT_OP_MATMUL || node->input_count != 2 ||
        edit_tensor(edit, node->inputs[1]).data ||
        edit_tensor(edit, node->inputs[0]).type != RT_FLOAT32)
        return false;
    double factor = 1;
    const int origins = edit->origin_count;
    int inputs[2];
    for (int i = 0; i < 2; i++)
        inputs[i] = without_factor(edit, node->inputs[i], &factor);
    if (edit->origin_count == origins)
        return false;
    rt_node product = *node;
    product.inputs = inputs;
    const int value = edit_again(edit, &product, 0, inputs[0]);
    edit->origins += origins;
    edit->origin_count -= origins;
    return edit_finish(edit, edit_binary(edit, RT_BINARY_MUL, value, edit_number(edit, factor)));
}

void fold_gains(placing *state) {
    edit_graph(state, move_factors, NULL);
    edit_graph(state, fold_into_product, ARENA_NEW(state->pool, int, state->graph.value_count));
}
