// Runs float IR graphs, in memory that the caller provides.
#pragma once

#include "runtime/kernels/dispatch.h"

// Runs a well-formed graph. Inputs are only read, and must have the graph's types and ranks and
// its known dimensions. Outputs get their run-time shapes, and data from the allocator that the
// caller gives back with rt_release_tensor. After a failure nothing is left allocated.
rt_status rt_run(rt_context *context, const rt_graph *graph, const rt_tensor *inputs,
                 rt_tensor *outputs);

typedef struct rt_slot rt_slot;

// rt_run in steps, for a caller that has other work to do between nodes. Failures go to
// context->error. After rt_begin succeeds, end with rt_finish or rt_abandon, whatever happens.
typedef struct {
    rt_context *context;
    const rt_graph *graph;
    int next_node; // the run is complete when this is graph->node_count
    rt_call call;

    rt_slot *slots;
    const rt_tensor **operands;
    bool node_is_open;
} rt_frame;

// The inputs' data must stay valid until the run ends.
bool rt_begin(rt_frame *frame, rt_context *context, const rt_graph *graph, const rt_tensor *inputs);
bool rt_step(rt_frame *frame); // runs the next node

// In place of rt_step for a SEGMENT: rt_open_node sets frame->call with allocated outputs, the
// caller fills them in its own time, and rt_close_node moves on.
bool rt_open_node(rt_frame *frame);
bool rt_close_node(rt_frame *frame);

bool rt_finish(rt_frame *frame, rt_tensor *outputs); // of a complete run; frees the frame
void rt_abandon(rt_frame *frame);                    // harmless on a zeroed or finished frame
