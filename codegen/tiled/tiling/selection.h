// Copies that pick or interleave channels, as convolutions whose weights do the picking.
//
// The vector unit keeps each element in its lane, so it makes such a copy an element a clock, often
// from loads of one element each. The array can take any input lane to any output lane.
#pragma once

#include "base/arena.h"
#include "codegen/tiled/core/machine.h"
#include "ir/layers/layer.h"

typedef struct {
    ir_layer *layers;
    int count;
} selections;

// Layers that write the same bits to the same places as this one. Most layers have none.
selections selections_for(arena *pool, const layer_program *program, const ir_layer *layer,
                          const core_config *core);
