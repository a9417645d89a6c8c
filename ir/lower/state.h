// The state that the passes of lowering share.
#pragma once

#include "ir/lower/layout.h"
#include "ir/partition/placing.h"

// The values of the host graph that a segment reads and makes, by port.
typedef struct {
    int *inputs, *outputs;
    int input_count, output_count;
} segment_ports;

typedef struct {
    layout place;
    int placed_in; // the segment for which `place` holds, plus one
    int port;      // likewise, as an input
    int ported_in;
    bool exported;    // the host or a later segment reads it
    bool is_carried;  // it is the next run's state, and stays on the device
    int wanted_inner; // the axis that its readers would have consecutive, or NO_AXIS
    int joined_by;    // the CONCAT in whose buffer it is to be made, or NO_NODE
    int64_t joined_at;
} lowered_value;

// A state that stays on the device: the values before and after a run of its segment.
typedef struct {
    int before, after, segment;
    layout place;
} carried_state;

typedef struct {
    arena *pool;
    const placing *state;
    // The accelerator's nodes in running order, rewritten, with chunks for unknown rows.
    rt_graph graph;
    int *segments; // by node
    value_uses *uses;
    lowered_value *values;
    bool *absorbed;       // by node: an earlier layer has done its work
    bool *left_to_driver; // by node: the copy out of the segment does its work
    carried_state *carried;
    int carried_count;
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
static inline const rt_node *only_reader(const lowering *work, int value) {
    const int reader = sole_reader(&work->uses[value]);
    return reader == NO_NODE || work->values[value].exported ? NULL : &work->graph.nodes[reader];
}
