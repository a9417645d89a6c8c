// What a run of a graph gets from its caller: memory, hooks and a matrix product.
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

// What one run of a graph leaves for the next. runtime/kernels/state.h gives its size.
typedef struct {
    void *values; // zeros at the start of a sequence
    int64_t bytes;
    bool has_device; // which keeps those states that it can, so that they are not copied here
} rt_state;

// Fill in the first four fields, and leave the rest zero.
typedef struct {
    rt_allocator allocator;
    rt_hooks hooks;
    void (*gemm)(const rt_gemm *gemm); // NULL for rt_portable_gemm
    rt_state state;

    size_t used_bytes, peak_bytes; // held from the allocator, now and at most
    rt_error error;                // after a failure
} rt_context;

// Gives a tensor of known shape uninitialised data, which is not NULL even if it has no elements.
bool rt_allocate_tensor(rt_context *context, rt_tensor *tensor, rt_error *error);
void rt_release_tensor(rt_context *context, rt_tensor *tensor); // NULL data is allowed

// Working memory, counted in the peak. NULL when memory has run out, with `error` set.
void *rt_allocate(rt_context *context, int64_t count, size_t item_bytes, rt_error *error);
void rt_release(rt_context *context, void *block); // NULL is allowed

// A NULL hook fails. `what` names its job, for the message.
bool rt_call_hook(rt_hook hook, void *state, const rt_call *call, const char *what);
