#include "quant/quantizer.h"

const char *describe_layer(const quantizer *q, const ir_layer *layer) {
    if (q->request->model && layer->origin_count > 0)
        return model_describe_origin(q->scratch, q->request->model, layer->origins[0]);
    return arena_format(q->scratch, "layer '%s'", layer->name);
}

int requested_weight_bits(const quantizer *q, int index) {
    const ir_layer *layer = &q->program->layers[index];
    const node_repair *repairs = q->request->repairs;
    if (repairs && layer->origin_count > 0 && repairs[layer->origins[0]].has_fine_weights)
        return q->bits;
    int bits = q->layers[index].weight_bits;
    bits = bits ? bits : q->request->options.weight_bits;
    return bits ? bits : q->bits;
}
