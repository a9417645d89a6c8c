#include "codegen/tiled/core/kinds.h"

#include "base/numbers.h"
#include "codegen/target/core.h"
#include "codegen/tiled/format/format.h"

static const struct {
    int mode;
    unsigned units;
} kinds[] = {
    [LAYER_CONV] = {MODE_DENSE, 0},
    [LAYER_MATMUL] = {MODE_DENSE, 0},
    [LAYER_DEPTHWISE] = {MODE_DEPTHWISE, UNIT_DEPTHWISE},
    [LAYER_GATE] = {MODE_DEPTHWISE, UNIT_DEPTHWISE},
    [LAYER_SUM] = {MODE_SUM, UNIT_VECTOR},
    [LAYER_FILTER] = {MODE_SUM, UNIT_VECTOR},
    [LAYER_MAX] = {MODE_EXTREMUM, UNIT_VECTOR | UNIT_EXTREMUM},
    [LAYER_MIN] = {MODE_EXTREMUM, UNIT_VECTOR | UNIT_EXTREMUM},
    [LAYER_ARGMAX] = {MODE_INDEX, UNIT_VECTOR | UNIT_EXTREMUM | UNIT_INDEX},
    [LAYER_ARGMIN] = {MODE_INDEX, UNIT_VECTOR | UNIT_EXTREMUM | UNIT_INDEX},
};

int layer_mode(const ir_layer *layer) {
    return kinds[layer->kind].mode;
}

bool has_narrow_weights(const ir_layer *layer, int activation_bits) {
    return layer_has_weights(layer) && layer_mixes_channels(layer) &&
           layer->fixed.weight_bits == 8 && activation_bits == 16;
}

unsigned units_needed(const layer_program *program) {
    unsigned units = 0;
    for (int i = 0; i < program->layer_count; i++) {
        const ir_layer *layer = &program->layers[i];
        units |= kinds[layer->kind].units;
        if (layer->side_op != SIDE_NONE)
            units |= UNIT_SIDE;
        if (layer->real.function || layer->fixed.scaling.table)
            units |= UNIT_TABLE;
        if (layer_normalizes(layer) || layer->fixed.scaling.side_by_channel)
            units |= UNIT_ROWS;
        if (matrix_is_transposed(layer))
            units |= UNIT_TRANSPOSE;
        if (has_narrow_weights(layer, program->activation_bits))
            units |= UNIT_NARROW_WEIGHTS;
        if (layer->input.is_wide || layer->output.is_wide)
            units |= UNIT_WIDE;
    }
    return units;
}
