#include "ir/layers/evaluate/fixed.h"

#include "ir/layers/evaluate/rows.h"
#include "ir/layers/evaluate/sums.h"

#include <stdatomic.h>
#include <stddef.h>

typedef struct {
    const ir_layer *layer;
    int activation_bits;
    int16_t *output;
    const int16_t *side;     // or NULL
    const row_numbers *rows; // or NULL
    _Atomic int64_t *clipped;
} destination;

static void store_requantized(const void *context, const sum_block *block) {
    const destination *to = context;
    const ir_layer *layer = to->layer;
    const layer_scaling scaling = layer->fixed.scaling;
    int64_t output_stride = view_channel_stride(&layer->output);
    int64_t side_stride = to->side ? view_channel_stride(&layer->side) : 0;
    int64_t scaling_stride = layer->fixed.channel_count == 1 ? 0 : 1;
    const double *sum = block->sums;
    int64_t clipped = 0;
    for (int64_t p = 0; p < block->position_count; p++) {
        const layer_position *at = &block->positions[p];
        for (int64_t c = block->first_channel; c < block->first_channel + block->channel_count;
             c++) {
            int32_t side = to->side ? to->side[at->side + c * side_stride] : 0;
            const channel_scaling *channel = &layer->fixed.channels[c * scaling_stride];
            const int64_t total = (int64_t)*sum++;
            const int64_t result =
                to->rows ? norm_rescale(norm_value(total, channel, &scaling, layer->side_op, side),
                                        &to->rows[at->index], &layer->fixed.norm)
                         : rescale(total, channel, &scaling, layer->side_op, side);
            clipped += is_clipped(result, &scaling);
            to->output[at->output + c * output_stride] =
                (int16_t)clamp_and_look_up(result, &scaling, to->activation_bits);
        }
    }
    *to->clipped += clipped;
}

int64_t evaluate_fixed_layer(const ir_layer *layer, int activation_bits, int16_t *const *buffers) {
    arena pool = {0};
    _Atomic int64_t clipped = 0;
    destination to = {
        .layer = layer,
        .activation_bits = activation_bits * view_width(&layer->output),
        .output = buffers[layer->output.buffer],
        .side = layer->side_op == SIDE_NONE ? NULL : buffers[layer->side.buffer],
        .rows = layer_normalizes(layer) ? measure_fixed_rows(&pool, layer, buffers) : NULL,
        .clipped = &clipped,
    };
    sum_layer(&(layer_operands){.layer = layer, .fixed = buffers}, store_requantized, &to);
    arena_release(&pool);
    return clipped;
}
