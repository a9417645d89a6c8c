// Decides where each node runs, and lowers the accelerator's share to layers. It needs no samples,
// so `coverage` and `compile` make the same decisions.
#pragma once

#include "base/diag.h"
#include "ir/graph/model.h"
#include "ir/layers/layer.h"

// An ONNX node that became several IR nodes takes the latest of their placements in this list.
typedef enum {
    PLACEMENT_FOLDED, // no run-time work of its own
    PLACEMENT_FUSED,  // done within another node's layer
    PLACEMENT_ACCELERATOR,
    PLACEMENT_HOST,
    PLACEMENT_UNSUPPORTED,
    PLACEMENT_COUNT,
} placement_kind;

enum { NO_SEGMENT = -1 };

typedef struct {
    placement_kind kind;
    const char *reason; // never NULL; "" for a node that simply has its own layers
    int segment;        // the accelerator segment that it is part of, or NO_SEGMENT
} node_placement;

typedef struct {
    int64_t index_limit;           // the longest axis of an ArgMax or ArgMin: core_index_limit
    const char *const *host_nodes; // ONNX nodes that the user pins to the host, by name
    int host_node_count;
} partition_options;

typedef struct {
    // The model's inputs and outputs, in order. Segment i of the program is the RT_OP_SEGMENT node
    // whose `index` is i; they run in order. It holds no constant that only layers use.
    rt_graph *host;
    layer_program *program;     // with real numbers; it may have no segments
    node_placement *placements; // one for each of the model's origins
    int64_t macs, accelerated_macs;
} partition;

// The model is not changed, and the result borrows from it. Unsupported nodes are allowed, though
// the host graph cannot then run. Fails only when `host_nodes` names no node of the model.
bool partition_model(arena *pool, diag *log, const ir_model *model,
                     const partition_options *options, partition *result);

// "folded", "fused", "accelerator", "host" or "unsupported".
const char *placement_name(placement_kind kind);
