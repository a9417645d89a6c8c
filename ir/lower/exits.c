#include "ir/lower/exits.h"

#include "ir/lower/storage.h"
#include "ir/partition/support.h"
#include "runtime/kernels/dispatch.h"

enum { MOST_NODES_DEEP = 64 };

// Where an input's elements go in the host's tensor, given where the output's do. `at` is how far
// along its axis a CONCAT has come. False if the driver cannot do this node's work.
static bool exit_of_input(const lowering *work, const rt_node *node, int input, int64_t *at,
                          layout *place) {
    const rt_tensor *shape = shape_of(work, node->outputs[0]);
    if (node->op == RT_OP_CONCAT && !work->state->options->on_streaming_core) {
        const int64_t count = shape_of(work, node->inputs[input])->dims[node->attributes.axis];
        *at += count;
        return layout_slice(place, shape, (int)node->attributes.axis, *at - count, 1, count);
    }
    if (node->op != RT_OP_TRANSPOSE)
        return rt_op_keeps_order(node->op);
    layout axes[RT_MAX_RANK], undone[RT_MAX_RANK];
    if (!layout_split(place, shape->rank, shape->dims, axes))
        return false;
    for (int axis = 0; axis < shape->rank; axis++)
        undone[transposed_axis(node, shape->rank, axis)] = axes[axis];
    return layout_join(place, shape->rank, undone);
}

void find_exports(lowering *work) {
    const placing *state = work->state;
    for (int value = 0; value < state->graph.value_count; value++) {
        const value_uses *uses = &state->uses[value];
        if (uses->producer == NO_NODE)
            continue;
        work->values[value].exported = uses->is_output;
        for (int i = 0; i < uses->reader_count; i++)
            work->values[value].exported |=
                state->segments[uses->readers[i]] != state->segments[uses->producer];
    }
}

static bool is_read_in_its_segment(const lowering *work, int value) {
    const value_uses *uses = &work->uses[value];
    for (int i = 0; i < uses->reader_count; i++)
        if (work->segments[uses->readers[i]] == work->segments[uses->producer])
            return true;
    return false;
}

// For a value that nothing but this way out needs.
static void leave_to_driver(lowering *work, int value, const layout *exit, int depth) {
    const int producer = work->uses[value].producer;
    if (producer == NO_NODE || depth == MOST_NODES_DEEP)
        return;
    const rt_node *node = &work->graph.nodes[producer];
    for (int pass = 0; pass < 2; pass++) {
        int64_t at = 0;
        for (int i = 0; i < data_input_count(node); i++) {
            layout place = *exit;
            if (!exit_of_input(work, node, i, &at, &place))
                return;
            if (pass == 1 && only_reader(work, node->inputs[i]))
                leave_to_driver(work, node->inputs[i], &place, depth + 1);
        }
        work->left_to_driver[producer] = true;
    }
}

static layout whole_exit(const lowering *work, int value) {
    return row_major(IN_HOST_VALUE, value, rt_elements(shape_of(work, value)));
}

void plan_exits(lowering *work) {
    work->left_to_driver = ARENA_NEW(work->pool, bool, work->graph.node_count);
    for (int value = 0; value < work->graph.value_count; value++) {
        if (!work->values[value].exported || work->values[value].is_carried ||
            is_read_in_its_segment(work, value))
            continue;
        const layout exit = whole_exit(work, value);
        leave_to_driver(work, value, &exit, 0);
    }
}

static void add_transfer(lowering *work, int value, const layout *exit) {
    layer_segment *segment = &work->program->segments[work->segment];
    layout place = layout_of(work, value);
    if (place.home != IN_BUFFER)
        settle(work, work->graph.values[value].name, &place, shape_of(work, value), NO_AXIS, false);
    layer_view device, host;
    // The driver reads only the work area, and a segment with no layer would never run. A state
    // will have been replaced by the time that the driver reads.
    const layer_buffer *buffer = &work->program->buffers[place.source];
    if (buffer->constant || buffer->holds_state ||
        work->program->layer_count == segment->first_layer ||
        !layout_pair(&place, exit, &device, &host)) {
        place = flattened(work, &place);
        layout_pair(&place, exit, &device, &host);
    }
    *ARENA_PUSH(work->pool, segment->outputs, segment->output_count) =
        transfer_between(work->ports->output_count - 1, &host, &device);
}

static void export_part(lowering *work, int value, const layout *exit) {
    const int producer = work->uses[value].producer;
    if (producer == NO_NODE || work->segments[producer] != work->segment ||
        !work->left_to_driver[producer]) {
        add_transfer(work, value, exit);
        return;
    }
    const rt_node *node = &work->graph.nodes[producer];
    int64_t at = 0;
    for (int i = 0; i < data_input_count(node); i++) {
        layout place = *exit;
        exit_of_input(work, node, i, &at, &place);
        export_part(work, node->inputs[i], &place);
    }
}

void export_value(lowering *work, int value) {
    const layout exit = whole_exit(work, value);
    *ARENA_PUSH(work->pool, work->ports->outputs, work->ports->output_count) = value;
    export_part(work, value, &exit);
}
