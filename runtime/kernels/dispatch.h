// Takes one node through its operator's shape rule and kernel.
#pragma once

#include "runtime/graph/context.h"

bool rt_op_keeps_order(rt_op op);
bool rt_op_is_view(rt_op op);

// Checks the number of inputs and outputs, the attributes, the types and the shapes, and sets each
// output's type, rank and dimensions as far as they can be known; `data` becomes NULL. Inputs have
// known types, and may have unknown ranks, dimensions and values. For IF and LOOP it reads the
// types and shapes recorded in the bodies' values, so infer those first.
bool rt_infer(const rt_call *call);

// Runs one node, as for constant folding: rt_infer, then the kernel. Outputs are as from rt_run,
// but that one that is not wanted may have NULL data. Failures go to call->error. The input of
// SHAPE needs no data.
bool rt_execute(rt_context *context, const rt_call *call);

// The two halves of rt_execute. After a failure no output holds memory.
bool rt_prepare(rt_context *context, const rt_call *call);
bool rt_compute(rt_context *context, const rt_call *call);
void rt_release_outputs(rt_context *context, const rt_call *call);
