#include "ir/lower/rewrite.h"

#include "base/numbers.h"
#include "ir/lower/rewrite_rows.h"
#include "ir/partition/support.h"
#include "runtime/kernels/geometry.h"

#include <math.h>

static void rewrite_batch_norm(rewriter *re) {
    const int *inputs = re->node->inputs;
    const rt_tensor input = tensor_of(re, inputs[0]);
    rt_tensor shape = {.rank = (int)max64(1, input.rank - 1)};
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = axis ? 1 : rt_elements(graph_tensor(re->graph, inputs[1]));
    const int gain = new_constant(re, RT_FLOAT64, shape),
              bias = new_constant(re, RT_FLOAT64, shape);
    for (int64_t c = 0; c < shape.dims[0]; c++) {
        double terms[5];
        for (int i = 1; i < 5; i++)
            terms[i] = rt_get_real(graph_tensor(re->graph, inputs[i]), c);
        doubles_of(re, gain)[c] = terms[1] / sqrt(terms[4] + re->node->attributes.epsilon);
        doubles_of(re, bias)[c] = terms[2] - terms[3] * doubles_of(re, gain)[c];
    }
    binary(re, RT_BINARY_ADD, re->node->outputs[0],
           binary(re, RT_BINARY_MUL, like_output(re), inputs[0], gain), bias);
}

static void rewrite_binary(rewriter *re) {
    const rt_node *node = re->node;
    const int output = node->outputs[0], input = node->inputs[0];
    const rt_tensor constant = tensor_of(re, node->inputs[1]), shape = tensor_of(re, output);
    const bool divides = node->attributes.function == RT_BINARY_DIV && constant.data;
    const bool slopes = node->attributes.function == RT_BINARY_PRELU &&
                        varying_axis(&constant, &shape) == SEVERAL_AXES;
    if (!divides && !slopes) {
        keep(re, node);
        return;
    }
    const int factor = new_constant(re, RT_FLOAT64, constant);
    for (int64_t i = 0; i < rt_elements(&constant); i++)
        doubles_of(re, factor)[i] =
            divides ? 1 / rt_get_real(&constant, i) : rt_get_real(&constant, i) - 1;
    if (divides) {
        binary(re, RT_BINARY_MUL, output, input, factor);
        return;
    }
    const rt_attributes below_zero = {.function = RT_UNARY_CLIP, .alpha = -INFINITY};
    const int negative =
        add(re, RT_OP_UNARY, below_zero, new_value(re, tensor_of(re, input)), 1, (int[]){input});
    binary(re, RT_BINARY_ADD, output, binary(re, RT_BINARY_MUL, like_output(re), negative, factor),
           input);
}

static int swap_last_axes(rewriter *re, int value) {
    rt_tensor shape = tensor_of(re, value);
    const int rank = shape.rank;
    int64_t *axes = ARENA_NEW(re->pool, int64_t, rank);
    for (int axis = 0; axis < rank; axis++) {
        axes[axis] = axis < rank - 2 ? axis : 2 * rank - 3 - axis;
        shape.dims[axis] = tensor_of(re, value).dims[axes[axis]];
    }
    return add(re, RT_OP_TRANSPOSE, (rt_attributes){.axes = {axes, rank}}, new_value(re, shape), 1,
               &value);
}

// A vector as a matrix of one row or one column.
static int as_matrix(rewriter *re, int value, int axis) {
    const rt_tensor vector = tensor_of(re, value);
    rt_tensor matrix = {.type = vector.type, .rank = 2, .dims = {1, 1}, .data = vector.data};
    matrix.dims[axis] = vector.dims[0];
    return vector.data ? graph_add_value(re->pool, re->graph, re->graph->values[value].name, matrix)
                       : reshape(re, new_value(re, matrix), value);
}

// What is left has two operands of rank 2 or more, and only constant weights may be transposed.
static void rewrite_matmul(rewriter *re) {
    const rt_node *node = re->node;
    int a = node->inputs[0], b = node->inputs[1];
    rt_attributes attributes = {.transpose_b =
                                    node->attributes.transpose_b && tensor_of(re, b).rank > 1};
    if (tensor_of(re, a).rank == 1)
        a = as_matrix(re, a, 1);
    else if (node->attributes.transpose_a)
        a = swap_last_axes(re, a);
    if (tensor_of(re, b).rank == 1)
        b = as_matrix(re, b, 0);
    if (attributes.transpose_b && (!graph_is_constant(re->graph, b) || tensor_of(re, b).rank > 2)) {
        b = swap_last_axes(re, b);
        attributes.transpose_b = false;
    }
    const rt_tensor left = tensor_of(re, a), right = tensor_of(re, b),
                    output = tensor_of(re, node->outputs[0]);
    rt_tensor shape = output;
    shape.rank = (int)max64(left.rank, right.rank);
    shape.dims[shape.rank - 2] = left.dims[left.rank - 2];
    shape.dims[shape.rank - 1] = right.dims[right.rank - (attributes.transpose_b ? 2 : 1)];
    if (re->undivided[node - re->work->state->graph.nodes])
        attributes.index = DIVISOR_SUM;
    const int addend = node_input(node, 2);
    const int product = addend == RT_NO_VALUE ? node->outputs[0] : like_output(re);
    if (shape.rank == output.rank)
        add(re, RT_OP_MATMUL, attributes, product, 2, (int[]){a, b});
    else
        reshape(re, product,
                add(re, RT_OP_MATMUL, attributes, new_value(re, shape), 2, (int[]){a, b}));
    if (addend != RT_NO_VALUE)
        binary(re, RT_BINARY_ADD, node->outputs[0], product, addend);
}

static int64_t taps_counted(const rt_window_axis *axis, int64_t output, bool with_padding) {
    const int64_t low = with_padding ? -axis->pad_begin : 0;
    const int64_t end = axis->input + (with_padding ? axis->pad_end : 0);
    const int64_t first = output * axis->stride - axis->pad_begin;
    return max64(0, min64(axis->kernel, divide_up(max64(0, end - first), axis->dilation)) -
                        divide_up(max64(0, low - first), axis->dilation));
}

// A lowered average divides by the whole kernel. Windows that count fewer taps are scaled up after.
static void rewrite_average(rewriter *re) {
    const rt_node *node = re->node;
    const rt_call call = graph_call(re->pool, re->graph, node);
    rt_window window;
    rt_resolve_window(&call, &window);
    rt_tensor shape = {.rank = window.rank};
    for (int axis = 0; axis < window.rank; axis++)
        shape.dims[axis] = window.axes[axis].output;
    const int factors = new_constant(re, RT_FLOAT64, shape);
    bool all_whole = true;
    for (int64_t i = 0; i < rt_elements(&shape); i++) {
        double factor = 1;
        for (int axis = 0; axis < window.rank; axis++) {
            int64_t output =
                i / rt_elements_between(&shape, axis + 1, shape.rank) % shape.dims[axis];
            int64_t taps =
                taps_counted(&window.axes[axis], output, node->attributes.count_include_pad);
            factor *= taps ? (double)window.axes[axis].kernel / (double)taps : 0;
        }
        doubles_of(re, factors)[i] = factor;
        all_whole &= factor == 1;
    }
    const int mean = add(re, RT_OP_POOL, node->attributes,
                         all_whole ? node->outputs[0] : like_output(re), 1, node->inputs);
    if (!all_whole)
        binary(re, RT_BINARY_MUL, node->outputs[0], mean, factors);
}

// A window has two axes, and keeps them. Each new node's `axes` are those that it reduces.
static void rewrite_reduction(rewriter *re) {
    const rt_node *node = re->node;
    const rt_call call = graph_call(re->pool, re->graph, node);
    bool reduced[RT_MAX_RANK];
    rt_resolve_reduction(&call, reduced);
    int value = node->inputs[0], count = 0;
    rt_tensor shape = tensor_of(re, value);
    int64_t *axes = ARENA_NEW(re->pool, int64_t, shape.rank);
    for (int axis = shape.rank - 1; axis >= 0; axis--)
        if (reduced[axis] && (shape.dims[axis] > 1 || node->op == RT_OP_ARG_REDUCE))
            axes[count++] = axis;
    for (int done = 0; done < count; done += 2) {
        rt_attributes attributes = node->attributes;
        attributes.axes = (rt_integers){axes + done, (int)min64(2, count - done)};
        for (int i = 0; i < attributes.axes.count; i++)
            shape.dims[axes[done + i]] = 1;
        const bool is_output = rt_same_shape(&shape, graph_tensor(re->graph, node->outputs[0]));
        value = add(re, node->op, attributes, is_output ? node->outputs[0] : new_value(re, shape),
                    1, &value);
    }
    if (value != node->outputs[0])
        reshape(re, node->outputs[0], value);
}

static double pad_value(const rewriter *re, const rt_node *node) {
    const rt_tensor *value = graph_tensor(re->graph, node_input(node, 2));
    return value && rt_elements(value) ? rt_get_real(value, 0) : 0;
}

// Whether a PAD adds only zeros round the picture, for a window that can generate them instead.
static bool pad_joins_reader(const rewriter *re, const rt_node *node,
                             rt_pad_axis axes[RT_MAX_RANK]) {
    const placing *state = re->work->state;
    const int reader = sole_reader(&re->uses[node->outputs[0]]);
    if (node->op != RT_OP_PAD || node->attributes.function != RT_PAD_CONSTANT ||
        reader == NO_NODE || state->segments[reader] != re->segment ||
        state->segments[re->uses[node->outputs[0]].producer] != re->segment ||
        pad_value(re, node) != 0)
        return false;
    const rt_node *next = &state->graph.nodes[reader];
    if (next->op != RT_OP_CONV &&
        (next->op != RT_OP_POOL || next->attributes.function != RT_REDUCE_MEAN))
        return false;
    const rt_call call = graph_call(re->pool, re->graph, node);
    rt_resolve_pad(&call, axes);
    for (int axis = 0; axis < call.inputs[0]->rank; axis++)
        if (axes[axis].begin < 0 || axes[axis].end < 0 ||
            (axis < 2 && (axes[axis].begin || axes[axis].end)))
            return false;
    return true;
}

// Gives the window at `index` its resolved padding, with that of a PAD before it.
static void settle_padding(rewriter *re, int index) {
    rt_node *node = &re->graph->nodes[index];
    const int producer = re->uses[node->inputs[0]].producer;
    rt_pad_axis added[RT_MAX_RANK];
    if (producer == NO_NODE ||
        !pad_joins_reader(re, &re->work->state->graph.nodes[producer], added))
        return;
    const rt_call call = graph_call(re->pool, re->graph, node);
    rt_window window;
    rt_resolve_window(&call, &window);
    int64_t *pads = ARENA_NEW(re->pool, int64_t, 2 * window.rank);
    for (int axis = 0; axis < window.rank; axis++) {
        pads[axis] = window.axes[axis].pad_begin + added[2 + axis].begin;
        pads[window.rank + axis] = window.axes[axis].pad_end + added[2 + axis].end;
    }
    node->attributes.pads = (rt_integers){pads, 2 * window.rank};
    node->attributes.auto_pad = RT_AUTO_PAD_NONE;
    node->inputs[0] = re->work->state->graph.nodes[producer].inputs[0];
}

static int filling(rewriter *re, rt_tensor shape, int axis, int64_t count) {
    shape.dims[axis] = count;
    const int scalar = new_constant(re, RT_FLOAT64, (rt_tensor){0});
    *doubles_of(re, scalar) = pad_value(re, re->node);
    return add(re, RT_OP_EXPAND, (rt_attributes){0}, new_value(re, shape), 2,
               (int[]){scalar, integer_list(re, shape.dims, shape.rank)});
}

// Constant padding is concatenation, so the tensor can be made in place between its borders.
static int pad_axis(rewriter *re, int value, int axis, const rt_pad_axis *pad) {
    rt_tensor shape = tensor_of(re, value);
    const int64_t total = pad->input + pad->begin + pad->end;
    const int64_t first = max64(0, -pad->begin), before = clamp64(pad->begin, 0, total);
    const int64_t kept = clamp64(pad->input - first, 0, total - before);
    int parts[3], count = 0;
    if (before)
        parts[count++] = filling(re, shape, axis, before);
    if (kept && kept < pad->input) {
        shape.dims[axis] = kept;
        value = add(re, RT_OP_SLICE, (rt_attributes){0}, new_value(re, shape), 4,
                    (int[]){value, integer_list(re, &first, 1),
                            integer_list(re, (int64_t[]){first + kept}, 1),
                            integer_list(re, (int64_t[]){axis}, 1)});
    }
    if (kept)
        parts[count++] = value;
    if (total > before + kept)
        parts[count++] = filling(re, shape, axis, total - before - kept);
    shape.dims[axis] = total;
    return count == 1 ? parts[0]
                      : add(re, RT_OP_CONCAT, (rt_attributes){.axis = axis}, new_value(re, shape),
                            count, parts);
}

static void rewrite_constant_pad(rewriter *re) {
    rt_pad_axis axes[RT_MAX_RANK];
    if (pad_joins_reader(re, re->node, axes)) {
        place_origins(re->work->placements, re->node,
                      (node_placement){PLACEMENT_FUSED, "the next window generates its zeros",
                                       .segment = re->segment});
        return;
    }
    const rt_call call = graph_call(re->pool, re->graph, re->node);
    rt_resolve_pad(&call, axes);
    int value = re->node->inputs[0];
    for (int axis = call.inputs[0]->rank - 1; axis >= 0; axis--)
        if (axes[axis].begin || axes[axis].end)
            value = pad_axis(re, value, axis, &axes[axis]);
    reshape(re, re->node->outputs[0], value);
}

static void note_split(rewriter *re) {
    const rt_node *node = re->node;
    const int axis = axis_from_front(node->attributes.axis, tensor_of(re, node->inputs[0]).rank);
    for (int64_t i = 0, start = 0; i < node->output_count; i++) {
        re->pieces[node->outputs[i]] = (piece){node->inputs[0], axis, re->segment + 1, start};
        start += tensor_of(re, node->outputs[i]).dims[axis];
    }
}

static void note_slice(rewriter *re) {
    const rt_call call = graph_call(re->pool, re->graph, re->node);
    rt_slice_axis axes[RT_MAX_RANK];
    rt_resolve_slice(&call, axes);
    piece found = {0};
    for (int axis = 0; axis < call.inputs[0]->rank; axis++) {
        const bool shortened = axes[axis].count != call.inputs[0]->dims[axis];
        if ((axes[axis].count > 1 && axes[axis].stride != 1) || (shortened && found.cut_in))
            return;
        if (shortened)
            found = (piece){re->node->inputs[0], axis, re->segment + 1, axes[axis].start};
    }
    re->pieces[re->node->outputs[0]] = found;
}

// Drops empty parts, and takes a tensor whole where all its pieces come in order.
static void rewrite_concat(rewriter *re) {
    const rt_node *node = re->node;
    const int axis = axis_from_front(node->attributes.axis, tensor_of(re, node->outputs[0]).rank);
    int *parts = ARENA_NEW(re->pool, int, node->input_count), count = 0;
    int begun = RT_NO_VALUE, begun_at = 0;
    int64_t covered = 0;
    for (const int *input = node->inputs; input < node->inputs + node->input_count; input++) {
        if (rt_elements(graph_tensor(re->graph, *input)) == 0)
            continue;
        parts[count++] = *input;
        const piece part = re->pieces[*input];
        const bool is_piece = part.cut_in == re->segment + 1 && part.axis == axis;
        if (is_piece && part.start == 0) {
            begun = part.whole;
            begun_at = count - 1;
            covered = 0;
        }
        if (!is_piece || part.whole != begun || part.start != covered)
            begun = RT_NO_VALUE;
        covered += tensor_of(re, *input).dims[axis];
        if (begun != RT_NO_VALUE && covered == tensor_of(re, begun).dims[axis]) {
            parts[begun_at] = begun;
            count = begun_at + 1;
        }
    }
    add(re, RT_OP_CONCAT, (rt_attributes){.axis = axis}, node->outputs[0], count, parts);
}

static void rewrite_node(rewriter *re) {
    const rt_node *node = re->node;
    const int first = re->graph->node_count;
    const bool averages = node->op == RT_OP_POOL && node->attributes.function == RT_REDUCE_MEAN;
    if (adds_mask(re->work->state, node))
        return;
    if (needs_row_unit(re->graph, node))
        rewrite_rows(re);
    else if (node->op == RT_OP_BATCH_NORM)
        rewrite_batch_norm(re);
    else if (node->op == RT_OP_BINARY)
        rewrite_binary(re);
    else if (node->op == RT_OP_MATMUL)
        rewrite_matmul(re);
    else if (averages)
        rewrite_average(re);
    else if (node->op == RT_OP_REDUCE || node->op == RT_OP_ARG_REDUCE)
        rewrite_reduction(re);
    else if (node->op == RT_OP_PAD && node->attributes.function == RT_PAD_CONSTANT)
        rewrite_constant_pad(re);
    else if (node->op == RT_OP_CONCAT)
        rewrite_concat(re);
    else
        keep(re, node);
    if (node->op == RT_OP_CONV || averages)
        settle_padding(re, first);
    else if (node->op == RT_OP_SPLIT)
        note_split(re);
    else if (node->op == RT_OP_SLICE)
        note_slice(re);
}

void rewrite_for_lowering(lowering *work) {
    const placing *state = work->state;
    rewriter re = {.work = work, .pool = work->pool, .graph = &work->graph, .uses = state->uses};
    re.pieces = ARENA_NEW(re.pool, piece, state->graph.value_count);
    re.undivided = ARENA_NEW(re.pool, bool, state->graph.node_count);
    for (int value = 0; value < state->graph.value_count; value++) {
        rt_tensor tensor = state->graph.values[value].tensor;
        if (has_unknown_rows(&tensor))
            tensor.dims[0] = CHUNK_ROWS;
        graph_add_value(re.pool, re.graph, state->graph.values[value].name, tensor);
    }
    for (int i = 0; i < state->graph.node_count; i++) {
        re.node = &state->graph.nodes[state->schedule[i]];
        re.segment = state->segments[state->schedule[i]];
        if (re.segment != NO_SEGMENT)
            rewrite_node(&re);
    }
}
