#include "report/state.h"

#include "runtime/kernels/state.h"

int report_states(arena *pool, const partition *parts, kept_state **states) {
    const rt_graph *graph = parts->host;
    const rt_node *end = graph->nodes + graph->node_count;
    int count = 0;
    *states = NULL;
    for (const rt_node *read = graph->nodes; read < end; read++)
        for (const rt_node *write = read; read->op == RT_OP_STATE_READ && write < end; write++)
            if (write->op == RT_OP_STATE_WRITE && write->attributes.index == read->attributes.index)
                *ARENA_PUSH(pool, *states, count) =
                    (kept_state){read->name, write->name, read->declared,
                                 read->attributes.function == RT_STATE_ON_DEVICE};
    return count;
}

const char *report_kept_constants(const partition *parts, const hardware_plan *plan) {
    bool all = true, any = false;
    for (int i = 0; plan->segments && i < parts->program->segment_count; i++) {
        all &= plan->segments[i].keeps_all;
        any |= plan->segments[i].kept_loads > 0;
    }
    return !any ? "none" : all ? "all" : "some";
}
