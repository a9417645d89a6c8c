// Operators that move pixels to other places: warps, and the inverses of pooling and unfolding.
#include "frontend/attributes.h"
#include "frontend/importers/importers.h"
#include "frontend/phrases.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_AXES = 3, LARGEST_WINDOW_NUMBER = 1 << 20 };

void import_grid_sample(node_import *node) {
    node->attributes.coordinates = integer_attribute(node, "align_corners", 0)
                                       ? RT_COORDINATES_ALIGN_CORNERS
                                       : RT_COORDINATES_HALF_PIXEL;
    import_direct(node);
}

// The centres of `count` pixels, from -1 to 1.
static int pixel_centres(node_import *node, int count) {
    const int span = emit_with_number(node, RT_BINARY_SUB, count, 1);
    const int doubled = emit_scaled(node, emit_positions(node, count), 2);
    if (!integer_attribute(node, "align_corners", 0))
        return emit_binary(node, RT_BINARY_DIV, emit_binary(node, RT_BINARY_SUB, doubled, span),
                           count);
    const int fractions =
        emit_binary(node, RT_BINARY_DIV, doubled, emit_with_number(node, RT_BINARY_MAX, span, 1));
    return emit_with_number(node, RT_BINARY_SUB, fractions, 1);
}

// Each point is (x, y, [z,] 1), and x runs along the last axis.
void import_affine_grid(node_import *node) {
    const int theta = node->inputs[0], size = node->inputs[1];
    const int axes = length_of(node, theta, 1) == 3 ? 3 : 2;
    expect_float(node, theta, "its theta");
    EXPECT_SHAPE(node, theta, "its theta", RT_UNKNOWN, axes, axes + 1);
    EXPECT_SHAPE(node, size, "its size", axes + 2);
    const int shape = emit_join(node, 0, emit_part(node, size, 0, 2, axes + 2), INTEGERS(node, 1));
    int columns[MOST_AXES + 1] = {0};
    for (int i = 0; i < axes; i++) {
        const int count = emit_cast(node, emit_element(node, size, 0, -1 - i), RT_FLOAT64);
        const int centres =
            emit_cast(node, pixel_centres(node, count), tensor_of(node, theta).type);
        columns[i] =
            EMIT(node, RT_OP_EXPAND, NULL, emit_trailing_ones(node, centres, i + 1), shape);
    }
    columns[axes] = EMIT(node, RT_OP_EXPAND, NULL, emit_scalar_like(node, theta, 1), shape);
    const int points = emit(node, RT_OP_CONCAT, ATTRIBUTES(.axis = -1), columns, axes + 1);
    const int grid = EMIT(node, RT_OP_MATMUL, ATTRIBUTES(.transpose_b = true),
                          RESHAPED(node, points, -1, axes + 1), theta);
    const int leading =
        emit_join(node, 0, INTEGERS(node, 0), emit_part(node, size, 0, 2, axes + 2));
    node->outputs[0] =
        EMIT(node, RT_OP_RESHAPE, NULL, grid, emit_join(node, 0, leading, INTEGERS(node, axes)));
}

// One axis of the node's window.
typedef struct {
    int64_t stride, dilation, pad_before, pad_after;
} stepping;

static int64_t window_number(node_import *node, const char *name, rt_integers list, int count,
                             int index, int64_t least) {
    if (!list.count)
        return least;
    if (list.count == count && list.values[index] >= least &&
        list.values[index] <= LARGEST_WINDOW_NUMBER)
        return list.values[index];
    refuse_shapes(node, "its %s must be %d numbers from %" PRId64 " to %d", name, count, least,
                  LARGEST_WINDOW_NUMBER);
    return least;
}

static stepping stepping_along(node_import *node, int axis, int axes) {
    const rt_attributes *given = &node->attributes;
    return (stepping){window_number(node, "strides", given->strides, axes, axis, 1),
                      window_number(node, "dilations", given->dilations, axes, axis, 1),
                      window_number(node, "pads", given->pads, 2 * axes, axis, 0),
                      window_number(node, "pads", given->pads, 2 * axes, axes + axis, 0)};
}

// How far the window's start can move along an axis of `size`.
static int64_t travel(node_import *node, stepping steps, int64_t size, int64_t kernel) {
    const int64_t room =
        size + steps.pad_before + steps.pad_after - (kernel - 1) * steps.dilation - 1;
    if (room < 0)
        refuse_shapes(node, "its window is larger than its padded image");
    return max64(room, 0);
}

void import_max_unpool(node_import *node) {
    const int x = node->inputs[0];
    expect_rank(node, x, "its input", 3, RT_MAX_RANK);
    const rt_tensor input = tensor_of(node, x);
    if (node->failure)
        return;
    expect_shape(node, node->inputs[1], "its indices", input.dims, input.rank);
    EXPECT_SHAPE(node, node->inputs[2], "its output_shape", input.rank);
    int64_t factors[RT_MAX_RANK] = {1, 1}, addends[RT_MAX_RANK] = {0};
    for (int axis = 0, axes = input.rank - 2; axis < axes; axis++) {
        const stepping steps = stepping_along(node, axis, axes);
        factors[2 + axis] = steps.stride;
        addends[2 + axis] =
            window_number(node, "kernel_shape", node->attributes.kernel, axes, axis, 1) -
            steps.stride - steps.pad_before - steps.pad_after;
    }
    int shape = node->inputs[2];
    if (shape == RT_NO_VALUE) {
        shape = EMIT(node, RT_OP_SHAPE, NULL, x);
        shape = emit_binary(node, RT_BINARY_MUL, shape, emit_integers(node, factors, input.rank));
        shape = emit_sum(node, shape, emit_integers(node, addends, input.rank));
    }
    const int zeros = EMIT(node, RT_OP_EXPAND, NULL, emit_scalar_like(node, x, 0), shape);
    const int flat_zeros = RESHAPED(node, zeros, -1), places = RESHAPED(node, node->inputs[1], -1);
    const int filled =
        EMIT(node, RT_OP_SCATTER_ELEMENTS, NULL, flat_zeros, places, RESHAPED(node, x, -1));
    node->outputs[0] = EMIT(node, RT_OP_RESHAPE, NULL, filled, shape);
}

static int64_t constant_size(node_import *node, int list, int index, const char *what) {
    const rt_tensor tensor = tensor_of(node, list);
    const int64_t size = tensor.data && !node->failure ? rt_get_integer(&tensor, index) : 0;
    if (size >= 1 && size <= LARGEST_WINDOW_NUMBER)
        return size;
    refuse_shapes(node,
                  "its %s must be known at compile time, and from 1 to %d; if it is an input of "
                  "the model, fix it with --const",
                  what, LARGEST_WINDOW_NUMBER);
    return 1;
}

// A transposed convolution whose every filter puts one column's element in its place in the block.
void import_col2im(node_import *node) {
    const int x = node->inputs[0];
    const int axes = (int)clamp64(length_of(node, node->inputs[1], 0), 1, MOST_AXES);
    expect_float(node, x, "its input");
    expect_rank(node, x, "its input", 3, 3);
    EXPECT_SHAPE(node, node->inputs[1], "its image_shape", axes);
    EXPECT_SHAPE(node, node->inputs[2], "its block_shape", axes);
    const int64_t rows = known_length(node, x, 1, "the number of its rows");
    int64_t blocks[2 + MOST_AXES] = {0, rows}, block_size = 1, block_count = 1;
    int64_t *leftovers = ARENA_NEW(node->scope->import->pool, int64_t, axes);
    rt_tensor filters = {tensor_of(node, x).type, 2 + axes, {rows, 1}, NULL};
    for (int axis = 0; axis < axes; axis++) {
        const stepping steps = stepping_along(node, axis, axes);
        const int64_t kernel = constant_size(node, node->inputs[2], axis, "block_shape");
        const int64_t room =
            travel(node, steps, constant_size(node, node->inputs[1], axis, "image_shape"), kernel);
        blocks[2 + axis] = room / steps.stride + 1;
        leftovers[axis] = room % steps.stride;
        filters.dims[2 + axis] = kernel;
        block_size *= kernel;
        block_count = min64(block_count, RT_MAX_ELEMENTS) * blocks[2 + axis];
    }
    if (rows % block_size)
        refuse_shapes(node, "its %" PRId64 " rows do not divide into blocks of %" PRId64, rows,
                      block_size);
    EXPECT_SHAPE(node, x, "its input", RT_UNKNOWN, rows, block_count);
    const int weights = emit_zeros(node, filters);
    filters = tensor_of(node, weights);
    for (int64_t row = 0; filters.data && row < rows; row++)
        rt_set_real(&filters, row * block_size + row % block_size, 1);
    node->attributes.groups = rows / block_size;
    node->attributes.output_padding = (rt_integers){leftovers, axes};
    const int grid = EMIT(node, RT_OP_RESHAPE, NULL, x, emit_integers(node, blocks, 2 + axes));
    node->outputs[0] = EMIT(node, RT_OP_CONV_TRANSPOSE, &node->attributes, grid, weights);
}

// Where each tap would read with no offset: (taps, axes, points), with the axes in ONNX's order.
static int undeformed_places(node_import *node, const rt_tensor *x, const rt_tensor *weights,
                             const rt_tensor *offsets) {
    const int axes = x->rank - 2;
    const int64_t taps = rt_elements_between(weights, 2, weights->rank);
    const int64_t points = rt_elements_between(offsets, 2, offsets->rank);
    const int places = emit_zeros(node, (rt_tensor){RT_FLOAT32, 3, {taps, axes, points}, NULL});
    for (int axis = 0; axis < axes && !node->failure; axis++) {
        const stepping steps = stepping_along(node, axis, axes);
        const int64_t kernel = weights->dims[2 + axis], length = offsets->dims[2 + axis];
        if (travel(node, steps, x->dims[2 + axis], kernel) / steps.stride + 1 != length)
            refuse_shapes(node, "its offsets must have the size of its output");
        const int64_t tap_step = rt_elements_between(weights, 3 + axis, weights->rank);
        const int64_t point_step = rt_elements_between(offsets, 3 + axis, offsets->rank);
        float *values = tensor_of(node, places).data;
        for (int64_t tap = 0; tap < taps; tap++)
            for (int64_t point = 0; point < points; point++)
                values[(tap * axes + axis) * points + point] =
                    (float)(point / point_step % length * steps.stride - steps.pad_before +
                            tap / tap_step % kernel * steps.dilation);
    }
    return places;
}

static bool check_deformation(node_import *node, const rt_tensor operands[3]) {
    const int rank = operands[0].rank;
    expect_rank(node, node->inputs[0], "its input", 3, 2 + MOST_AXES);
    for (int i = 0; i < 3; i++)
        if (operands[i].rank != rank || rt_elements(&operands[i]) <= 0)
            refuse_shapes(node,
                          "its input, weights and offsets must have one rank, and sizes that are "
                          "positive and known at compile time");
    const rt_integers kernel = node->attributes.kernel;
    if (!node->failure && kernel.count &&
        (kernel.count != rank - 2 ||
         memcmp(kernel.values, &operands[1].dims[2], (size_t)kernel.count * sizeof(int64_t)) != 0))
        refuse_shapes(node, "its kernel_shape is not that of its weights");
    if (operands[0].dims[1] % integer_attribute(node, "offset_group", 1))
        refuse_shapes(node, "its channels do not divide into its offset groups");
    return !node->failure;
}

// The host samples what each tap reads, and the products are then a convolution of size 1.
void import_deform_conv(node_import *node) {
    enum { INPUT, WEIGHTS, OFFSETS, BIAS, MASK };
    const int *inputs = node->inputs;
    const rt_tensor operands[] = {tensor_of(node, inputs[INPUT]), tensor_of(node, inputs[WEIGHTS]),
                                  tensor_of(node, inputs[OFFSETS])};
    if (!check_deformation(node, operands))
        return;
    const int rank = operands[INPUT].rank, axes = rank - 2;
    const int64_t groups = integer_attribute(node, "offset_group", 1),
                  batch = operands[INPUT].dims[0];
    const int64_t taps = rt_elements_between(&operands[WEIGHTS], 2, rank);
    const int64_t points = rt_elements_between(&operands[OFFSETS], 2, rank);
    rt_tensor shape = operands[OFFSETS];
    shape.dims[0] = batch;
    shape.dims[1] = groups * min64(taps, LARGEST_WINDOW_NUMBER);
    expect_shape(node, inputs[MASK], "its mask", shape.dims, rank);
    shape.dims[1] *= axes;
    expect_shape(node, inputs[OFFSETS], "its offsets", shape.dims, rank);

    int grid = emit_cast(node, RESHAPED(node, inputs[OFFSETS], -1, taps, axes, points), RT_FLOAT32);
    grid =
        emit_sum(node, grid,
                 undeformed_places(node, &operands[INPUT], &operands[WEIGHTS], &operands[OFFSETS]));
    grid = emit_reversed(node, PERMUTED(node, grid, 0, 1, 3, 2), 3);
    int64_t sizes[2 + MOST_AXES] = {0, -1, 1, 1, 1};
    sizes[rank - 1] = axes;
    grid = EMIT(node, RT_OP_RESHAPE, NULL, grid, emit_integers(node, sizes, rank));
    rt_tensor grouped = operands[INPUT];
    grouped.dims[0] *= groups;
    grouped.dims[1] /= groups;
    const int images =
        EMIT(node, RT_OP_RESHAPE, NULL, inputs[INPUT], emit_integers(node, grouped.dims, rank));
    int samples =
        EMIT(node, RT_OP_GRID_SAMPLE,
             ATTRIBUTES(.function = RT_RESIZE_LINEAR, .coordinates = RT_COORDINATES_ASYMMETRIC),
             images, grid);
    if (inputs[MASK] != RT_NO_VALUE) {
        samples = RESHAPED(node, samples, 0, 0, -1);
        samples = emit_binary(node, RT_BINARY_MUL, samples,
                              RESHAPED(node, inputs[MASK], grouped.dims[0], 1, -1));
    }
    const int columns = RESHAPED(node, samples, batch, -1, points);
    const int y = EMIT(node, RT_OP_CONV, ATTRIBUTES(.groups = node->attributes.groups), columns,
                       RESHAPED(node, inputs[WEIGHTS], 0, -1, 1), inputs[BIAS]);
    shape.dims[1] = operands[WEIGHTS].dims[0];
    node->outputs[0] = EMIT(node, RT_OP_RESHAPE, NULL, y, emit_integers(node, shape.dims, rank));
}

// Division truncates, which puts the odd element after, for a crop and for padding alike.
void import_center_crop_pad(node_import *node) {
    const int x = node->inputs[0];
    int axes = optional_constant(node, "axes");
    if (axes == RT_NO_VALUE)
        axes = emit_axes(node, 0, known_rank(node, x));
    EXPECT_SHAPE(node, node->inputs[1], "its shape", length_of(node, axes, 0));
    const int sizes = EMIT(node, RT_OP_GATHER, NULL, EMIT(node, RT_OP_SHAPE, NULL, x), axes);
    const int growth =
        emit_binary(node, RT_BINARY_SUB, emit_cast(node, node->inputs[1], RT_INT64), sizes);
    const int before = emit_with_number(node, RT_BINARY_DIV, growth, 2);
    const int pads = emit_join(node, 0, before, emit_binary(node, RT_BINARY_SUB, growth, before));
    node->outputs[0] = EMIT(node, RT_OP_PAD, NULL, x, pads, RT_NO_VALUE, axes);
}
