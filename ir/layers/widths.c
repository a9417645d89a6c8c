#include "ir/layers/widths.h"

#include <stddef.h>

void program_mark_wide_views(layer_program *program) {
    for (ir_layer *layer = program->layers; layer < program->layers + program->layer_count;
         layer++) {
        const layer_view *views[LAYER_MAX_VIEWS];
        for (int v = layer_views(layer, views); v-- > 0;)
            ((layer_view *)views[v])->is_wide = program->buffers[views[v]->buffer].is_wide;
    }
}

const char *layer_width_problem(const ir_layer *layer, int activation_bits) {
    if (layer_has_matrix(layer) && layer->matrix.is_wide)
        return "its matrix is wider than the core's weights";
    if (layer->side_op == SIDE_NONE)
        return NULL;
    if (layer->side.is_wide != layer->output.is_wide)
        return "its second operand and its results differ in width";
    const bool has_narrow_mask =
        layer_normalizes(layer) && activation_bits * view_width(&layer->side) < 16;
    return has_narrow_mask ? "its mask has fewer than 16 bits" : NULL;
}
