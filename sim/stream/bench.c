#include "sim/stream/bench.h"

#include "base/numbers.h"
#include "codegen/boards/ports.h"
#include "sim/verilate.h"

#include <inttypes.h>

// Verilator then gives both ports as arrays of whole words.
enum { PORT_GRAIN_BYTES = 16 };

bench_layout bench_lay_out(arena *pool, const package *contents) {
    const stream_interface *all = contents->streams;
    bench_layout layout = {all, NULL, all->input_count + all->layer_count + all->output_count, 1,
                           0};
    layout.streams = ARENA_NEW(pool, bench_stream, layout.stream_count);
    for (int i = 0; i < layout.stream_count; i++) {
        bench_stream *stream = &layout.streams[i];
        const bool is_input = bench_is_input(&layout, i), is_output = bench_is_output(&layout, i);
        const int layer = i - all->input_count;
        size_t *sender = is_input ? &layout.drive_bytes : &layout.watch_bytes;
        size_t *receiver = is_input ? &layout.watch_bytes : &layout.drive_bytes;
        stream->wire = is_input    ? &all->inputs[i]
                       : is_output ? &all->outputs[layer - all->layer_count]
                                   : &all->layers[layer];
        stream->name = is_input || is_output ? arena_format(pool, "port %s", stream->wire->signal)
                                             : arena_format(pool, "layer %d '%s'", layer,
                                                            contents->program->layers[layer].name);
        stream->sender_at = *sender;
        *sender += 1 + (size_t)stream_beat_bytes(stream->wire);
        stream->receiver_at = (*receiver)++;
    }
    layout.drive_bytes = (size_t)round_up((int64_t)layout.drive_bytes, PORT_GRAIN_BYTES);
    layout.watch_bytes = (size_t)round_up((int64_t)layout.watch_bytes, PORT_GRAIN_BYTES);
    return layout;
}

static const char *bench_source(arena *pool, const bench_layout *layout) {
    text out = {.pool = pool}, probes = out;
    text_print(
        &out,
        "module bench (input wire aclk, input wire [%zu:0] drive, output wire [%zu:0] watch);\n"
        "    " RTL_TOP_MODULE " core (.aclk(aclk), .aresetn(!drive[0])",
        8 * layout->drive_bytes - 1, 8 * layout->watch_bytes - 1);
    for (int i = 0; i < layout->stream_count; i++) {
        const stream_wire *wire = layout->streams[i].wire;
        const size_t at = 8 * layout->streams[i].sender_at;
        const bool is_input = bench_is_input(layout, i);
        const char *name = wire->signal, *sent = is_input ? "drive" : "watch";
        if (is_input || bench_is_output(layout, i))
            text_print(
                &out,
                ",\n        .%s_tvalid(%s[%zu]), .%s_tlast(%s[%zu]), .%s_tdata(%s[%zu+:%" PRId64
                "]), .%s_tready(%s[%zu])",
                name, sent, at, name, sent, at + 1, name, sent, at + 8, 8 * stream_beat_bytes(wire),
                name, is_input ? "watch" : "drive", 8 * layout->streams[i].receiver_at);
        else
            text_print(&probes,
                       "    assign watch[%zu] = core.%s_valid, watch[%zu+:%" PRId64
                       "] = core.%s_data;\n",
                       at, name, at + 8, wire->lanes * wire->bits, name);
    }
    text_print(&out, ");\n%sendmodule\n", text_string(&probes));
    return out.bytes;
}

const stream_shim_calls *bench_build(arena *pool, diag *log, const package *contents,
                                     const bench_layout *layout, bool trace, int job_count) {
    return verilate_bench(pool, log,
                          &(rtl_source){.folder = path_join(pool, contents->folder, "rtl"),
                                        .file_list = RTL_FILE_LIST,
                                        .top = "bench",
                                        .trace = trace,
                                        .job_count = job_count,
                                        .bench = bench_source(pool, layout)});
}
