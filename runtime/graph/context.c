#include "runtime/graph/context.h"

// A context's blocks begin with their size, so that it can count what it holds.
void *rt_allocate(rt_context *context, int64_t count, size_t item_bytes, rt_error *error) {
    size_t bytes = 0;
    size_t *header = NULL;
    if (count >= 0 && !__builtin_mul_overflow(count, item_bytes, &bytes) && bytes < SIZE_MAX / 2) {
        bytes += RT_ALIGNMENT;
        header = context->allocator.allocate(context->allocator.state, bytes);
    }
    if (!header) {
        rt_set_error(error, RT_ERROR_MEMORY,
                     "out of memory: %.0f more bytes are needed, with %zu in use",
                     (double)count * (double)item_bytes, context->used_bytes);
        return NULL;
    }
    *header = bytes;
    context->used_bytes += bytes;
    if (context->used_bytes > context->peak_bytes)
        context->peak_bytes = context->used_bytes;
    return (unsigned char *)header + RT_ALIGNMENT;
}

void rt_release(rt_context *context, void *block) {
    if (!block)
        return;
    size_t *header = (size_t *)((unsigned char *)block - RT_ALIGNMENT);
    context->used_bytes -= *header;
    if (context->allocator.release)
        context->allocator.release(context->allocator.state, header);
}

bool rt_allocate_tensor(rt_context *context, rt_tensor *tensor, rt_error *error) {
    tensor->data = NULL;
    if (!rt_tensor_is_valid(tensor) || !rt_shape_is_known(tensor))
        return rt_fail(error, RT_ERROR_SHAPE, "a tensor cannot have shape %s",
                       rt_shape_text(tensor).text);
    tensor->data = rt_allocate(context, rt_elements(tensor), rt_type_bytes(tensor->type), error);
    return tensor->data != NULL;
}

void rt_release_tensor(rt_context *context, rt_tensor *tensor) {
    rt_release(context, tensor->data);
    tensor->data = NULL;
}

bool rt_call_hook(rt_hook hook, void *state, const rt_call *call, const char *what) {
    if (!hook)
        return rt_fail(call->error, RT_ERROR_HOOK, "there is nothing here to run the %s", what);
    call->error->status = RT_OK;
    if (hook(state, call))
        return true;
    return call->error->status == RT_OK &&
           rt_fail(call->error, RT_ERROR_HOOK, "the %s failed", what);
}
