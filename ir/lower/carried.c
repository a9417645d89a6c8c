#include "ir/lower/carried.h"

#include "ir/lower/forward.h"
#include "ir/lower/storage.h"
#include "runtime/kernels/state.h"

static int writes_of(const placing *state, int value) {
    int count = 0;
    for (int i = 0; i < state->uses[value].reader_count; i++)
        count += state->graph.nodes[state->uses[value].readers[i]].op == RT_OP_STATE_WRITE;
    return count;
}

// NO_SEGMENT if the state must pass through the host.
static int keeping_segment(const placing *state, int before, int after) {
    const value_uses *readers = &state->uses[before];
    const int maker = state->uses[after].producer;
    if (maker == NO_NODE || readers->is_output || readers->reader_count == 0 ||
        writes_of(state, after) > 1 || graph_tensor(&state->graph, before)->type != RT_FLOAT32)
        return NO_SEGMENT;
    for (int i = 0; i < readers->reader_count; i++)
        if (state->segments[readers->readers[i]] != state->segments[maker])
            return NO_SEGMENT;
    return state->segments[maker];
}

void find_carried_states(lowering *work) {
    const placing *state = work->state;
    rt_node *nodes = state->graph.nodes, *end = nodes + state->graph.node_count;
    for (rt_node *write = nodes; write < end && state->options->keeps_state; write++) {
        if (write->op != RT_OP_STATE_WRITE)
            continue;
        rt_node *read = nodes;
        while (read->op != RT_OP_STATE_READ || read->attributes.index != write->attributes.index)
            read++;
        const int before = read->outputs[0], after = write->inputs[0];
        const int segment = keeping_segment(state, before, after);
        if (segment == NO_SEGMENT)
            continue;
        read->attributes.function = write->attributes.function = RT_STATE_ON_DEVICE;
        work->values[after].is_carried = true;
        *ARENA_PUSH(work->pool, work->carried, work->carried_count) =
            (carried_state){.before = before, .after = after, .segment = segment};
    }
}

static const rt_node *maker_of(const lowering *work, int value) {
    return &work->graph.nodes[work->uses[value].producer];
}

static void place_state(lowering *work, carried_state *state) {
    const rt_tensor *shape = shape_of(work, state->before);
    const layer_segment *segment = &work->program->segments[work->segment];
    operand_of(work, state->before, shape, NO_AXIS, false);
    state->place = layout_of(work, state->before);
    work->program->buffers[state->place.source].holds_state = true;
    segment->inputs[segment->input_count - 1].stays = true;
    // Parts that are joined in the state's own order can be made in its buffer in the end.
    if (maker_of(work, state->after)->op == RT_OP_CONCAT) {
        int order[RT_MAX_RANK];
        layout_order(&state->place, shape, NO_AXIS, order);
        set_layout(work, state->after,
                   new_buffer(work, work->graph.values[state->after].name, shape, order, NULL));
    }
}

void place_carried_states(lowering *work) {
    for (int i = 0; i < work->carried_count; i++)
        if (work->carried[i].segment == work->segment)
            place_state(work, &work->carried[i]);
}

// The copy into a state must be a layer, and may not read a state, which could have been replaced.
static void set_aside(lowering *work, int value) {
    const layout place = layout_of(work, value);
    if (place.home != IN_BUFFER || work->program->buffers[place.source].holds_state)
        set_layout(work, value, flattened(work, &place));
}

static void store_state(lowering *work, const carried_state *state) {
    const layout next = layout_of(work, state->after);
    copy_into(work, &next, &state->place);
    const value_uses *uses = &work->state->uses[state->after];
    int readers_elsewhere = uses->is_output;
    for (int i = 0; i < uses->reader_count; i++)
        readers_elsewhere += work->state->segments[uses->readers[i]] != work->segment;

    const layout exit =
        row_major(IN_HOST_VALUE, state->after, rt_elements(shape_of(work, state->after)));
    layer_view device, host;
    layout_pair(&state->place, &exit, &device, &host);
    layer_transfer transfer = transfer_between(work->ports->output_count, &host, &device);
    transfer.stays = readers_elsewhere == 1;
    layer_segment *segment = &work->program->segments[work->segment];
    *ARENA_PUSH(work->pool, segment->outputs, segment->output_count) = transfer;
    *ARENA_PUSH(work->pool, work->ports->outputs, work->ports->output_count) = state->after;
}

void store_carried_states(lowering *work) {
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < work->carried_count; i++) {
            const carried_state *state = &work->carried[i];
            if (state->segment != work->segment)
                continue;
            work->node = maker_of(work, state->after);
            if (pass == 0)
                set_aside(work, state->after);
            else
                store_state(work, state);
        }
    }
    forward_into_states(work->program, &work->program->segments[work->segment],
                        work->state->options->has_scratchpad);
}
