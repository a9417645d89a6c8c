// Where a tensor's elements lie, in row-major order, whatever its shape is taken to be.
//
// A layout is a list of parts, each a size and a stride. Since it knows no shape, Reshape is free.
// Transpose, Slice and Expand are free whenever the parts can be cut at the shape's axes.
#pragma once

#include "ir/layers/layer.h"
#include "runtime/graph/tensor.h"

enum { LAYOUT_MOST_PARTS = VIEW_MAX_RANK, NO_AXIS = -1 };

// What the offset and the strides count in.
typedef enum { NOWHERE, IN_BUFFER, IN_HOST_VALUE, IN_CONSTANT_VALUE } layout_home;

typedef struct {
    int64_t size, stride;
} layout_part;

// No part has size 1, and no two neighbours could be one.
typedef struct {
    layout_home home;
    int source; // a buffer's or a value's number
    int64_t offset;
    int count;
    layout_part parts[LAYOUT_MOST_PARTS];
} layout;

// False if there is no room for another part.
bool layout_append(layout *place, layout_part part);

// `place` with new parts, one for each axis.
layout layout_with_strides(layout place, int rank, const int64_t *dims, const int64_t *strides);

// Cuts a layout at a shape's axes, each of which gets a layout of its own. False if it cannot.
bool layout_split(const layout *place, int rank, const int64_t *dims, layout *axes);
bool layout_join(layout *place, int rank, const layout *axes);

// False unless each axis has one stride. An axis of size 1 gets 0.
bool layout_strides(const layout *place, int rank, const int64_t *dims, int64_t *strides);

// Takes `count` positions of one axis, `stride` apart. False if that is no layout.
bool layout_slice(layout *place, const rt_tensor *shape, int axis, int64_t start, int64_t stride,
                  int64_t count);

// Puts the parts of one axis in memory's order. Returns where each position has gone in that order.
layout layout_sort(layout *axis);

// Views of two layouts with the same sizes, which pair their elements. False if there are none.
bool layout_pair(const layout *a, const layout *b, layer_view *a_view, layer_view *b_view);

int64_t layout_index(const layout *place, int64_t element);
bool layout_equal(const layout *a, const layout *b);

// The axes from the outermost in memory to the innermost, but with `inner` last if it is not
// NO_AXIS.
void order_by_strides(int rank, const int64_t *strides, int inner, int *order);
void layout_order(const layout *place, const rt_tensor *shape, int inner, int *order);

// Strides that pack the axes in that order. Returns the number of elements.
int64_t dense_strides(int rank, const int64_t *dims, const int *order, int64_t *strides);

// A tensor in a buffer, with one stride for each axis of a shape.
typedef struct {
    int buffer;
    int64_t offset;
    int64_t strides[RT_MAX_RANK];
} operand;

// The axis of `shape` along which a constant varies: NO_AXIS for none, SEVERAL_AXES for more.
enum { SEVERAL_AXES = -2 };
int varying_axis(const rt_tensor *constant, const rt_tensor *shape);
