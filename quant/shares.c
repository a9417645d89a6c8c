#include "quant/shares.h"

#include "base/numbers.h"

// Shares that were all below this need their digits more than the room.
static const double FLAT_SHARE = 1.0 / 64;

static void allow_for(quantizer *q, int index, interval reach) {
    const ir_layer *layer = &q->program->layers[index];
    // At 16 bits the usual headroom doubles it again.
    const double gain = layer->real.uniform_gain / (q->bits == 16 ? 2 : 1);
    const interval bounds = {layer->real.low, layer->real.high};
    const double end = interval_clamp(bounds, gain * reach.low);
    reach = interval_with((interval){end, end}, interval_clamp(bounds, gain * reach.high));
    if (layer->real.function) {
        q->layers[index].extent.clamped = interval_join(q->layers[index].extent.clamped, reach);
        return;
    }
    buffer_facts *facts = &q->buffers[layer->output.buffer];
    facts->seen = interval_join(facts->seen, reach);
    for (int64_t c = 0; c < min64(view_channels(&layer->output), facts->period); c++) {
        interval *seen = &facts->channels[view_channel_element(&layer->output, c) % facts->period];
        *seen = interval_join(*seen, reach);
    }
}

void allow_for_whole_shares(quantizer *q) {
    const layer_program *program = q->program;
    const ir_layer **exponentials = ARENA_NEW(q->scratch, const ir_layer *, program->buffer_count);
    for (int i = 0; i < program->layer_count; i++) {
        const ir_layer *layer = &program->layers[i];
        if (layer->norm.centre == CENTRE_MAXIMUM)
            exponentials[layer->output.buffer] = layer;
        const ir_layer *source = exponentials[layer->input.buffer];
        if (!source || layer->norm.divisor != DIVISOR_SUM ||
            layer->norm.over.buffer != layer->input.buffer)
            continue;
        const bool is_masked =
            source->side_op != SIDE_NONE && !program->buffers[source->side.buffer].constant;
        if (layer_has_matrix(layer) && is_masked)
            allow_for(q, i, q->buffers[layer->matrix.buffer].seen);
        else if (!layer_has_matrix(layer) &&
                 (is_masked ||
                  q->layers[i].extent.peak >= FLAT_SHARE * fabs(layer->real.uniform_gain)))
            allow_for(q, i, (interval){0, 1});
    }
}
