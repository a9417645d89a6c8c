#include "quant/equalize.h"

#include "base/numbers.h"

#define MAX_BOOST 32.0

// Everything after the sum must commute with a positive factor on a channel. A clamp does, but for
// values past the calibrated range, which are clipped anyway.
static bool can_raise(const ir_layer *layer) {
    return layer_has_weights(layer) && layer->side_op == SIDE_NONE && !layer->real.function &&
           layer->real.low <= 0 && layer->real.high >= 0;
}

static bool can_lower(const ir_layer *layer) {
    return layer_has_weights(layer) && !layer->real.given_weight_scales &&
           (layer->real.pad_value == 0 || !layer_reads_padding(layer));
}

// Finds the period with which every view of a buffer repeats its channels; 0 rules the buffer out.
void find_equalizable_buffers(quantizer *q) {
    const layer_program *program = q->program;
    for (int i = 0; i < program->buffer_count; i++) {
        const layer_buffer *buffer = &program->buffers[i];
        buffer_facts *facts = &q->buffers[i];
        if (!buffer->constant && buffer->given_scale == 0 && !facts->from_host && !facts->to_host &&
            interval_is_empty(facts->forced))
            facts->channel_count = buffer->elements;
    }
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < program->layer_count; i++) {
            const ir_layer *layer = &program->layers[i];
            const layer_view *views[LAYER_MAX_VIEWS];
            for (int v = layer_views(layer, views); v-- > 0;) {
                const layer_view *view = views[v];
                int64_t *period = &q->buffers[view->buffer].channel_count;
                bool allowed = view == &layer->output ? can_raise(layer)
                                                      : view == &layer->input && can_lower(layer);
                if (!allowed || view_channel_stride(view) != 1)
                    *period = 0;
                for (int axis = 0; axis < view->rank - 1 && *period; axis++)
                    if (view->dims[axis] > 1)
                        *period = gcd64(*period, view->strides[axis]);
                if (pass == 1 && *period && view->offset % *period + view_channels(view) > *period)
                    *period = 0;
            }
        }
    }
}

// The largest factor that keeps a channel inside the range of the whole buffer.
static double room(interval whole, interval channel) {
    double factor = INFINITY;
    if (channel.high > 0)
        factor = whole.high / channel.high;
    if (channel.low < 0)
        factor = fmin(factor, whole.low / channel.low);
    return factor;
}

// A channel takes only the square root of its room: its range is less certain than the buffer's,
// and what it gains, the next layer's weights lose.
static void choose_boosts(quantizer *q, int index) {
    const buffer_facts *facts = &q->buffers[index];
    float *boosts = ARENA_NEW(q->pool, float, facts->channel_count);
    for (int64_t c = 0; c < facts->channel_count; c++) {
        double most = room(facts->seen, facts->channels[c]);
        boosts[c] = isfinite(most) ? (float)fmax(1, fmin(sqrt(most), MAX_BOOST)) : 1;
    }
    q->program->buffers[index].boosts = boosts;
    q->program->buffers[index].boost_count = facts->channel_count;
}

void equalize(quantizer *q) {
    const layer_program *program = q->program;
    for (int i = 0; i < program->layer_count; i++) {
        int buffer = program->layers[i].input.buffer;
        if (q->buffers[buffer].channel_count && !program->buffers[buffer].boosts)
            choose_boosts(q, buffer);
    }
}
