// Runs float IR graphs, in memory that the caller provides.
#pragma once

#include "runtime/graph/graph.h"
#include "runtime/graph/memory.h"

// c = a @ b, or c += a @ b, on row-major matrices. a is m x k and b is k x n once transposed.
// Strides count elements from one stored row to the next. No size is 0.
typedef struct {
    int64_t m, n, k;
    const float *a, *b;
    float *c;
    int64_t a_stride, b_stride, c_stride;
    bool transpose_a, transpose_b, accumulate;
} rt_gemm;

// Adds each element's products in order of k, so every machine gives the same bits.
void rt_portable_gemm(const rt_gemm *gemm);

// Returns false on failure, and may first explain with rt_fail(call->error, RT_ERROR_HOOK, ...).
typedef bool (*rt_hook)(void *state, const rt_call *call);

// Any of these may be NULL.
typedef struct {
    rt_hook segment, custom; // the outputs are shaped and allocated, and the hook fills them
    // Sees each node's inputs and outputs once it has run, inside bodies too. An output that is
    // not wanted may have no data.
    rt_hook observe;
    void *state;
} rt_hooks;

// Fill in the first three fields, and leave the rest zero.
typedef struct {
    rt_allocator allocator;
    rt_hooks hooks;
    void (*gemm)(const rt_gemm *gemm); // NULL for rt_portable_gemm

    size_t used_bytes, peak_bytes; // held from the allocator, now and at most
    rt_error error;                // after a failure
} rt_context;

// Runs a well-formed graph. Inputs are only read, and must have the graph's types and ranks and
// its known dimensions. Outputs get their run-time shapes, and data from the allocator that the
// caller gives back with rt_release_tensor. After a failure nothing is left allocated.
rt_status rt_run(rt_context *context, const rt_graph *graph, const rt_tensor *inputs,
                 rt_tensor *outputs);

// Runs one node, as for constant folding: rt_infer, then the kernel. Outputs are as from rt_run,
// but that one that is not wanted may have NULL data. Failures go to call->error. The input of
// SHAPE needs no data.
bool rt_execute(rt_context *context, const rt_call *call);

// Gives a tensor of known shape uninitialised data, which is not NULL even if it has no elements.
bool rt_allocate_tensor(rt_context *context, rt_tensor *tensor, rt_error *error);
void rt_release_tensor(rt_context *context, rt_tensor *tensor); // NULL data is allowed

// Working memory, counted in the peak. NULL when memory has run out, with `error` set.
void *rt_allocate(rt_context *context, int64_t count, size_t item_bytes, rt_error *error);
void rt_release(rt_context *context, void *block); // NULL is allowed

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
