// What a streaming core's port means to the model: its tensor, order and numbers.
#pragma once

#include "codegen/package/contents.h"

typedef struct {
    const stream_wire *wire;
    bool is_input;
    layer_transfer order;
    // The model's own input or output, unless host nodes lie between; then the core's side of them.
    const rt_value *tensor;
    bool is_models_own;
    const rt_node *
        *conversions; // between that tensor and the core's, in the order in which they run
    int conversion_count;
    // Element e of the stream: the core's real number = centre + scale * (integer - zero point),
    // with the numbers at e % period.
    double *scales, *centres;
    int64_t period;
    int32_t zero_point;
} stream_port;

// Ports count the inputs, then the outputs.
stream_port stream_port_of(arena *pool, const package *contents, int index);

// The line that the conversions follow, rounding apart: tensor's value = offset + gain * core's.
void stream_port_line(const rt_graph *graph, const stream_port *port, double *gain, double *offset);
