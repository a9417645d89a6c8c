// A Softmax as the reductions, tables and products that any core has. The largest value is taken
// off first, so the exponentials lie from 0 to 1 and their sum from 1 to their number.
#include "ir/restate/restater.h"

static int reduce(restater *re, int x, int function) {
    return PUT(re, RT_OP_REDUCE, WITH(.function = function, .keep_dims = true), x,
               LIST(re, re->node->attributes.axis));
}

static int unary(restater *re, int x, rt_unary function) {
    return PUT(re, RT_OP_UNARY, WITH(.function = function), x);
}

static int clip(restater *re, int x, double low, double high) {
    return PUT(re, RT_OP_UNARY, WITH(.function = RT_UNARY_CLIP, .alpha = low, .beta = high), x);
}

bool restate_softmax(restater *re) {
    // Below this, an exponential is less than half a step of 16 bits.
    static const double NEGLIGIBLE = -12;
    const rt_node *node = re->node;
    if (!re->state->options->on_streaming_core || node->op != RT_OP_SOFTMAX ||
        node->attributes.function == RT_SOFTMAX_HARD)
        return false;
    const int x = node->inputs[0];
    const int below =
        PUT(re, RT_OP_BINARY, WITH(.function = RT_BINARY_SUB), x, reduce(re, x, RT_REDUCE_MAX));
    const int powers = unary(re, clip(re, below, NEGLIGIBLE, 0), RT_UNARY_EXP);
    const int total = clip(re, reduce(re, powers, RT_REDUCE_SUM), 1, INFINITY);
    const bool is_log = node->attributes.function == RT_SOFTMAX_LOG;
    const int factor = unary(re, total, is_log ? RT_UNARY_LOG : RT_UNARY_RECIPROCAL);
    edit_finish_as(re->edit,
                   PUT(re, RT_OP_BINARY, WITH(.function = is_log ? RT_BINARY_SUB : RT_BINARY_MUL),
                       is_log ? below : powers, factor),
                   node->outputs[0]);
    return true;
}
