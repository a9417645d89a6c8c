#include "quant/widths.h"

#include "ir/layers/requantize.h"

#include <stdlib.h>

static int bits_to_number(interval range) {
    return interval_span(range) >= 1 ? 1 + ilogb(interval_span(range)) : 1;
}

static interval written_range(const layer_scaling *scaling, int bits) {
    if (!scaling->table)
        return (interval){scaling->low, scaling->high};
    interval range = NO_VALUES;
    for (int32_t input = scaling->low; input < scaling->high;
         input = (input | ((1 << TABLE_FRACTION_BITS) - 1)) + 1)
        range = interval_with(range, table_lookup(scaling->table, input, bits));
    return interval_with(range, table_lookup(scaling->table, scaling->high, bits));
}

static interval range_from_outside(const quantizer *q, int index) {
    const layer_buffer *buffer = &q->program->buffers[index];
    interval range = NO_VALUES;
    for (int64_t i = 0; buffer->fixed_constant && i < buffer->elements; i++)
        range = interval_with(range, buffer->fixed_constant[i]);
    if (!q->buffers[index].from_host)
        return range;
    return buffer->scale == buffer->given_scale ? given_integers(buffer)
                                                : signed_range(buffer_bits(q->program, index));
}

static int weight_width(const ir_layer *layer) {
    const int64_t depth = layer_depth(layer);
    interval range = NO_VALUES;
    bool has_zero = false;
    for (int64_t c = 0; c < view_channels(&layer->output); c++) {
        const int16_t *weights = layer->fixed.weights + c * depth;
        int64_t factor = 0;
        int16_t low = INT16_MAX, high = INT16_MIN;
        for (int64_t k = 0; k < depth && factor != 1; k++)
            factor = gcd64(factor, abs(weights[k]));
        for (int64_t k = 0; k < depth; k++) {
            low = (int16_t)(weights[k] < low ? weights[k] : low);
            high = (int16_t)(weights[k] > high ? weights[k] : high);
            has_zero |= weights[k] == 0;
        }
        if (factor)
            range = interval_join(range, (interval){low / (double)factor, high / (double)factor});
    }
    return interval_magnitude(range) == 1 && !has_zero ? 1
                                                       : bits_to_number(interval_with(range, 0));
}

void record_true_widths(const quantizer *q) {
    layer_program *program = q->program;
    interval *ranges = ARENA_NEW(q->scratch, interval, program->buffer_count);
    for (int i = 0; i < program->buffer_count; i++)
        ranges[i] = range_from_outside(q, i);
    for (ir_layer *layer = program->layers; layer < program->layers + program->layer_count;
         layer++) {
        interval *range = &ranges[layer->output.buffer];
        *range = interval_join(*range, written_range(&layer->fixed.scaling,
                                                     buffer_bits(program, layer->output.buffer)));
        if (layer_has_weights(layer))
            layer->fixed.true_weight_bits = weight_width(layer);
    }
    for (int i = 0; i < program->buffer_count; i++)
        program->buffers[i].true_bits = bits_to_number(ranges[i]);
}
