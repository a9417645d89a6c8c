// Decides where each node runs, and lowers the accelerator's share to layers. It needs no samples,
// so `coverage` and `compile` make the same decisions, but for the repairs that samples call for.
#pragma once

#include "base/diag.h"
#include "ir/graph/model.h"
#include "ir/layers/layer.h"
#include "ir/partition/host_work.h"
#include "ir/partition/placement.h"

typedef struct {
    // The model's inputs and outputs, in order. Segment i of the program is the RT_OP_SEGMENT node
    // whose `index` is i; they run in order. It holds no constant that only layers use.
    rt_graph *host;
    layer_program *program;     // with real numbers; it may have no segments
    node_placement *placements; // one for each of the model's origins
    int64_t macs, accelerated_macs;
    int uncounted_nodes;      // unsupported or custom ones, whose work `macs` leaves out
    int64_t further_row_macs; // of those, what calibration added for rows known only at run time
    bool settles_ties;        // as the options had it
    host_work on_host;
    bool host_dominates; // its time will probably exceed the core's
} partition;

// The model is not changed, and the result borrows from it. Unsupported nodes are allowed, though
// the host graph cannot then run. Fails only when `host_nodes` names no node of the model.
bool partition_model(arena *pool, diag *log, const ir_model *model,
                     const partition_options *options, partition *result);

// Whether the row unit that the options offer would save a round trip to the host.
bool partition_needs_row_unit(const ir_model *model, const partition_options *options);
