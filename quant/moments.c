#include "quant/moments.h"

#include "base/numbers.h"
#include "ir/layers/evaluate/parallel.h"

#include <cblas.h>

enum {
    LEAST_BLOCK = 128,
    MOST_BLOCK = 1152,
    POSITIONS_A_TERM = 12,
    LEAST_POSITIONS = 4096,
    BATCH = 128
};

static int64_t position_count(const ir_layer *layer) {
    return view_elements(&layer->output) / view_channels(&layer->output);
}

input_moments *moments_start(arena *pool, const layer_program *program, const ir_layer *layer,
                             int64_t samples) {
    const int64_t depth = layer_depth(layer), available = samples * position_count(layer);
    input_moments *moments = ARENA_NEW(pool, input_moments, 1);
    *moments = (input_moments){.program = program,
                               .layer = layer,
                               .groups = view_channels(&layer->input) * layer_taps(layer) / depth,
                               .depth = depth};
    moments->block_count = divide_up(depth, clamp64(2 * available, LEAST_BLOCK, MOST_BLOCK));
    moments->block_size = divide_up(depth, moments->block_count);
    moments->block_count = divide_up(depth, moments->block_size);
    moments->stride =
        max64(1, available / max64(LEAST_POSITIONS, POSITIONS_A_TERM * moments->block_size));
    // A stride that shared a factor with the picture's size would keep to a few of its columns.
    while (gcd64(moments->stride, position_count(layer)) != 1)
        moments->stride++;
    moments->sums = ARENA_NEW(pool, double, moments->groups *depth);
    moments->products = ARENA_NEW(pool, float,
                                  moments->groups * moments->block_count * moments->block_size *
                                      moments->block_size);
    moments->waiting = ARENA_NEW(pool, float, BATCH * moments->groups * depth);
    return moments;
}

static void add_block(const void *context, int64_t task, void *scratch) {
    (void)scratch;
    const input_moments *moments = context;
    const int64_t group = task / moments->block_count, block = task % moments->block_count;
    cblas_ssyrk(CblasRowMajor, CblasLower, CblasTrans, (int)moments_block_terms(moments, block),
                (int)moments->waiting_count, 1,
                moments->waiting + group * moments->depth + block * moments->block_size,
                (int)(moments->groups * moments->depth), 1, moments_block(moments, group, block),
                (int)moments->block_size);
}

void moments_finish(input_moments *moments) {
    const int64_t work =
        moments->waiting_count * moments->groups * moments->depth * moments->block_size;
    if (moments->waiting_count)
        parallel_run(add_block, moments, moments->groups * moments->block_count, (double)work / 16,
                     0);
    moments->waiting_count = 0;
}

static void gather_position(const input_moments *moments, const float *data, int64_t position,
                            float *terms) {
    const ir_layer *layer = moments->layer;
    const layer_view *input = &layer->input;
    const int rows_axis = input->rank - 3;
    const int64_t taps = layer_taps(layer), columns = view_columns(&layer->output);
    int64_t start = input->offset, batch = position / columns / view_rows(&layer->output);
    for (int axis = rows_axis - 1; axis >= 0; batch /= input->dims[axis--])
        start += batch % input->dims[axis] * input->strides[axis];
    for (int64_t tap = 0; tap < taps; tap++) {
        int64_t row = tap_position(&layer->rows, position / columns % view_rows(&layer->output),
                                   tap / layer->columns.kernel);
        int64_t column =
            tap_position(&layer->columns, position % columns, tap % layer->columns.kernel);
        bool inside =
            row >= 0 && row < view_rows(input) && column >= 0 && column < view_columns(input);
        int64_t pixel =
            start + row * input->strides[rows_axis] + column * input->strides[rows_axis + 1];
        for (int64_t c = 0; c < view_channels(input); c++)
            terms[c * taps + tap] = inside ? data[pixel + c * view_channel_stride(input)]
                                           : (float)layer->real.pad_value;
    }
    for (int64_t c = 0; c < view_channels(input); c++) {
        const rt_channel channel = view_channel(moments->program, input, c);
        for (int64_t term = c * taps; term < (c + 1) * taps; term++) {
            terms[term] = (float)((terms[term] - channel.centre) * channel.boost);
            moments->sums[term] += terms[term];
        }
    }
}

void moments_add(input_moments *moments, const float *input_buffer) {
    const int64_t count = position_count(moments->layer);
    for (; moments->next < count; moments->next += moments->stride) {
        gather_position(moments, input_buffer, moments->next,
                        moments->waiting +
                            moments->waiting_count * moments->groups * moments->depth);
        moments->positions++;
        if (++moments->waiting_count == BATCH)
            moments_finish(moments);
    }
    moments->next -= count;
}
