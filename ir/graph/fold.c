#include "ir/graph/fold.h"

#include "runtime/kernels/interpreter.h"

static void *allocate_in_arena(void *pool, size_t bytes) {
    return arena_alloc(pool, bytes, 1);
}

rt_tensor *fold_call(arena *pool, const rt_call *call) {
    rt_call folded = *call;
    folded.outputs = ARENA_NEW(pool, rt_tensor, call->node->output_count);
    if (rt_op_keeps_order(call->node->op) && call->inputs[0]->data) {
        if (!rt_infer(&folded))
            return NULL;
        folded.outputs[0].data = call->inputs[0]->data;
        return folded.outputs;
    }
    rt_context context = {.allocator = {.allocate = allocate_in_arena, .state = pool}};
    return rt_execute(&context, &folded) ? folded.outputs : NULL;
}
