// Buffers, and how values get into and out of them.
//
// An input or a constant stays where it is, behind any number of views, until a layer needs it. It
// is then put in a buffer in just the order that the layer wants, at no cost to the accelerator.
#pragma once

#include "ir/lower/state.h"

layout row_major(layout_home home, int source, int64_t elements);
bool is_available(const lowering *work, int value);
layout layout_of(lowering *work, int value);
void set_layout(lowering *work, int value, layout place);
layout operand_layout(const operand *source, const rt_tensor *shape);

// A fresh buffer for values like those at `like`, which may be NULL.
layout new_buffer(lowering *work, const char *name, const rt_tensor *shape, const int *order,
                  const layout *like);
// Where a layer should write a value: in a concatenation's buffer, or else a fresh one in that
// order.
layout destination_of(lowering *work, int value, const int *order);
// Its part of a CONCAT's result.
layout part_of_concat(lowering *work, const rt_node *node, int64_t at, int64_t count,
                      const int *order);

// Moves values into a buffer, by a layer or by the driver.
void copy_into(lowering *work, const layout *from, const layout *to);
// The same for a buffer that nothing else writes, which a constant can fill at compile time.
void fill_fresh_buffer(lowering *work, const layout *from, const layout *to);
// The same values in a buffer of their own, in row-major order, which pairs with any layout.
layout flattened(lowering *work, const layout *from);
// A layout in a buffer and with one stride an axis, copied if need be. `inner` is the axis to make
// consecutive in a copy, and with `insist` a reason to make one.
operand settle(lowering *work, const char *name, layout *place, const rt_tensor *shape, int inner,
               bool insist);
// The same for a value, which keeps the copy. Its axes are those of `shape`, to which it
// broadcasts.
operand operand_of(lowering *work, int value, const rt_tensor *shape, int inner, bool insist);
layer_transfer transfer_between(int port, const layer_view *host, const layer_view *device);

// Gives a buffer the scale, if any, that the model gave another.
void keep_numbers(layer_buffer *buffer, const layer_buffer *like);

void lower_quantize(lowering *work);
