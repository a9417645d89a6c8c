// Turns the accelerator's nodes into layers. What the files of this folder share.
#pragma once

#include "ir/lower/layout.h"
#include "ir/partition/placing.h"

// The values of the host graph that a segment reads and makes, by port.
typedef struct {
    int *inputs, *outputs;
    int input_count, output_count;
} segment_ports;

// Returns each segment's ports.
segment_ports *lower_segments(const placing *state, layer_program *program,
                              node_placement *placements);

// A later placement replaces an earlier one only if it is further down the list of kinds.
void place_origins(node_placement *placements, const rt_node *node, node_placement place);

typedef struct {
    layout place;
    int placed_in; // the segment for which `place` holds, plus one
    int port;      // likewise, as an input
    int ported_in;
    bool exported;    // the host or a later segment reads it
    int wanted_inner; // the axis that its readers would have consecutive, or NO_AXIS
    int joined_by;    // the CONCAT in whose buffer it is to be made, or NO_NODE
    int64_t joined_at;
} lowered_value;

typedef struct {
    arena *pool;
    const placing *state;
    rt_graph
        graph; // the accelerator's nodes in running order, rewritten, with chunks for unknown rows
    int *segments; // by node
    value_uses *uses;
    lowered_value *values;
    bool *absorbed;       // by node: an earlier layer has done its work
    bool *left_to_driver; // by node: the copy out of the segment does its work
    layer_program *program;
    node_placement *placements;
    int segment;
    segment_ports *ports; // the current segment's
    const rt_node *node;  // the one being lowered
} lowering;

static inline const rt_tensor *shape_of(const lowering *work, int value) {
    return graph_tensor(&work->graph, value);
}

static inline int axis_from_front(int64_t axis, int rank) {
    return (int)(axis < 0 ? axis + rank : axis);
}

// The axis of a TRANSPOSE's input that becomes an axis of its output.
static inline int transposed_axis(const rt_node *node, int rank, int axis) {
    const rt_integers *axes = &node->attributes.axes;
    return axes->count ? axis_from_front(axes->values[axis], rank) : rank - 1 - axis;
}

// The node of this segment that alone reads a value, or NULL.
const rt_node *only_reader(const lowering *work, int value);

// rewrite.c: fills `graph` and `segments`, in terms of the fewer operators that lowering knows.
void rewrite_for_lowering(lowering *work);

// preferences.c: fills `wanted_inner` and `joined_by`.
void plan_layouts(lowering *work);

// exits.c: fills `exported` and `left_to_driver`, and makes the transfers of an exported value.
void plan_exits(lowering *work);
void export_value(lowering *work, int value);

// storage.c

// A tensor in a buffer, with one stride for each axis of a shape.
typedef struct {
    int buffer;
    int64_t offset;
    int64_t strides[RT_MAX_RANK];
} operand;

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

// draft.c

// A layer in the axes of the tensor that it makes, while more work can still be fused into it.
typedef struct {
    ir_layer layer; // all but the views
    rt_tensor shape;
    int value; // the one that it makes so far, or RT_NO_VALUE
    int64_t input_dims[RT_MAX_RANK];
    operand input, side;
    int row_axis, column_axis, channel_axis; // any may be NO_AXIS
    int order[RT_MAX_RANK];                  // of the result in memory
} draft;

// A draft for the current node, with its channels where the input's are consecutive. It copies.
draft draft_begin(lowering *work, layer_kind kind, const operand *input,
                  const rt_tensor *input_shape, const rt_tensor *shape, int row_axis,
                  int column_axis);
void draft_set_channel_axis(draft *next, int axis);
// The layer that writes the draft's result to `to`.
ir_layer draft_to_layer(const draft *next, const layout *to);
void add_layer(lowering *work, ir_layer layer);
void add_copy(lowering *work, const layer_view *from, const layer_view *to);
// Fuses what follows, and finds the result a place, which it returns.
layout draft_close(lowering *work, draft *next);
void draft_finish(lowering *work, draft *next);

// fuse.c

// Absorbs a node that reads `input`, whose values the draft makes, and perhaps others beside it.
bool fuse_node(lowering *work, draft *next, int input, const rt_node *node);
void fuse_readers(lowering *work, draft *next);
void absorb(lowering *work, draft *next, const rt_node *node);
// The axis of `shape` along which a constant varies: NO_AXIS for none, SEVERAL_AXES for more.
enum { SEVERAL_AXES = -2 };
int varying_axis(const rt_tensor *constant, const rt_tensor *shape);

// tables.c

// Nodes that together are a function of one value.
typedef struct {
    int nodes[64];
    int count; // 0 if there is no such function
    bool branches, curved;
} pointwise_region;

// The largest that includes `head` or, if that is NULL, every reader of the value.
pointwise_region find_pointwise_region(const lowering *work, int value, const rt_node *head);
void fuse_table(lowering *work, draft *next, int value, const pointwise_region *region);

// One for each family of operators.
void lower_conv(lowering *work);
void lower_matmul(lowering *work);
void lower_pool(lowering *work);
void lower_reduce(lowering *work);
void lower_elementwise(lowering *work);
void lower_quantize(lowering *work);
void lower_rearrangement(lowering *work);
void lower_slice(lowering *work);
void lower_concat(lowering *work);
void lower_gather(lowering *work);
void lower_pad(lowering *work);
void lower_resize(lowering *work);

// filters.c: the positions `sources` along one axis of a tensor, whose shape it updates. The last
// step of a node passes the `value` that it makes.
void select_along(lowering *work, layout *place, rt_tensor *shape, int axis, const int64_t *sources,
                  int64_t count, int value);

// Gives a buffer the scale, if any, that the model gave another.
static inline void keep_numbers(layer_buffer *buffer, const layer_buffer *like) {
    buffer->given_scale = like->given_scale;
    buffer->given_zero_point = like->given_zero_point;
    buffer->given_bits = like->given_bits;
    buffer->holds_indices = like->holds_indices;
}
