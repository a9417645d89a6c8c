// From a layer in a tensor's own axes to one in batch, rows, columns and channels.
#pragma once

#include "ir/lower/state.h"

// A layer in the axes of the tensor that it makes, while more work can still be fused into it.
typedef struct {
    ir_layer layer; // all but the views
    rt_tensor shape;
    int value; // the one that it makes so far, or RT_NO_VALUE
    int64_t input_dims[RT_MAX_RANK];
    operand input, side, divisor;
    int64_t divisor_length;                  // of its rows, or 0 if the layer has no divisor's view
    int row_axis, column_axis, channel_axis; // any may be NO_AXIS
    // Its sums are whole steps of a model's own scale, too coarse for a bias or a channel's gain.
    bool has_coarse_sums;
    int order[RT_MAX_RANK]; // of the result in memory
} draft;

// A layer for the current node, with no views, no window and no arithmetic.
ir_layer plain_layer(lowering *work, layer_kind kind);
// A draft for the current node, with its channels where the input's are consecutive. It copies.
draft draft_begin(lowering *work, layer_kind kind, const operand *input,
                  const rt_tensor *input_shape, const rt_tensor *shape, int row_axis,
                  int column_axis);
void draft_set_channel_axis(draft *next, int axis);
// The layer that writes the draft's result to `to`.
ir_layer draft_to_layer(const draft *next, const layout *to);
void add_layer(lowering *work, ir_layer layer);
void add_copy(lowering *work, const layer_view *from, const layer_view *to);
// Notes that the draft does a node's work too, and so makes that node's value.
void absorb(lowering *work, draft *next, const rt_node *node);
