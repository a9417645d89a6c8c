// Takes one node through its operator's shape rule and kernel.
#pragma once

#include "runtime/graph/context.h"

// Runs one node, as for constant folding: rt_infer, then the kernel. Outputs are as from rt_run,
// but that one that is not wanted may have NULL data. Failures go to call->error. The input of
// SHAPE needs no data.
bool rt_execute(rt_context *context, const rt_call *call);

// The two halves of rt_execute. After a failure no output holds memory.
bool rt_prepare(rt_context *context, const rt_call *call);
bool rt_compute(rt_context *context, const rt_call *call);
void rt_release_outputs(rt_context *context, const rt_call *call);
