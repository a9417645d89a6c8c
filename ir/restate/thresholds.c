// Counting the thresholds that a value reaches. Most lists of thresholds were made from a straight
// line, and any line that crosses each level in the right place gives the same counts by a gain, a
// bias and rounding down, which the layer before does for free. Other lists are compared one by
// one.
#include "ir/restate/restater.h"

#include <stdlib.h>

enum { SEARCH_ROUNDS = 100, COMPARISON_STEPS = 1024 };

static const double FLOAT_NOISE = 1e-6;

// The count must pass level k + 1 above `gaps[k].low`, and by `gaps[k].high`.
typedef struct {
    interval *gaps;
    int64_t count;
    double least_spacing, most_spacing;
} crossings;

static int by_high_end(const void *a, const void *b) {
    const double left = ((const interval *)a)->high, right = ((const interval *)b)->high;
    return (left > right) - (left < right);
}

static double first_on_grid(double threshold, value_grid grid) {
    const double steps = threshold / grid.step;
    return grid.step * ceil(steps - FLOAT_NOISE / 8 * fabs(steps));
}

static crossings crossings_of(arena *pool, const rt_tensor *thresholds, int64_t row,
                              value_grid grid) {
    const int64_t count = thresholds->dims[1];
    crossings found = {ARENA_NEW(pool, interval, count), count, 0, 0};
    interval all = NO_VALUES;
    for (int64_t k = 0; k < count; k++)
        all = interval_with(all, rt_get_real(thresholds, row * count + k));
    const double noise = FLOAT_NOISE * interval_magnitude(all);
    const double far = (double)(count + 1) * (interval_span(grid.range) + grid.step);
    for (int64_t k = 0; k < count; k++) {
        const double at = rt_get_real(thresholds, row * count + k);
        const double first = grid.step > 0 ? first_on_grid(at, grid) : 0;
        if (grid.step == 0)
            found.gaps[k] = (interval){at - noise, at + noise};
        else if (first <= grid.range.low)
            found.gaps[k] = (interval){grid.range.low - far, grid.range.low};
        else if (first > grid.range.high)
            found.gaps[k] = (interval){grid.range.high, grid.range.high + far};
        else
            found.gaps[k] = (interval){first - grid.step, first};
    }
    qsort(found.gaps, (size_t)count, sizeof(interval), by_high_end);
    found.least_spacing = grid.step > 0 ? grid.step / (double)(4 * count) : noise;
    found.most_spacing =
        grid.step > 0 ? interval_span(grid.range) + grid.step : 2 * interval_span(all);
    return found;
}

// Where level 0 may be crossed, by a line that takes `spacing` from one level to the next.
static interval origins(const crossings *wanted, double spacing) {
    interval room = ALL_VALUES;
    for (int64_t k = 0; k < wanted->count; k++) {
        room.low = fmax(room.low, wanted->gaps[k].low - (double)(k + 1) * spacing);
        room.high = fmin(room.high, wanted->gaps[k].high - (double)(k + 1) * spacing);
    }
    return room;
}

// The room is a concave function of the spacing.
static double best_spacing(const crossings *wanted) {
    interval tried = {wanted->least_spacing, wanted->most_spacing};
    for (int round = 0; round < SEARCH_ROUNDS; round++) {
        const double third = interval_span(tried) / 3;
        if (interval_span(origins(wanted, tried.low + third)) <
            interval_span(origins(wanted, tried.high - third)))
            tried.low += third;
        else
            tried.high -= third;
    }
    return tried.high;
}

typedef struct {
    double gain, bias;
} line;

static bool fit_line(const crossings *wanted, value_grid grid, line *fitted) {
    const double spacing = wanted->count > 1 ? best_spacing(wanted) : grid.step > 0 ? grid.step : 1;
    const interval room = origins(wanted, spacing);
    // Only the nearest part of a wide room keeps the bias small.
    const double inset = fmin(interval_span(room), fmax(grid.step, spacing)) / 2;
    const double origin = interval_clamp((interval){room.low + inset, room.high - inset}, 0);
    *fitted = (line){1 / spacing, -origin / spacing};
    const double noise = FLOAT_NOISE * (fabs(origin) + (double)wanted->count * spacing);
    return isfinite(fitted->gain + fitted->bias) &&
           interval_span(room) >= (grid.step > 0 ? noise : 0);
}

static int round_down(restater *re, int x, double scale, int64_t lowest, int64_t highest) {
    const rt_type type = lowest >= INT8_MIN && highest <= INT8_MAX ? RT_INT8
                         : lowest >= 0 && highest <= UINT8_MAX     ? RT_UINT8
                         : lowest >= 0                             ? RT_UINT16
                                                                   : RT_INT16;
    const int step = builder_scalar(&re->edit->builder, RT_FLOAT32, scale);
    const int integers =
        PUT(re, RT_OP_QUANTIZE,
            WITH(.type = type, .function = RT_WHOLE_FLOOR, .lowest = lowest, .highest = highest), x,
            step);
    return PUT(re, RT_OP_DEQUANTIZE, WITH(0), integers, step);
}

// One number for each row of thresholds, shaped to broadcast against the input.
static rt_tensor by_channel(const restater *re, int64_t rows) {
    const int rank = edit_tensor(re->edit, re->node->inputs[0]).rank;
    rt_tensor shape = {.type = RT_FLOAT32};
    if (rows > 1)
        shape.rank = rank - (int)((re->node->attributes.axis + rank) % rank);
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = axis ? 1 : rows;
    return shape;
}

static int count_by_lines(restater *re, const line *lines, int64_t rows, int64_t count) {
    const rt_attributes *with = &re->node->attributes;
    const double first = with->beta / with->alpha;
    const bool is_direct = with->alpha > 0 && first == rint(first) && first >= INT16_MIN &&
                           first + (double)count <= INT16_MAX;
    const double scale = is_direct ? with->alpha : 1, lowest = is_direct ? first : 0;
    const int gains = put_zeros(re, by_channel(re, rows)),
              biases = put_zeros(re, by_channel(re, rows));
    for (int64_t c = 0; c < rows; c++) {
        rt_set_real(graph_tensor(re->edit->builder.graph, gains), c, lines[c].gain * scale);
        rt_set_real(graph_tensor(re->edit->builder.graph, biases), c,
                    (lines[c].bias + lowest) * scale);
    }
    int x = PUT(re, RT_OP_BINARY, WITH(.function = RT_BINARY_MUL), re->node->inputs[0], gains);
    x = PUT(re, RT_OP_BINARY, WITH(.function = RT_BINARY_ADD), x, biases);
    x = round_down(re, x, scale, (int64_t)lowest, (int64_t)lowest + count);
    return is_direct ? x : put_affine(re, x, with->alpha, with->beta);
}

static int count_by_comparing(restater *re, const rt_tensor *thresholds, value_grid grid) {
    const rt_attributes *with = &re->node->attributes;
    rt_tensor shape = by_channel(re, thresholds->dims[0]);
    shape.dims[shape.rank++] = thresholds->dims[1];
    const int limits = put_zeros(re, shape);
    interval all = NO_VALUES;
    for (int64_t i = 0; i < rt_elements(thresholds); i++) {
        double at = rt_get_real(thresholds, i);
        if (grid.step > 0)
            at = first_on_grid(
                interval_clamp((interval){grid.range.low, grid.range.high + grid.step}, at), grid);
        rt_set_real(graph_tensor(re->edit->builder.graph, limits), i, at);
        all = interval_with(all, at);
    }
    const double step = grid.step > 0 ? grid.step : interval_span(all) / COMPARISON_STEPS;
    int x = PUT(re, RT_OP_UNARY,
                WITH(.function = RT_UNARY_CLIP, .alpha = all.low - step, .beta = all.high + step),
                re->node->inputs[0]);
    x = PUT(re, RT_OP_UNSQUEEZE, WITH(0), x, LIST(re, -1));
    x = round_down(re, PUT(re, RT_OP_BINARY, WITH(.function = RT_BINARY_SUB), x, limits), step, -1,
                   0);
    x = PUT(re, RT_OP_REDUCE, WITH(.function = RT_REDUCE_SUM), x, LIST(re, -1));
    return put_affine(re, x, with->alpha / (float)step,
                      with->beta + with->alpha * (double)thresholds->dims[1]);
}

bool restate_thresholds(restater *re) {
    const rt_node *node = re->node;
    if (node->op != RT_OP_THRESHOLD || re->raw[node->inputs[0]])
        return false;
    const rt_tensor thresholds = edit_tensor(re->edit, node->inputs[1]),
                    input = edit_tensor(re->edit, node->inputs[0]);
    if (!thresholds.data || rt_elements(&thresholds) == 0 || thresholds.dims[1] > UINT16_MAX ||
        input.type != RT_FLOAT32 || input.rank == RT_MAX_RANK)
        return false;
    const value_grid grid = re->state->grids[node->inputs[0]];
    const int64_t rows = thresholds.dims[0];
    arena scratch = {0};
    line *lines = ARENA_NEW(&scratch, line, rows);
    bool straight = true;
    for (int64_t c = 0; c < rows && straight; c++) {
        const crossings wanted = crossings_of(&scratch, &thresholds, c, grid);
        straight = fit_line(&wanted, grid, &lines[c]);
    }
    edit_finish_as(re->edit,
                   straight ? count_by_lines(re, lines, rows, thresholds.dims[1])
                            : count_by_comparing(re, &thresholds, grid),
                   node->outputs[0]);
    arena_release(&scratch);
    return true;
}
