// Where a node runs, and what the user and the core have to say in that.
#pragma once

#include "runtime/graph/graph.h"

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
    bool may_move;      // samples may yet send it to the host
} node_placement;

// What is done to one ONNX node for the sake of accuracy.
typedef struct {
    bool on_host;
    // If not 0, the product is done in double width, for values of up to these magnitudes.
    double wide_input, wide_output;
    bool has_fine_weights; // 16 bits, where the settings ask for 8
} node_repair;

// Whether the core has one of its optional units, or could be built with it.
typedef enum { OFFER_NONE, OFFER_IF_WORTH, OFFER_BUILT } unit_offer;

// What a core holds on chip, and how many MACs it does in the time that it takes to read an
// element.
typedef struct {
    int64_t weights, sums;
    double macs_per_read;
} core_capacity;

typedef struct {
    unit_offer row_unit, transposer;
    core_capacity capacity;
    int64_t index_limit;           // the longest axis of an ArgMax or ArgMin: core_index_limit
    const char *const *host_nodes; // ONNX nodes that the user pins to the host, by name
    int host_node_count;
    int activation_bits, multipliers; // of the core
    bool settles_ties;                // it can round an exact tie to even
    bool runs_loops, keeps_state;     // the core has recurrent layers; it has memory that lasts
    bool runs_gates;                  // LAYER_GATE
    bool has_scratchpad;              // its layers hand over sooner there than through a state
    bool on_streaming_core; // it has no driver to finish its work, and no memory that layers share
    const node_repair *repairs; // one for each origin, or NULL
} partition_options;

// "folded", "fused", "accelerator", "host" or "unsupported".
const char *placement_name(placement_kind kind);

// A later placement replaces an earlier one only if it is further down the list of kinds.
void place_origins(node_placement *placements, const rt_node *node, node_placement place);
