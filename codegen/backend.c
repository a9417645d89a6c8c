#include "codegen/backend.h"

stream_buses stream_buses_of(arena *pool, const stream_interface *streams) {
    stream_buses buses = {.input_count = streams ? streams->input_count : 0};
    for (int i = 0; streams && i < streams->input_count + streams->output_count; i++) {
        const bool is_output = i >= streams->input_count;
        const stream_wire *wire =
            is_output ? &streams->outputs[i - streams->input_count] : &streams->inputs[i];
        *ARENA_PUSH(pool, buses.items, buses.count) =
            (stream_bus){wire->signal, is_output, (int)stream_beat_bytes(wire),
                         wire->beats * stream_beat_bytes(wire)};
    }
    return buses;
}
