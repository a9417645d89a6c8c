#include "quant/pools.h"

#include "quant/scales.h"

// The pool's results must fall in the same channels of both buffers.
static bool can_stand_for_its_input(const quantizer *q, const ir_layer *layer) {
    const buffer_facts *input = &q->buffers[layer->input.buffer];
    return layer_picks_value(layer) && !layer_seeks_minimum(layer) && layer_selects_values(layer) &&
           !input->from_host && !input->to_host && input->period > 0 &&
           input->period == q->buffers[layer->output.buffer].period &&
           (layer->input.offset - layer->output.offset) % input->period == 0 &&
           view_channel_stride(&layer->input) == view_channel_stride(&layer->output);
}

void find_pooled_buffers(quantizer *q) {
    const layer_program *program = q->program;
    int *readers = ARENA_NEW(q->scratch, int, program->buffer_count);
    for (int i = 0; i < program->layer_count; i++) {
        const layer_view *views[LAYER_MAX_VIEWS];
        for (int v = layer_views(&program->layers[i], views); v-- > 1;)
            readers[views[v]->buffer]++;
    }
    for (const ir_layer *layer = program->layers; layer < program->layers + program->layer_count;
         layer++)
        if (readers[layer->input.buffer] == 1 && can_stand_for_its_input(q, layer))
            q->buffers[layer->input.buffer].pooled_by = layer;
}
