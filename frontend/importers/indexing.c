// Operators that come down to computing indices, and gathering or scattering by them.
#include "frontend/attributes.h"
#include "frontend/importers/importers.h"
#include "frontend/phrases.h"

#include <inttypes.h>

enum { LARGEST_UNIQUE_SLICE = 256 };

static int true_places(node_import *node, int list) {
    return emit_element(node, EMIT(node, RT_OP_NONZERO, NULL, list), 0, 0);
}

static int picked(node_import *node, int list, int places) {
    return EMIT(node, RT_OP_GATHER, NULL, list, places);
}

static int expanded_like(node_import *node, int x, int model) {
    return EMIT(node, RT_OP_EXPAND, NULL, x, EMIT(node, RT_OP_SHAPE, NULL, model));
}

// A list, shaped to broadcast along one axis of `model`.
static int along(node_import *node, int list, int model, int axis) {
    return emit_trailing_ones(node, list, known_rank(node, model) - 1 - axis);
}

static int places_along(node_import *node, int x, int axis) {
    return along(node, emit_positions(node, emit_length(node, x, axis)), x, axis);
}

void import_compress(node_import *node) {
    expect_rank(node, node->inputs[1], "its condition", 1, 1);
    const int x = find_attribute(&node->given, "axis") ? node->inputs[0]
                                                       : RESHAPED(node, node->inputs[0], -1);
    node->outputs[0] =
        EMIT(node, RT_OP_GATHER, &node->attributes, x, true_places(node, node->inputs[1]));
}

void import_eye_like(node_import *node) {
    const int x = node->inputs[0];
    expect_rank(node, x, "its input", 2, 2);
    const int diagonal =
        emit_sum(node, places_along(node, x, 0), emit_index(node, integer_attribute(node, "k", 0)));
    node->outputs[0] =
        emit_cast(node, emit_binary(node, RT_BINARY_EQUAL, diagonal, places_along(node, x, 1)),
                  (rt_type)integer_attribute(node, "dtype", tensor_of(node, x).type));
}

void import_reverse_sequence(node_import *node) {
    const int x = node->inputs[0];
    const int time = (int)integer_attribute(node, "time_axis", 0);
    expect_rank(node, x, "its input", 2, RT_MAX_RANK);
    if (integer_attribute(node, "batch_axis", 1) == time)
        refuse(node, "its batch_axis and its time_axis must differ");
    EXPECT_SHAPE(node, node->inputs[1], "its sequence_lens", length_of(node, x, 1 - time));
    const int steps = places_along(node, x, time);
    const int last =
        along(node, emit_with_number(node, RT_BINARY_SUB, node->inputs[1], 1), x, 1 - time);
    const int sources = emit_where(node, emit_binary(node, RT_BINARY_LESS_EQUAL, steps, last),
                                   emit_binary(node, RT_BINARY_SUB, last, steps), steps);
    node->outputs[0] = EMIT(node, RT_OP_GATHER_ELEMENTS, ATTRIBUTES(.axis = time), x,
                            expanded_like(node, sources, x));
}

void import_tensor_scatter(node_import *node) {
    const int cache = node->inputs[0], update = node->inputs[1], starts = node->inputs[2];
    const int axis = resolved_axis(node, cache, node->attributes.axis);
    if (axis == 0) {
        refuse_shapes(node, "its axis cannot be that of the batch");
        return;
    }
    rt_tensor shape = tensor_of(node, cache);
    shape.dims[axis] = RT_UNKNOWN;
    expect_shape(node, update, "its update", shape.dims, shape.rank);
    EXPECT_SHAPE(node, starts, "its write_indices", shape.dims[0]);
    int places = places_along(node, update, axis);
    if (starts != RT_NO_VALUE)
        places = emit_sum(node, places, along(node, starts, update, 0));
    if (node->attributes.function == RT_PAD_WRAP)
        places = emit_binary(node, RT_BINARY_MOD, places, emit_length(node, cache, axis));
    node->outputs[0] = EMIT(node, RT_OP_SCATTER_ELEMENTS, ATTRIBUTES(.axis = axis), cache,
                            expanded_like(node, places, update), update);
}

// The places of a list's elements from the least up. Equal ones keep their order.
static int sorting_order(node_import *node, int list) {
    int results[2] = {0};
    const int count = EMIT(node, RT_OP_SHAPE, NULL, list);
    emit_node(node, (rt_node){.op = RT_OP_TOP_K,
                              .inputs = (int[]){list, count},
                              .input_count = 2,
                              .outputs = results,
                              .output_count = COUNT_OF(results),
                              .attributes.reverse = true});
    return results[1];
}

// The order of a matrix's rows, as words are ordered: one stable sort for each column, from the
// last.
static int row_order(node_import *node, int rows) {
    const int64_t width = known_length(node, rows, 1, "the size of its slices");
    if (width > LARGEST_UNIQUE_SLICE)
        refuse_shapes(node, "its slices have %" PRId64 " elements. %s", width, node->row->limits);
    int order = emit_positions(node, emit_length(node, rows, 0));
    for (int64_t column = width - 1; column >= 0 && !node->failure; column--)
        order =
            picked(node, order,
                   sorting_order(node, picked(node, emit_element(node, rows, 1, column), order)));
    return order;
}

// One row for each slice along `axis`.
static int slices_as_rows(node_import *node, int x, int axis) {
    int64_t order[RT_MAX_RANK] = {axis};
    const int rank = known_rank(node, x);
    for (int i = 1; i < rank; i++)
        order[i] = i - (i <= axis);
    return EMIT(node, RT_OP_FLATTEN, ATTRIBUTES(.axis = 1), emit_permuted(node, x, order, rank));
}

// Sorted, each run of equal slices is one result.
void import_unique(node_import *node) {
    const int x = find_attribute(&node->given, "axis") ? node->inputs[0]
                                                       : RESHAPED(node, node->inputs[0], -1);
    const int axis = resolved_axis(node, x, integer_attribute(node, "axis", 0));
    const int rows = slices_as_rows(node, x, axis), order = row_order(node, rows);
    const int places = places_along(node, order, 0), sorted = picked(node, rows, order);
    const int previous = picked(node, sorted, emit_with_number(node, RT_BINARY_SUB, places, 1));
    const int repeats =
        EMIT(node, RT_OP_REDUCE, ATTRIBUTES(.function = RT_REDUCE_MIN),
             emit_binary(node, RT_BINARY_EQUAL, sorted, previous), INTEGERS(node, 1));
    const int differs = emit_function(node, RT_UNARY_NOT, repeats);
    const int starts_run = emit_binary(node, RT_BINARY_OR, differs,
                                       emit_with_number(node, RT_BINARY_EQUAL, places, 0));
    const int starts = true_places(node, starts_run);
    const int bounds = emit_join(node, 0, starts, EMIT(node, RT_OP_SHAPE, NULL, order));
    int counts = emit_binary(node, RT_BINARY_SUB, emit_part(node, bounds, 0, 1, INT64_MAX), starts);
    int firsts = picked(node, order, starts);
    const int runs =
        EMIT(node, RT_OP_CUMSUM, NULL, emit_cast(node, starts_run, RT_INT64), emit_index(node, 0));
    int inverse =
        picked(node, emit_with_number(node, RT_BINARY_SUB, runs, 1), sorting_order(node, order));
    if (!integer_attribute(node, "sorted", 1)) {
        const int by_appearance = sorting_order(node, firsts);
        firsts = picked(node, firsts, by_appearance);
        counts = picked(node, counts, by_appearance);
        inverse = picked(node, sorting_order(node, by_appearance), inverse);
    }
    set_output(node, 0, EMIT(node, RT_OP_GATHER, ATTRIBUTES(.axis = axis), x, firsts));
    set_output(node, 1, firsts);
    set_output(node, 2, inverse);
    set_output(node, 3, counts);
}

// Every group's product, then a choice among them, so that the weights stay constants.
void import_grouped_matmul(node_import *node) {
    const int x = node->inputs[0], weights = node->inputs[1], choices = node->inputs[2],
              bias = node->inputs[3];
    expect_rank(node, x, "its input", 2, 2);
    expect_rank(node, weights, "its weights", 3, 3);
    EXPECT_SHAPE(node, choices, "its group_indices", length_of(node, x, 0), RT_UNKNOWN);
    const int64_t groups = known_length(node, weights, 0, "the number of its groups");
    const int by_rows =
        integer_attribute(node, "transB", 0) ? weights : PERMUTED(node, weights, 0, 2, 1);
    const int64_t width = known_length(node, by_rows, 1, "the width of its weights");
    EXPECT_SHAPE(node, bias, "its bias", groups, width);
    const int addend = bias == RT_NO_VALUE ? bias : RESHAPED(node, bias, -1);
    const int all = EMIT(node, RT_OP_MATMUL, ATTRIBUTES(.transpose_b = true), x,
                         EMIT(node, RT_OP_FLATTEN, ATTRIBUTES(.axis = 2), by_rows), addend);
    node->outputs[0] =
        EMIT(node, RT_OP_GATHER_ND, ATTRIBUTES(.axis = 1), RESHAPED(node, all, 0, groups, width),
             emit_new_axis(node, choices, -1));
}
