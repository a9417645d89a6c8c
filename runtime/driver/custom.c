#include "runtime/driver/custom.h"

#include <string.h>

_Static_assert((int)RT_MAX_RANK == (int)O2R_MAX_RANK, "the public tensor must hold every shape");

o2r_tensor rt_export_tensor(const rt_tensor *tensor) {
    o2r_tensor result = {.type = (int32_t)tensor->type, .rank = tensor->rank, .data = tensor->data};
    for (int axis = 0; axis < tensor->rank; axis++)
        result.dims[axis] = tensor->dims[axis];
    return result;
}

bool rt_call_custom(void *functions, const rt_call *call) {
    const rt_node *node = call->node;
    const char *symbol = node->attributes.symbol ? node->attributes.symbol : "";
    const rt_custom_function *entry = functions;
    while (entry && entry->symbol && strcmp(entry->symbol, symbol) != 0)
        entry++;
    if (!entry || !entry->symbol)
        return rt_fail(call->error, RT_ERROR_HOOK, "the C function %s is not linked in", symbol);
    if (node->input_count + node->output_count > RT_CUSTOM_MAX_OPERANDS)
        return rt_fail(call->error, RT_ERROR_HOOK,
                       "a custom operator may have at most %d inputs, attributes and outputs",
                       RT_CUSTOM_MAX_OPERANDS);

    o2r_tensor operands[RT_CUSTOM_MAX_OPERANDS] = {{0}}, *outputs = operands + node->input_count;
    for (int i = 0; i < node->input_count; i++)
        if (call->inputs[i])
            operands[i] = rt_export_tensor(call->inputs[i]);
    for (int i = 0; i < node->output_count; i++) {
        outputs[i] = rt_export_tensor(&call->outputs[i]);
        // What the function leaves unwritten must still be the same on every machine.
        if (outputs[i].data)
            memset(outputs[i].data, 0, (size_t)rt_bytes(&call->outputs[i]));
    }
    int result = entry->function(operands, node->input_count, outputs, node->output_count);
    return result == 0 ||
           rt_fail(call->error, RT_ERROR_HOOK, "the C function %s returned %d", symbol, result);
}
