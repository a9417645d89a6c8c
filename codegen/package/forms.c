#include "codegen/package/forms.h"

#include "ir/partition/support.h"
#include "runtime/driver/ports.h"

// The one scale that the transfers of a value share, if they do.
typedef struct {
    const layer_buffer *buffer;
    bool mixed, by_channel;
    bool meets_host, needs_host; // a host node reads or makes it; one that the core could never run
} port_neighbours;

static void meet_transfers(port_neighbours *found, const layer_program *program,
                           const layer_transfer *transfers, int count, int port) {
    for (int i = 0; i < count; i++) {
        if (transfers[i].port != port)
            continue;
        const layer_buffer *buffer = &program->buffers[transfers[i].device.buffer];
        found->mixed |= buffer->holds_indices || buffer->is_wide ||
                        (found->buffer && (found->buffer->scale != buffer->scale ||
                                           found->buffer->zero_point != buffer->zero_point));
        found->by_channel |= buffer->channels != NULL || buffer->is_wide;
        found->buffer = buffer;
    }
}

static port_neighbours find_neighbours(const package *contents, int port) {
    const rt_graph *graph = contents->graph;
    bool is_input = port < graph->input_count;
    int value = (int)(rt_port_value(graph, port) - graph->values);
    port_neighbours found = {0};
    for (const rt_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        for (int i = 0; i < (is_input ? node->input_count : node->output_count); i++) {
            if ((is_input ? node->inputs : node->outputs)[i] != value)
                continue;
            if (node->op != RT_OP_SEGMENT) {
                found.meets_host = true;
                found.needs_host |= !accelerator_has_unit(node->op);
                continue;
            }
            const layer_segment *segment = &contents->program->segments[node->attributes.index];
            meet_transfers(&found, contents->program, is_input ? segment->inputs : segment->outputs,
                           is_input ? segment->input_count : segment->output_count, i);
        }
    }
    return found;
}

// A program must still compile when a port's nodes have moved to the host for accuracy, or when
// its buffers have got unlike scales or 16 bits. So such a port keeps a form, which covers its own
// range.
integer_form port_integer_form(const package *contents, int port) {
    const rt_tensor *tensor = &rt_port_value(contents->graph, port)->tensor;
    port_neighbours found = find_neighbours(contents, port);
    if (tensor->type != RT_FLOAT32 || !rt_shape_is_known(tensor) || found.needs_host)
        return (integer_form){0};
    if (rt_port_is_direct(contents->graph, port) && found.buffer && !found.mixed)
        return (integer_form){found.buffer->scale, found.buffer->zero_point, found.by_channel};
    if (!contents->port_ranges || (!found.meets_host && !found.by_channel))
        return (integer_form){0};
    int bits = contents->program->activation_bits;
    interval range = contents->port_ranges[port];
    double reach = interval_is_empty(range) ? 0 : interval_magnitude(range) * (bits == 16 ? 2 : 1);
    return (integer_form){(reach > 0 ? reach : 1) / signed_range(bits).high, 0, true};
}
