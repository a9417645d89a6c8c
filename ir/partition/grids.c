#include "ir/partition/grids.h"

#include "ir/graph/steps.h"
#include "ir/partition/support.h"

static const value_grid NO_GRID = {0};

typedef struct {
    const rt_graph *graph;
    value_grid *grids;
    const rt_node *node;
} survey;

static value_grid one_number(double value) {
    return (value_grid){common_step(ANY_STEP, value), {value, value}};
}

static value_grid input_grid(const survey *at, int index) {
    const int value = node_input(at->node, index);
    const rt_tensor *tensor = graph_tensor(at->graph, value);
    if (!tensor)
        return one_number(0);
    value_grid *grid = &at->grids[value];
    if (tensor->data && grid->step == 0) {
        *grid = (value_grid){elements_step(tensor, 0, 1, rt_elements(tensor)), NO_VALUES};
        for (int64_t i = 0, count = rt_elements(tensor); i < count; i++)
            grid->range = interval_with(grid->range, rt_get_real(tensor, i));
    }
    return *grid;
}

static double shared_step(value_grid a, value_grid b) {
    return b.step == ANY_STEP ? a.step : b.step == 0 ? 0 : common_step(a.step, b.step);
}

static value_grid either(value_grid a, value_grid b) {
    return (value_grid){shared_step(a, b), interval_join(a.range, b.range)};
}

static value_grid sum(value_grid a, value_grid b) {
    return (value_grid){shared_step(a, b),
                        {a.range.low + b.range.low, a.range.high + b.range.high}};
}

static value_grid product(value_grid a, value_grid b) {
    interval range = NO_VALUES;
    for (int i = 0; i < 4; i++)
        range = interval_with(range, (i & 1 ? a.range.low : a.range.high) *
                                         (i & 2 ? b.range.low : b.range.high));
    return (value_grid){a.step * b.step, range};
}

static value_grid clipped(value_grid grid, double low, double high) {
    const double step = low > grid.range.low ? common_step(grid.step, low) : grid.step;
    return (value_grid){high < grid.range.high ? common_step(step, high) : step,
                        interval_within(grid.range, (interval){low, high})};
}

static value_grid of_unary(const survey *at) {
    const rt_attributes *with = &at->node->attributes;
    const value_grid x = input_grid(at, 0);
    switch (with->function) {
    case RT_UNARY_RELU:
        return clipped(x, 0, INFINITY);
    case RT_UNARY_CLIP:
        return clipped(x, with->alpha, with->beta);
    case RT_UNARY_NEG:
        return product(x, one_number(-1));
    case RT_UNARY_ABS:
        return (value_grid){x.step, {0, interval_magnitude(x.range)}};
    case RT_UNARY_AFFINE:
        return sum(product(x, one_number(with->alpha)), one_number(with->beta));
    default:
        return NO_GRID;
    }
}

static value_grid of_binary(const survey *at) {
    const value_grid a = input_grid(at, 0), b = input_grid(at, 1);
    switch (at->node->attributes.function) {
    case RT_BINARY_ADD:
        return sum(a, b);
    case RT_BINARY_SUB:
        return sum(a, product(b, one_number(-1)));
    case RT_BINARY_MUL:
        return product(a, b);
    case RT_BINARY_DIV:
        return b.range.low == b.range.high ? product(a, one_number(1 / b.range.low)) : NO_GRID;
    case RT_BINARY_MIN:
    case RT_BINARY_MAX:
        return either(a, b);
    default:
        return NO_GRID;
    }
}

// Each term is 0 at least, as it is over padding.
static value_grid of_product(const survey *at) {
    const rt_node *node = at->node;
    const rt_tensor *weights = graph_tensor(at->graph, node->inputs[1]);
    const value_grid x = either(input_grid(at, 0), one_number(0));
    value_grid result = product(x, input_grid(at, 1));
    const bool by_rows = node->op == RT_OP_CONV || node->attributes.transpose_b;
    if (!(result.step > 0) || !rt_shape_is_known(weights) || weights->rank < 2)
        return NO_GRID;
    const int64_t outputs = weights->dims[node->op == RT_OP_CONV ? 0 : weights->rank - 1 - by_rows];
    const int64_t depth = outputs ? rt_elements(weights) / outputs : 0;
    if (!weights->data || (node->op == RT_OP_MATMUL && weights->rank > 2)) {
        const int64_t terms =
            node->op == RT_OP_CONV ? depth : weights->dims[weights->rank - 2 + by_rows];
        result.range =
            (interval){result.range.low * (double)terms, result.range.high * (double)terms};
        return sum(result, input_grid(at, 2));
    }
    result.range = NO_VALUES;
    for (int64_t c = 0; c < outputs; c++) {
        interval total = {0, 0};
        for (int64_t k = 0; k < depth; k++) {
            const double weight = rt_get_real(weights, by_rows ? c * depth + k : k * outputs + c);
            total.low += weight * (weight > 0 ? x.range.low : x.range.high);
            total.high += weight * (weight > 0 ? x.range.high : x.range.low);
        }
        result.range = interval_join(result.range, total);
    }
    return sum(result, input_grid(at, 2));
}

static value_grid of_window(const survey *at) {
    const rt_node *node = at->node;
    const rt_attributes *with = &node->attributes;
    const value_grid x = either(input_grid(at, 0), one_number(0));
    const rt_tensor *input = graph_tensor(at->graph, node->inputs[0]);
    const rt_tensor *output = graph_tensor(at->graph, node->outputs[0]);
    if (!rt_shape_is_known(input) || rt_elements(output) <= 0)
        return NO_GRID;
    double taps =
        node->op == RT_OP_POOL ? 1 : (double)rt_elements(input) / (double)rt_elements(output);
    bool counts_all = !with->ceil_mode && (with->count_include_pad || !with->auto_pad);
    for (int i = 0; i < with->kernel.count; i++)
        taps *= (double)with->kernel.values[i];
    for (int i = 0; i < with->pads.count; i++)
        counts_all &= with->count_include_pad || !with->pads.values[i];
    if (with->function == RT_REDUCE_SUM)
        return (value_grid){x.step, {x.range.low * taps, x.range.high * taps}};
    return with->function == RT_REDUCE_MEAN && counts_all ? (value_grid){x.step / taps, x.range}
                                                          : NO_GRID;
}

static value_grid of_conversion(const survey *at) {
    const rt_node *node = at->node;
    const given_numbers numbers = numbers_of(at->graph, node);
    if (numbers.scale == 0)
        return NO_GRID;
    const double lowered = unsigned_lowering(at->graph, node);
    value_grid integers = {1, {numbers.low + lowered, numbers.high + lowered}};
    if (node->op == RT_OP_QUANTIZE)
        return integers;
    if (at->grids[node->inputs[0]].step > 0)
        integers.range = interval_within(at->grids[node->inputs[0]].range, integers.range);
    return product(sum(integers, one_number(-numbers.zero_point - lowered)),
                   one_number(numbers.scale));
}

static value_grid of_thresholds(const survey *at) {
    const rt_attributes *with = &at->node->attributes;
    const rt_tensor *thresholds = graph_tensor(at->graph, at->node->inputs[1]);
    if (!rt_shape_is_known(thresholds))
        return NO_GRID;
    const value_grid count = {1, {0, (double)thresholds->dims[1]}};
    return sum(product(count, one_number(with->alpha)), one_number(with->beta));
}

static value_grid of_node(const survey *at) {
    const rt_node *node = at->node;
    if (node->op == RT_OP_QUANTIZE || node->op == RT_OP_DEQUANTIZE)
        return of_conversion(at);
    if (node->op == RT_OP_THRESHOLD)
        return of_thresholds(at);
    bool follows_grid = false;
    for (int i = 0; i < data_input_count(node) && i < node->input_count; i++)
        follows_grid |= node->inputs[i] != RT_NO_VALUE && at->grids[node->inputs[i]].step > 0 &&
                        !graph_is_constant(at->graph, node->inputs[i]);
    if (!follows_grid)
        return NO_GRID;
    if (picks_input_values(node)) {
        value_grid grid = input_grid(at, 0);
        for (int i = 1; i < data_input_count(node); i++)
            grid = either(grid, input_grid(at, i));
        return node->op == RT_OP_PAD ? either(grid, input_grid(at, 2)) : grid;
    }
    // Integers wrap.
    if (!rt_type_is_float(graph_tensor(at->graph, node->inputs[0])->type))
        return NO_GRID;
    switch (node->op) {
    case RT_OP_UNARY:
        return of_unary(at);
    case RT_OP_BINARY:
        return of_binary(at);
    case RT_OP_CONV:
    case RT_OP_MATMUL:
        return of_product(at);
    case RT_OP_POOL:
    case RT_OP_REDUCE:
        return of_window(at);
    default:
        return NO_GRID;
    }
}

const value_grid *find_grids(arena *pool, const rt_graph *graph) {
    survey at = {graph, ARENA_NEW(pool, value_grid, graph->value_count), NULL};
    for (at.node = graph->nodes; at.node < graph->nodes + graph->node_count; at.node++) {
        if (!at.node->output_count || at.node->outputs[0] == RT_NO_VALUE)
            continue;
        const value_grid grid = of_node(&at);
        if (!(grid.step > 0) || !isfinite(grid.step + interval_span(grid.range)))
            continue;
        for (int i = 0; i < (at.node->op == RT_OP_SPLIT ? at.node->output_count : 1); i++)
            if (at.node->outputs[i] != RT_NO_VALUE)
                at.grids[at.node->outputs[i]] = grid;
    }
    return at.grids;
}

given_numbers numbers_on_grid(value_grid grid, int bits) {
    if (!(grid.step > 0) || !isfinite(grid.step))
        return (given_numbers){0};
    const interval room = signed_range(bits);
    const double low = rint(fmin(grid.range.low, 0) / grid.step);
    const double high = rint(fmax(grid.range.high, 0) / grid.step);
    if (!(high - low <= interval_span(room)))
        return (given_numbers){0};
    const double zero = interval_clamp((interval){room.low - low, room.high - high}, 0);
    return (given_numbers){
        grid.step, (int32_t)zero,   (int32_t)(low + zero), (int32_t)(high + zero),
        bits,      RT_WHOLE_HALF_UP};
}
