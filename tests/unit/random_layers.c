#include "tests/unit/random_layers.h"

#include "ir/layers/norm.h"
#include "tests/unit/unit.h"

#include <math.h>

enum { MOST_LAYERS = 3, MOST_BUFFERS = 4 * MOST_LAYERS, RANK = 4, MOST_STEPS = 400000 };
enum { BATCH, ROW, COLUMN, CHANNEL };

typedef struct {
    arena *pool;
    uint64_t random;
    layer_program program;
    bool draws_rows; // its layers need the row unit, or load a matrix by columns
    bool draws_wide; // some of its buffers have 16 bits, though the program has 8
} maker;

static int64_t between(maker *make, int64_t low, int64_t high) {
    return random_between(&make->random, low, high);
}

static bool one_in(maker *make, int odds) {
    return between(make, 1, odds) == 1;
}

static int64_t signed_bits(maker *make, int bits) {
    return between(make, -((int64_t)1 << (bits - 1)), ((int64_t)1 << (bits - 1)) - 1);
}

// Small sizes are the likeliest, since most corner cases are among them.
static int64_t size_up_to(maker *make, int64_t most) {
    return between(make, 1, between(make, 1, most));
}

int16_t *random_values(arena *pool, uint64_t *random, int64_t count, int bits) {
    const int64_t top = ((int64_t)1 << (bits - 1)) - 1;
    const bool extremes = random_between(random, 0, 7) == 0;
    int16_t *values = ARENA_NEW(pool, int16_t, count);
    for (int64_t i = 0; i < count; i++) {
        int64_t value = random_between(random, -top - 1, top);
        values[i] = (int16_t)(!extremes ? value : value < 0 ? -top - 1 : top);
    }
    return values;
}

int64_t view_element_index(const layer_view *view, int64_t element) {
    int64_t index = view->offset;
    for (int axis = view->rank - 1; axis >= 0; element /= view->dims[axis--])
        index += element % view->dims[axis] * view->strides[axis];
    return index;
}

static int add_buffer(maker *make, int64_t elements) {
    make->program.buffers[make->program.buffer_count] =
        (layer_buffer){.name = "", .elements = elements};
    return make->program.buffer_count++;
}

static bool draw_width(maker *make) {
    return make->draws_wide && !one_in(make, 3);
}

static layer_view with_width(maker *make, layer_view view, bool is_wide) {
    view.is_wide = make->program.buffers[view.buffer].is_wide = is_wide;
    return view;
}

static int bits_of(const maker *make, const layer_view *view) {
    return buffer_bits(&make->program, view->buffer);
}

static layer_view new_view(maker *make, const int64_t dims[RANK], bool may_broadcast,
                           bool is_wide) {
    int order[RANK] = {BATCH, ROW, COLUMN, CHANNEL};
    for (int shuffled = one_in(make, 4) ? RANK : 0; shuffled > 1; shuffled--) {
        int64_t other = between(make, 0, shuffled - 1);
        int axis = order[other];
        order[other] = order[shuffled - 1];
        order[shuffled - 1] = axis;
    }
    layer_view view = {.rank = RANK, .offset = one_in(make, 3) ? between(make, 0, 40) : 0};
    int64_t stride = one_in(make, 12) ? 2 : 1;
    for (int i = RANK - 1; i >= 0; i--) {
        view.dims[order[i]] = dims[order[i]];
        if (may_broadcast && one_in(make, 8))
            continue;
        view.strides[order[i]] = stride;
        stride = stride * dims[order[i]] + (one_in(make, 4) ? between(make, 1, 9) : 0);
    }
    view.buffer = add_buffer(make, view.offset + stride);
    return with_width(make, view, is_wide);
}

// Makes a view's buffer a constant, or an input of the segment.
static layer_view as_source(maker *make, layer_view view) {
    layer_buffer *buffer = &make->program.buffers[view.buffer];
    layer_segment *segment = make->program.segments;
    if (one_in(make, 4))
        buffer->fixed_constant =
            random_values(make->pool, &make->random, buffer->elements, bits_of(make, &view));
    else
        segment->inputs[segment->input_count++].device = view;
    return view;
}

static int64_t draw_window(maker *make, layer_window *window, int64_t size, bool may_pad) {
    *window =
        (layer_window){.kernel = one_in(make, 6) ? between(make, 1, size) : size_up_to(make, 6),
                       .stride = one_in(make, 3) ? between(make, 2, 4) : 1,
                       .dilation = one_in(make, 4) ? between(make, 2, 7) : 1};
    int64_t reach = (window->kernel - 1) * window->dilation + 1, pad_after = 0;
    if (may_pad && !one_in(make, 3)) {
        window->pad = size_up_to(make, reach + 3) - 1;
        pad_after = size_up_to(make, reach + 3) - 1;
    }
    if (reach > size + window->pad + pad_after) {
        window->kernel = window->dilation = reach = 1;
    }
    return (size + window->pad + pad_after - reach) / window->stride + 1;
}

static int64_t draw_filter(maker *make, ir_layer *layer) {
    const int64_t size = view_rows(&layer->input), rows = size_up_to(make, 30);
    layer->filter = ARENA_NEW(make->pool, filter_row, rows);
    int64_t drift = between(make, -2, 2);
    for (int64_t i = 0; i < rows; i++) {
        filter_row *row = &layer->filter[i];
        if (i && !one_in(make, 3)) {
            *row = row[-1];
            row->start = clamp64(row->start + drift, 0, size - row->taps);
            continue;
        }
        row->taps = one_in(make, 4) ? between(make, 1, size) : size_up_to(make, min64(size, 3));
        row->start = between(make, 0, size - row->taps);
        row->fixed_first_weight = (int32_t)signed_bits(make, MULTIPLIER_BITS - 2);
        row->fixed_other_weight = (int32_t)signed_bits(make, MULTIPLIER_BITS - 2);
    }
    return rows;
}

static int64_t draw_groups(maker *make, int64_t channels) {
    int64_t groups = one_in(make, 3) ? between(make, 1, channels) : 1;
    while (channels % groups)
        groups--;
    return groups;
}

static void draw_matrix(maker *make, ir_layer *layer, int64_t outputs) {
    const int64_t images = layer->input.dims[BATCH], inputs = view_channels(&layer->input);
    const int64_t pitch = round_up(outputs, MATRIX_ROW_ALIGNMENT);
    layer->matrix = (layer_view){.buffer = add_buffer(make, images * inputs * pitch),
                                 .rank = 3,
                                 .dims = {images, inputs, outputs},
                                 .strides = {one_in(make, 2) ? inputs * pitch : 0, pitch, 1}};
    if (make->draws_rows && outputs > 1 && !one_in(make, 3)) {
        const int64_t column = round_up(inputs, MATRIX_ROW_ALIGNMENT);
        make->program.buffers[layer->matrix.buffer].elements = images * outputs * column;
        layer->matrix.strides[0] = one_in(make, 2) ? outputs * column : 0;
        layer->matrix.strides[1] = 1;
        layer->matrix.strides[2] = column;
    }
    as_source(make, layer->matrix);
}

// Sets the output's sizes, and returns the number of terms in each sum.
static int64_t draw_geometry(maker *make, ir_layer *layer, int64_t dims[RANK]) {
    const bool is_index = layer->kind == LAYER_ARGMAX || layer->kind == LAYER_ARGMIN;
    const int64_t channels = view_channels(&layer->input);
    for (int axis = 0; axis < RANK; axis++)
        dims[axis] = layer->input.dims[axis];
    layer->rows = layer->columns = (layer_window){1, 1, 1, 0};
    layer->groups = layer->kind == LAYER_CONV ? draw_groups(make, channels) : 1;
    if (layer->kind == LAYER_FILTER) {
        dims[ROW] = draw_filter(make, layer);
    } else if (layer->kind != LAYER_MATMUL && !one_in(make, 4)) {
        dims[ROW] = draw_window(make, &layer->rows, dims[ROW], !is_index);
        if (!is_index)
            dims[COLUMN] = draw_window(make, &layer->columns, dims[COLUMN], true);
    }
    int64_t terms = layer->rows.kernel * layer->columns.kernel;
    if (layer->kind == LAYER_CONV || layer->kind == LAYER_MATMUL) {
        dims[CHANNEL] = layer->groups * size_up_to(make, 1 + 90 / layer->groups);
        terms *= channels / layer->groups;
    }
    return terms;
}

// Returns about how many bits the sums take.
static int draw_weights(maker *make, ir_layer *layer, int64_t terms) {
    const int bits = bits_of(make, &layer->input), growth = (int)(log2((double)terms) / 2);
    layer_fixed *fixed = &layer->fixed;
    fixed->weight_bits =
        layer->kind != LAYER_MATMUL && one_in(make, 3) ? 8 : make->program.activation_bits;
    switch (layer->kind) {
    case LAYER_CONV:
    case LAYER_DEPTHWISE:
        fixed->weights = random_values(make->pool, &make->random,
                                       view_channels(&layer->output) * terms, fixed->weight_bits);
        return bits + fixed->weight_bits + growth - 2;
    case LAYER_MATMUL:
        draw_matrix(make, layer, view_channels(&layer->output));
        return bits + fixed->weight_bits + growth - 2;
    case LAYER_SUM:
        fixed->sum_weight = (int32_t)signed_bits(make, MULTIPLIER_BITS - 2 * growth);
        return bits + MULTIPLIER_BITS - growth - 2;
    case LAYER_FILTER:
        return bits + MULTIPLIER_BITS - 2;
    default:
        return bits;
    }
}

// Shifts are near the right ones, so that most results are in range and some saturate.
static void draw_scaling(maker *make, ir_layer *layer, int sum_bits) {
    const int bits = bits_of(make, &layer->output), result_bits = one_in(make, 3) ? 16 : bits;
    const int narrowed_bits = (int)min64(sum_bits, between(make, 18, NARROWED_BITS + 1));
    const int multiplier_bits = layer->side_op == SIDE_MUL ? bits : MULTIPLIER_BITS;
    layer_fixed *fixed = &layer->fixed;
    fixed->pad_value = (int32_t)signed_bits(make, bits_of(make, &layer->input));
    fixed->channel_count = one_in(make, 3) ? 1 : view_channels(&layer->output);
    fixed->channels = ARENA_NEW(make->pool, channel_scaling, fixed->channel_count);
    for (int64_t i = 0; i < fixed->channel_count; i++)
        fixed->channels[i] = (channel_scaling){
            .bias = signed_bits(make, sum_bits - 1),
            .multiplier = (int32_t)signed_bits(make, MULTIPLIER_BITS),
            .negative_multiplier = (int32_t)signed_bits(make, MULTIPLIER_BITS),
            .shift = (int32_t)(one_in(make, 40) ? between(make, 0, 47) : sum_bits - narrowed_bits)};
    const int product_bits = narrowed_bits + multiplier_bits - 1;
    const int64_t top = ((int64_t)1 << (result_bits - 1)) - 1;
    layer_scaling *scaling = &fixed->scaling;
    scaling->side_zero_point = (int32_t)signed_bits(make, bits);
    scaling->side_multiplier = (int32_t)signed_bits(make, (int)clamp64(product_bits - bits, 2, 25));
    scaling->side_by_channel = make->draws_rows && !layer_normalizes(layer) && one_in(make, 2);
    scaling->offset = signed_bits(make, product_bits - 2);
    scaling->shift = (int32_t)clamp64(product_bits - result_bits + between(make, -1, 1), 0, 31);
    scaling->low = (int32_t)(one_in(make, 3) ? between(make, -top, 0) : -top - 1);
    scaling->high = (int32_t)(one_in(make, 3) ? between(make, 0, top) : top);
    if (result_bits == 16 && (bits == 8 || one_in(make, 3))) {
        int16_t *knots = random_values(make->pool, &make->random, TABLE_KNOTS, 16);
        for (int i = 0; bits == 8 && i < TABLE_KNOTS; i++)
            knots[i] = (int16_t)min64(knots[i], INT8_MAX * 256);
        scaling->table = knots;
        scaling->high = (int32_t)min64(scaling->high, TABLE_INPUT_MAX);
    }
}

// A copy of consecutive, interleaved or every so-many channels to consecutive places, with numbers
// such as the quantizer gives it.
static void draw_shuffle(maker *make, ir_layer *layer) {
    const int64_t pixels = size_up_to(make, 60), pairs = size_up_to(make, 70),
                  ways = size_up_to(make, 5);
    const int64_t step = size_up_to(make, 5), gap = one_in(make, 2) ? 0 : size_up_to(make, 9);
    const bool interleaves = one_in(make, 2);
    const int64_t pair_stride = interleaves ? step : ways * step + gap;
    const int64_t way_stride = interleaves ? pairs * step + gap : step;
    const int64_t reach = (pairs - 1) * pair_stride + (ways - 1) * way_stride + 1;
    const int64_t pitch = reach + size_up_to(make, 9) - 1;
    *layer = (ir_layer){.name = "shuffle", .kind = LAYER_SUM, .groups = 1};
    layer->rows = layer->columns = (layer_window){1, 1, 1, 0};
    layer->input = (layer_view){.buffer = add_buffer(make, gap + (pixels - 1) * pitch + reach),
                                .rank = RANK,
                                .offset = gap,
                                .dims = {1, pixels, pairs, ways},
                                .strides = {0, pitch, pair_stride, way_stride}};
    layer->input = as_source(make, with_width(make, layer->input, draw_width(make)));
    layer->output = (layer_view){.buffer = add_buffer(make, pixels * pairs * ways),
                                 .rank = RANK,
                                 .dims = {1, pixels, pairs, ways},
                                 .strides = {0, pairs * ways, ways, 1}};
    layer->output = with_width(make, layer->output, draw_width(make));
    const int weight_bits = (int)between(make, 0, 9);
    layer->fixed.sum_weight = 1 << weight_bits;
    draw_scaling(make, layer, bits_of(make, &layer->input) + weight_bits);
    for (int64_t i = 0; i < layer->fixed.channel_count; i++)
        layer->fixed.channels[i].bias &= -(int64_t)layer->fixed.sum_weight;
    if (one_in(make, 3)) {
        layer->side_op = (side_op)between(make, SIDE_ADD, SIDE_MIN);
        layer->side = layer->output;
        layer->side.buffer = add_buffer(make, pixels * pairs * ways);
        as_source(make, with_width(make, layer->side, layer->output.is_wide));
    }
}

static void draw_layer(maker *make, ir_layer *layer, const layer_view *input) {
    static const layer_kind kinds[] = {LAYER_CONV,      LAYER_CONV,      LAYER_CONV, LAYER_MATMUL,
                                       LAYER_DEPTHWISE, LAYER_DEPTHWISE, LAYER_SUM,  LAYER_SUM,
                                       LAYER_FILTER,    LAYER_MAX,       LAYER_MIN,  LAYER_ARGMAX,
                                       LAYER_ARGMIN};
    int64_t dims[RANK], terms = 0;
    do {
        *layer = (ir_layer){.name = "random", .input = *input, .last_index_wins = one_in(make, 2)};
        layer->kind = kinds[between(make, 0, COUNT_OF(kinds) - 1)];
        terms = draw_geometry(make, layer, dims);
    } while (terms > 1 &&
             terms * dims[BATCH] * dims[ROW] * dims[COLUMN] * dims[CHANNEL] > MOST_STEPS);
    layer->output = new_view(make, dims, false, draw_width(make));
    layer->side_op = one_in(make, 2) ? (side_op)between(make, SIDE_ADD, SIDE_MIN) : SIDE_NONE;
    if (layer->side_op == SIDE_MUL && layer->kind != LAYER_SUM)
        layer->side_op = SIDE_ADD;
    if (layer->side_op != SIDE_NONE) {
        bool same_shape = input->is_wide == layer->output.is_wide;
        for (int axis = 0; axis < RANK; axis++)
            same_shape &= dims[axis] == input->dims[axis];
        layer->side = same_shape && one_in(make, 2)
                          ? *input
                          : as_source(make, new_view(make, dims, true, layer->output.is_wide));
    }
    draw_scaling(make, layer, draw_weights(make, layer, terms));
}

// Values stay in range, as the quantizer keeps them. The other numbers are only near the right
// ones.
static void draw_norm_scaling(maker *make, ir_layer *layer, int sum_bits) {
    const layer_norm *kind = &layer->norm;
    layer_fixed *fixed = &layer->fixed;
    draw_scaling(make, layer, sum_bits);
    const int value_bits = (int)between(make, 12, 21);
    for (channel_scaling *at = fixed->channels; at < fixed->channels + fixed->channel_count; at++) {
        at->multiplier = at->negative_multiplier =
            (int32_t)between(make, one_in(make, 8) ? -65536 : 1, 65536);
        at->shift = (int32_t)max64(0, sum_bits - value_bits);
    }
    fixed->scaling.offset = fixed->scaling.ties = 0;
    fixed->scaling.shift = NORM_VALUE_SHIFT;
    fixed->scaling.side_multiplier = (int32_t)signed_bits(make, value_bits);
    const int length_bits = (int)log2(
        (double)view_channels(layer_has_divisor_view(layer) ? &kind->over : &layer->input));
    const int over_bits = layer_has_divisor_view(layer) ? bits_of(make, &kind->over) : 0;
    const int root_bits = (over_bits ? over_bits + 2 : value_bits - 4) + length_bits / 2;
    const int divisor_bits = kind->divisor == DIVISOR_SUM ? over_bits + 14 + length_bits / 2
                             : kind->divisor              ? root_bits
                                                          : 0;
    const int unused_bits = fixed->scaling.table || bits_of(make, &layer->output) == 16 ? 0 : 8;
    const int64_t spread = kind->divisor && one_in(make, 4) ? 30 : 2;
    fixed->norm = (norm_scaling){
        .mean_of_input = kind->centre == CENTRE_MEAN && one_in(make, 2),
        .mean_factor = (int32_t)signed_bits(make, MULTIPLIER_BITS),
        .mean_shift = (int32_t)between(make, 17, 20) + length_bits,
        .mean_start = signed_bits(make, 30),
        .divisor_start = one_in(make, 2) ? 0 : between(make, 0, INT64_C(1) << between(make, 1, 40)),
        .gain = (int32_t)between(make, -NORM_MOST_FACTOR, NORM_MOST_FACTOR),
        .shift =
            (int32_t)(value_bits + 2 + unused_bits - divisor_bits + between(make, -spread, spread)),
        .zero = (int32_t)signed_bits(make, one_in(make, 8) ? NORM_ZERO_BITS : 14 - unused_bits)};
    if (!kind->divisor)
        fixed->norm.shift = (int32_t)min64(fixed->norm.shift, NORM_MOST_SHIFT);
}

static void draw_row_layer(maker *make, ir_layer *layer, const layer_view *input) {
    *layer = (ir_layer){.name = "rows",
                        .input = *input,
                        .kind = one_in(make, 3) ? LAYER_MATMUL : LAYER_SUM,
                        .groups = 1};
    layer->rows = layer->columns = (layer_window){1, 1, 1, 0};
    int64_t dims[RANK];
    for (int axis = 0; axis < RANK; axis++)
        dims[axis] = input->dims[axis];
    layer_norm *norm = &layer->norm;
    if (layer->kind == LAYER_MATMUL) {
        dims[CHANNEL] = size_up_to(make, 60);
        if (one_in(make, 3))
            *norm = (layer_norm){.divisor = DIVISOR_SUM, .over = *input};
        else if (one_in(make, 2))
            norm->centre = CENTRE_MAXIMUM;
    } else if (one_in(make, 3)) {
        const int64_t sizes[RANK] = {dims[BATCH], dims[ROW], dims[COLUMN],
                                     size_up_to(make, one_in(make, 4) ? 700 : 20)};
        norm->divisor = one_in(make, 2) ? DIVISOR_SUM : DIVISOR_ROOT;
        norm->over = one_in(make, 3)
                         ? *input
                         : as_source(make, new_view(make, sizes, true, draw_width(make)));
    } else {
        norm->centre = (norm_centre)between(make, CENTRE_NONE, CENTRE_MEAN);
        norm->divisor = !norm->centre || one_in(make, 2) ? DIVISOR_ROOT : DIVISOR_NONE;
    }
    layer->output = new_view(make, dims, false, draw_width(make));
    if (norm->centre == CENTRE_MAXIMUM && !norm->divisor && bits_of(make, &layer->output) == 16 &&
        !one_in(make, 3)) {
        layer->side_op = SIDE_ADD;
        layer->side = as_source(make, new_view(make, dims, true, layer->output.is_wide));
    }
    const int sum_bits = draw_weights(make, layer, layer_depth(layer));
    (layer_normalizes(layer) ? draw_norm_scaling : draw_scaling)(make, layer, sum_bits);
}

layer_program random_program(arena *pool, uint64_t seed, int activation_bits, bool with_rows,
                             bool with_wide) {
    maker make = {.pool = pool, .random = seed, .draws_rows = with_rows, .draws_wide = with_wide};
    make.program = (layer_program){.activation_bits = activation_bits,
                                   .buffers = ARENA_NEW(pool, layer_buffer, MOST_BUFFERS),
                                   .layers = ARENA_NEW(pool, ir_layer, MOST_LAYERS),
                                   .segments = ARENA_NEW(pool, layer_segment, 1),
                                   .segment_count = 1};
    layer_segment *segment = make.program.segments;
    segment->inputs = ARENA_NEW(pool, layer_transfer, MOST_BUFFERS);
    segment->layer_count = make.program.layer_count = (int)between(&make, 1, MOST_LAYERS);
    int64_t dims[RANK] = {size_up_to(&make, 3)};
    dims[ROW] = size_up_to(&make, 28);
    dims[COLUMN] = size_up_to(&make, 28);
    dims[CHANNEL] = size_up_to(&make, one_in(&make, 4) ? 400 : 70);
    const bool shuffles = one_in(&make, 6);
    if (shuffles)
        draw_shuffle(&make, make.program.layers);
    layer_view view = shuffles ? make.program.layers->output
                               : as_source(&make, new_view(&make, dims, true, draw_width(&make)));
    for (int i = shuffles; i < segment->layer_count; i++) {
        (with_rows && !one_in(&make, 4) ? draw_row_layer
                                        : draw_layer)(&make, &make.program.layers[i], &view);
        view = make.program.layers[i].output;
    }
    segment->outputs = ARENA_NEW(pool, layer_transfer, 1);
    segment->outputs[segment->output_count++].device = view;
    return make.program;
}
