// Work on a model's own integers. The core holds real numbers with a scale, so such a node goes
// between a DEQUANTIZE and a QUANTIZE, which are both free there.
#include "ir/partition/given.h"
#include "ir/partition/host_nodes.h"
#include "ir/partition/support.h"
#include "ir/restate/restater.h"
#include "runtime/kernels/dispatch.h"

static bool is_clamp(const rt_node *node) {
    const int64_t function = node->attributes.function;
    return node->op == RT_OP_UNARY && (function == RT_UNARY_CLIP || function == RT_UNARY_RELU);
}

static interval bounds_of(const rt_node *clamp) {
    const rt_attributes *with = &clamp->attributes;
    return with->function == RT_UNARY_RELU ? (interval){0, INFINITY}
                                           : (interval){with->alpha, with->beta};
}

// A Clip straight after QuantizeLinear is how exporters write fewer bits than eight.
static bool take_in_clamp(restater *re) {
    const int reader = sole_reader(&re->state->uses[re->node->outputs[0]]);
    const rt_node *clamp = reader == NO_NODE ? NULL : &re->state->graph.nodes[reader];
    if (!clamp || !is_clamp(clamp) || chosen_host_reason(re->state, clamp))
        return false;
    const given_numbers numbers = numbers_of(&re->state->graph, re->node);
    const double lowered = unsigned_lowering(&re->state->graph, re->node);
    const interval range = interval_within(
        (interval){numbers.low + lowered, numbers.high + lowered}, bounds_of(clamp));
    if (!(range.low < range.high))
        return false;
    rt_node narrow = *re->node;
    narrow.attributes.lowest = (int64_t)range.low;
    narrow.attributes.highest = (int64_t)range.high;
    narrow.outputs = clamp->outputs;
    graph_add_node(re->edit->builder.pool, re->edit->builder.graph, &narrow);
    re->quantizers[clamp->outputs[0]] = re->node;
    return re->done[reader] = true;
}

static int convert(restater *re, rt_op op, int x, const rt_node *quantizer) {
    const rt_type type =
        op == RT_OP_QUANTIZE ? edit_tensor(re->edit, quantizer->outputs[0]).type : RT_FLOAT32;
    return PUT(re, op, WITH(.type = type), x, quantizer->inputs[1], node_input(quantizer, 2));
}

static double real_zero_point(const restater *re, const rt_node *node) {
    return numbers_of(&re->state->graph, node).zero_point +
           unsigned_lowering(&re->state->graph, node);
}

// Integers that are read with another scale than they were written with.
static bool restate_new_scale(restater *re, const rt_node *quantizer) {
    const rt_node *node = re->node;
    const given_numbers from = numbers_of(&re->state->graph, quantizer),
                        to = numbers_of(&re->state->graph, node);
    if (to.scale == 0 || same_numbers(from, to) || re->raw[quantizer->inputs[0]] ||
        edit_tensor(re->edit, node->outputs[0]).type != RT_FLOAT32)
        return false;
    const int real = convert(re, RT_OP_DEQUANTIZE, node->inputs[0], quantizer);
    edit_finish_as(
        re->edit,
        put_affine(re, real, to.scale / from.scale, (from.zero_point - to.zero_point) * to.scale),
        node->outputs[0]);
    return true;
}

static bool shares_quantizer(const restater *re, const rt_node *quantizer) {
    for (int i = 0; i < data_input_count(re->node); i++) {
        const rt_node *other = re->quantizers[re->node->inputs[i]];
        if (!other || !same_numbers(numbers_of(&re->state->graph, other),
                                    numbers_of(&re->state->graph, quantizer)))
            return false;
    }
    return true;
}

static void work_on_reals(restater *re, const rt_node *quantizer) {
    const rt_node *node = re->node;
    const double scale = numbers_of(&re->state->graph, quantizer).scale,
                 zero = real_zero_point(re, quantizer);
    rt_node real = *node;
    real.inputs = ARENA_NEW(re->edit->builder.pool, int, node->input_count + 1);
    for (int i = 0; i < node->input_count; i++)
        real.inputs[i] = i < data_input_count(node)
                             ? convert(re, RT_OP_DEQUANTIZE, node->inputs[i], quantizer)
                             : node->inputs[i];
    if (node->op == RT_OP_PAD) {
        const rt_tensor *filling = graph_tensor(&re->state->graph, node_input(node, 2));
        real.inputs[2] = builder_scalar(&re->edit->builder, RT_FLOAT32,
                                        ((filling ? rt_get_real(filling, 0) : 0) - zero) * scale);
        real.input_count = (int)max64(real.input_count, 3);
    }
    if (is_clamp(node))
        real.attributes =
            WITH(.function = RT_UNARY_CLIP, .alpha = (bounds_of(node).low - zero) * scale,
                 .beta = (bounds_of(node).high - zero) * scale);
    const int first = 1 - node->output_count +
                      edit_add(re->edit, real.op, real.attributes, node->output_count,
                               real.input_count, real.inputs);
    for (int i = 0; i < node->output_count; i++)
        if (node->outputs[i] != RT_NO_VALUE)
            edit_finish_as(re->edit,
                           node->op == RT_OP_ARG_REDUCE
                               ? first + i
                               : convert(re, RT_OP_QUANTIZE, first + i, quantizer),
                           node->outputs[i]);
}

static bool has_constant_settings(const restater *re) {
    for (int i = data_input_count(re->node); i < re->node->input_count; i++)
        if (re->node->inputs[i] != RT_NO_VALUE &&
            !graph_is_constant(&re->state->graph, re->node->inputs[i]))
            return false;
    return true;
}

bool restate_integer_node(restater *re) {
    const rt_node *node = re->node;
    if (node->op == RT_OP_QUANTIZE && numbers_of(&re->state->graph, node).scale > 0) {
        re->quantizers[node->outputs[0]] = node;
        return take_in_clamp(re);
    }
    const rt_node *quantizer =
        node_input(node, 0) == RT_NO_VALUE ? NULL : re->quantizers[node->inputs[0]];
    if (!quantizer)
        return false;
    if (node->op == RT_OP_DEQUANTIZE)
        return restate_new_scale(re, quantizer);
    if (!(picks_input_values(node) || is_clamp(node) || node->op == RT_OP_ARG_REDUCE) ||
        (node->output_count > 1 && node->op != RT_OP_SPLIT) || !has_constant_settings(re) ||
        !shares_quantizer(re, quantizer))
        return false;
    for (int i = 0; i < node->output_count && node->op != RT_OP_ARG_REDUCE; i++)
        if (node->outputs[i] != RT_NO_VALUE)
            re->quantizers[node->outputs[i]] = quantizer;
    if (node->op != RT_OP_SPLIT && selects_values(node))
        return false;
    work_on_reals(re, quantizer);
    return true;
}
