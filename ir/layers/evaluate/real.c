#include "ir/layers/evaluate/real.h"

#include "base/numbers.h"
#include "ir/layers/evaluate/rows.h"
#include "ir/layers/evaluate/sums.h"
#include "ir/layers/pointwise.h"

#include <pthread.h>

enum { BATCH_VALUES = 2048 };

typedef struct {
    const ir_layer *layer;
    float *output;
    const float *side; // or NULL
    const channel_real *channels;
    const real_row *rows; // or NULL
    pthread_mutex_t *lock;
    layer_extent *extent;
} destination;

channel_real layer_channel(const ir_layer *layer, int64_t channel) {
    const layer_real *real = &layer->real;
    return (channel_real){
        .gain = real->uniform_gain * (real->gain ? real->gain[channel] : 1),
        .bias = real->uniform_bias + (real->bias ? real->bias[channel] : 0),
        .slope = real->uniform_slope * (real->slope ? real->slope[channel] : 1),
    };
}

static double join_side(side_op op, double y, double side) {
    if (op == SIDE_ADD)
        return y + side;
    if (op == SIDE_MUL)
        return y * side;
    return (op == SIDE_MAX) == (y > side) ? y : side;
}

// One position's channels, up to and including the clamp.
static void finish_position(const destination *to, const sum_block *block, int64_t p, float *values,
                            layer_extent *extent) {
    const ir_layer *layer = to->layer;
    const channel_real *channels = to->channels + block->first_channel;
    const double *sums = block->sums + p * block->channel_count;
    int64_t side_stride = to->side ? view_channel_stride(&layer->side) : 0;
    int64_t side_start = block->positions[p].side + block->first_channel * side_stride;
    interval limits = {layer->real.low, layer->real.high};
    const real_row *row = to->rows ? &to->rows[block->positions[p].index] : NULL;
    layer_extent seen = *extent;
    for (int64_t c = 0; c < block->channel_count; c++) {
        const double side = to->side ? to->side[side_start + c * side_stride] : 0;
        const double sum =
            row ? normalize_real(layer->norm.sum_gain * sums[c], side, row) : sums[c];
        double y = channels[c].gain * sum + channels[c].bias;
        if (!(fabs(y) <= seen.peak))
            seen.peak = isnan(y) ? INFINITY : fabs(y);
        if (channels[c].slope != 1)
            y *= y < 0 ? channels[c].slope : 1;
        if (to->side && !row)
            y = join_side(layer->side_op, y, layer->real.side_gain * side);
        y = interval_clamp(limits, y);
        seen.clamped = interval_with(seen.clamped, y);
        values[c] = (float)y;
    }
    *extent = seen;
}

static void store_real(const void *context, const sum_block *block) {
    const destination *to = context;
    const ir_layer *layer = to->layer;
    int64_t count = block->channel_count;
    int64_t stride = view_channel_stride(&layer->output);
    layer_extent seen = {.clamped = NO_VALUES};
    float values[BATCH_VALUES] = {0};
    for (int64_t first = 0, batch; first < block->position_count; first += batch) {
        batch = min64(BATCH_VALUES / count, block->position_count - first);
        for (int64_t p = 0; p < batch; p++)
            finish_position(to, block, first + p, values + p * count, &seen);
        if (layer->real.function)
            pointwise_apply(layer->real.function, values, batch * count);
        for (int64_t p = 0; p < batch; p++) {
            int64_t start = block->positions[first + p].output + block->first_channel * stride;
            for (int64_t c = 0; c < count; c++)
                to->output[start + c * stride] = values[p * count + c];
        }
    }
    pthread_mutex_lock(to->lock);
    to->extent->peak = fmax(to->extent->peak, seen.peak);
    to->extent->clamped = interval_join(to->extent->clamped, seen.clamped);
    pthread_mutex_unlock(to->lock);
}

layer_extent evaluate_real_layer(const ir_layer *layer, float *const *buffers) {
    arena pool = {0};
    channel_real *channels = ARENA_NEW(&pool, channel_real, view_channels(&layer->output));
    for (int64_t c = 0; c < view_channels(&layer->output); c++)
        channels[c] = layer_channel(layer, c);

    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    layer_extent extent = {.clamped = NO_VALUES};
    destination to = {
        .layer = layer,
        .output = buffers[layer->output.buffer],
        .side = layer->side_op == SIDE_NONE ? NULL : buffers[layer->side.buffer],
        .channels = channels,
        .rows = layer_normalizes(layer) ? measure_real_rows(&pool, layer, buffers) : NULL,
        .lock = &lock,
        .extent = &extent,
    };
    sum_layer(&(layer_operands){.layer = layer, .real = buffers}, store_real, &to);
    pthread_mutex_destroy(&lock);
    arena_release(&pool);
    return extent;
}
