#include "codegen/package/stream/port.h"

#include "ir/layers/views.h"
#include "ir/partition/ends.h"

static bool repeats_after(const stream_port *port, int64_t count, int64_t period) {
    for (int64_t i = period; i < count; i++)
        if (port->scales[i] != port->scales[i - period] ||
            port->centres[i] != port->centres[i - period])
            return false;
    return true;
}

static void find_numbers(arena *pool, const layer_buffer *buffer, stream_port *port) {
    const int64_t count = buffer->channels ? view_elements(&port->order.device) : 1;
    port->zero_point = buffer->zero_point;
    port->scales = ARENA_NEW(pool, double, count);
    port->centres = ARENA_NEW(pool, double, count);
    int64_t at = 0;
    for (view_run run = view_first_run(&port->order.device); at < count; view_next_run(&run))
        for (int64_t i = 0; i < run.count && at < count; i++, at++) {
            const rt_channel channel = buffer_channel(buffer, run.offset + i * run.stride);
            port->scales[at] = buffer->scale / channel.boost;
            port->centres[at] = channel.centre;
        }
    for (port->period = 1; count % port->period || !repeats_after(port, count, port->period);)
        port->period++;
}

stream_port stream_port_of(arena *pool, const package *contents, int index) {
    const stream_interface *streams = contents->streams;
    const layer_segment *segment = contents->program->segments;
    const rt_graph *graph = contents->graph;
    const bool is_input = index < streams->input_count;
    index -= is_input ? 0 : streams->input_count;
    stream_port port = {.wire = is_input ? &streams->inputs[index] : &streams->outputs[index],
                        .is_input = is_input,
                        .order = transfer_in_stream_order(is_input ? &segment->inputs[index]
                                                                   : &segment->outputs[index])};
    const rt_node *core = graph->nodes;
    while (core->op != RT_OP_SEGMENT)
        core++;
    const int value = (is_input ? core->inputs : core->outputs)[port.order.port];
    const port_chain chain = find_port_chain(pool, graph, graph_uses(pool, graph), value, is_input);
    port.is_models_own = chain.port != RT_NO_VALUE;
    port.tensor = &graph->values[port.is_models_own ? chain.port : value];
    port.conversions = chain.nodes;
    port.conversion_count = port.is_models_own ? chain.count : 0;
    find_numbers(pool, &contents->program->buffers[port.order.device.buffer], &port);
    return port;
}

void stream_port_line(const rt_graph *graph, const stream_port *port, double *gain,
                      double *offset) {
    port_line whole = {1, 0};
    for (int i = 0; i < port->conversion_count; i++) {
        const port_line next = line_of_conversion(graph, port->conversions[i]);
        whole = (port_line){whole.gain * next.gain, whole.offset * next.gain + next.offset};
    }
    *gain = port->is_input ? 1 / whole.gain : whole.gain;
    *offset = port->is_input ? -whole.offset / whole.gain : whole.offset;
}
