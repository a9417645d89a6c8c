#include "codegen/stream/emit/top.h"

#include "base/numbers.h"
#include "codegen/backend.h"
#include "codegen/boards/integration.h"
#include "codegen/boards/library.h"
#include "codegen/boards/ports.h"
#include "codegen/package/names.h"
#include "codegen/stream/emit/buffers.h"
#include "codegen/stream/emit/scale.h"
#include "codegen/stream/emit/sums.h"

#include <inttypes.h>

static void print_ports(text *top, const stream_wire *wires, int count, bool are_inputs) {
    const char *forwards = are_inputs ? "input " : "output",
               *backwards = are_inputs ? "output" : "input ";
    for (const stream_wire *wire = wires; wire < wires + count; wire++)
        text_print(top,
                   ",\n    // %" PRId64 " beats a sample, of %" PRId64 " x %d bits\n"
                   "    %s wire [%" PRId64 ":0] %s_tdata,\n    %s wire %s_tvalid,\n"
                   "    %s wire %s_tready,\n    %s wire %s_tlast",
                   wire->beats, wire->lanes, wire->bits, forwards, 8 * stream_beat_bytes(wire) - 1,
                   wire->signal, forwards, wire->signal, backwards, wire->signal, forwards,
                   wire->signal);
}

// A stream has room if all its readers have.
static void print_signals(emitter *out) {
    const stream_stage *first = out->design->stages, *end = first + out->design->stage_count;
    for (const stream_stage *stage = first; stage < end; stage++) {
        const char *s = stage_prefix(out, stage);
        text rooms = {.pool = out->pool};
        for (int i = 0; i < stage->operand_count; i++)
            if (is_streamed(&stage->operands[i]))
                text_print(&rooms, ", %s_room_%d", s, i);
        text_line(out->top, "wire %s_valid, %s_claim, %s_room%s;", s, s, s, text_string(&rooms));
        text_line(out->top, "wire [%" PRId64 ":0] %s_data;",
                  stage->folding.lanes * stage->format.bits - 1, s);
    }
    for (const stream_stage *stage = first; stage < end; stage++) {
        text rooms = {.pool = out->pool};
        for (const stream_stage *reader = stage + 1; reader < end; reader++)
            for (int i = 0; i < reader->operand_count; i++)
                if (reader->operands[i].source == stage - first)
                    text_print(&rooms, "%s%s_room_%d", rooms.length ? " && " : "",
                               stage_prefix(out, reader), i);
        if (stage->kind != STAGE_OUTPUT)
            text_line(out->top, "assign %s_room = %s;", stage_prefix(out, stage),
                      rooms.length ? rooms.bytes : "1'b1");
    }
}

// A code is a two's complement number with its top bit inverted.
static const char *sign_flip(arena *pool, const stream_wire *wire) {
    return wire->is_signed
               ? arena_format(pool, " ^ {%" PRId64 "{%s}}", wire->lanes,
                              number_literal(pool, INT64_C(1) << (wire->bits - 1), wire->bits))
               : "";
}

static void emit_input(emitter *out, const stream_stage *stage, const stream_wire *wire) {
    arena *pool = out->pool;
    const char *s = stage_prefix(out, stage), *port = wire->signal;
    print_instance(
        out->top, "o2r_stream_input",
        arena_format(pool, ".BEATS(%" PRId64 "), .INTERVAL(%" PRId64 ")", wire->beats,
                     out->design->interval),
        arena_format(pool, "%s_port", s), true,
        arena_format(
            pool,
            ".tvalid_i(%s_tvalid), .tready_o(%s_tready), .room_i(%s_room), .valid_o(%s_valid)",
            port, port, s, s));
    text_line(out->top, "assign %s_claim = %s_valid;", s, s);
    text_line(out->top, "assign %s_data = %s_tdata[%" PRId64 ":0]%s;", s, port,
              wire->lanes * wire->bits - 1, sign_flip(pool, wire));
    text_line(out->top, "wire %s_unused = |{%s_tlast, %s_tdata};", s, port, port);
}

static void emit_output(emitter *out, const stream_stage *stage, const stream_wire *wire) {
    arena *pool = out->pool;
    const char *s = stage_prefix(out, stage), *port = wire->signal;
    const int64_t width = wire->lanes * wire->bits, spare = 8 * stream_beat_bytes(wire) - width;
    text_line(out->top, "assign %s_valid = %s_in_valid, %s_data = %s_in_0%s;", s, s, s, s,
              sign_flip(pool, wire));
    print_instance(
        out->top, "o2r_stream_output",
        arena_format(pool, ".WIDTH(%" PRId64 "), .DEPTH(%" PRId64 "), .BEATS(%" PRId64 ")", width,
                     stage->queue, wire->beats),
        arena_format(pool, "%s_port", s), true,
        arena_format(pool,
                     ".room_o(%s_room), .claim_i(%s_claim), .valid_i(%s_valid), .data_i(%s_data), "
                     ".tvalid_o(%s_tvalid), .tready_i(%s_tready), .tdata_o(%s_tdata[%" PRId64
                     ":0]), .tlast_o(%s_tlast)",
                     s, s, s, s, port, port, port, width - 1, port));
    if (spare)
        text_line(out->top, "assign %s_tdata[%" PRId64 "+:%" PRId64 "] = 0;", port, width, spare);
}

// All the sources step together, so the merge is only wires.
static void emit_wide_merge(emitter *out, const stream_stage *stage) {
    const char *s = stage_prefix(out, stage);
    int64_t *taken = ARENA_NEW(out->pool, int64_t, stage->operand_count);
    wiring wires = {.pool = out->pool};
    for (int64_t lane = 0; lane < stage->folding.lanes; lane++) {
        const int owner = stage->owners[lane % stage->owner_count];
        wire_slice(&wires, arena_format(out->pool, "%s_in_%d", s, owner),
                   taken[owner]++ * stage->format.bits, stage->format.bits);
    }
    text_line(out->top, "assign %s_valid = %s_in_valid, %s_data = %s;", s, s, s,
              wiring_text(&wires));
}

static void emit_stage(emitter *out, const stream_interface *streams, int index) {
    const stream_stage *stage = &out->design->stages[index];
    const layer_segment *segment = out->design->program->segments;
    text_line(out->top, "\n    // s%d, %s: %s", index, package_identifier(out->pool, stage->name),
              streams->stages[index].folding);
    if (stage->kind == STAGE_INPUT) {
        emit_input(out, stage, &streams->inputs[stage->transfer - segment->inputs]);
        return;
    }
    emit_operands(out, stage);
    if (stage->kind == STAGE_DOT)
        emit_dot(out, stage);
    else if (stage->kind == STAGE_POOL)
        emit_pool(out, stage);
    else if (stage->kind == STAGE_SCALE)
        emit_scale(out, stage);
    else if (stage->kind == STAGE_OUTPUT)
        emit_output(out, stage, &streams->outputs[stage->transfer - segment->outputs]);
    else if (!stage->folding.by_turns)
        emit_wide_merge(out, stage);
}

static void print_top(emitter *out, const stream_interface *streams) {
    text_print(out->top,
               "// Written by onnx2rtl: a streaming core that takes a sample every %" PRId64
               " clocks, and answers\n"
               "// in %" PRId64
               ". streams.json says what its beats hold. Hold aresetn low for a clock or more.\n"
               "module " RTL_TOP_MODULE " (\n    input  wire aclk,\n    input  wire aresetn",
               out->design->interval, out->design->latency);
    print_ports(out->top, streams->inputs, streams->input_count, true);
    print_ports(out->top, streams->outputs, streams->output_count, false);
    text_print(out->top, "\n);\n");
    out->top->indent++;
    text_line(out->top, "// The reset lasts a clock longer, in which AXI allows no beat. Yosys "
                        "would repeat a bare\n"
                        "    // inversion for each flip-flop.\n"
                        "    reg was_reset_q;\n"
                        "    always @(posedge aclk) was_reset_q <= !aresetn;\n"
                        "    wire clear = !aresetn || was_reset_q;\n"
                        "    genvar lane;");
    print_signals(out);
    for (int s = 0; s < out->design->stage_count; s++)
        emit_stage(out, streams, s);
    text_print(out->top, "endmodule\n");
}

bool emit_stream_rtl(arena *pool, diag *log, const stream_design *design,
                     const stream_interface *streams, const char *folder) {
    text top = {.pool = pool}, list = top, component = top;
    name_list files = {0};
    emitter out = {.pool = pool, .design = design, .top = &top};
    print_top(&out, streams);
    *add_module(&out, RTL_TOP_MODULE) = top;
    const name_list library = library_files_for(pool, top.bytes);
    for (int i = 0; i < library.count + out.module_count; i++) {
        const module_file *own = i < library.count ? NULL : &out.modules[i - library.count];
        const char *name = own ? arena_format(pool, "%s.v", own->module) : library.names[i];
        text file = own ? own->source : (text){.pool = pool};
        if (!own)
            library_print_file(&file, name);
        if (!text_write_in(log, folder, name, &file))
            return false;
        text_line(&list, "%s", name);
        *ARENA_PUSH(pool, files.names, files.count) = name;
    }
    print_stream_ipxact(&component, stream_buses_of(pool, streams), files);
    return text_write_in(log, folder, RTL_FILE_LIST, &list) &&
           text_write_in(log, folder, "component.xml", &component);
}
