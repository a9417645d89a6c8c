#include "codegen/bitstream/serial_top.h"

#include "codegen/backend.h"
#include "codegen/boards/library.h"
#include "runtime/serial/protocol.h"

#include <inttypes.h>

uint64_t serial_stream_identity(arena *pool, const package *contents) {
    const stream_buses buses = stream_buses_of(pool, contents->streams);
    uint64_t identity = contents->image.checksum;
    for (int i = 0; i < buses.count; i++)
        identity = rt_checksum_add(identity, (uint64_t)buses.items[i].beat_bytes);
    for (const char *letter = contents->weights_checksum; *letter; letter++)
        identity = rt_checksum_add(identity, (uint64_t)*letter);
    return identity;
}

static int64_t bytes_before(stream_buses buses, int index) {
    int64_t bytes = 0;
    for (int i = 0; i < index; i++)
        bytes += buses.items[i].sample_bytes;
    return bytes;
}

bool serial_top_fits(const flow *work, const open_board *board) {
    const stream_buses buses = stream_buses_of(work->tools.pool, work->contents->streams);
    const int64_t bytes = bytes_before(buses, buses.count);
    return bytes <= board->buffer_bytes ||
           diag_error(work->tools.log,
                      "a sample and its results take %" PRId64 " bytes, and behind the serial port "
                      "of %s there is room for %" PRId64 "; put rtl/ in a design of your own",
                      bytes, board->name, board->buffer_bytes);
}

static void print_bridge(text *out, const flow *work, const open_board *board, stream_buses buses) {
    text bounds = {.pool = out->pool};
    for (int i = buses.count; i >= 0; i--)
        text_print(&bounds, "32'd%" PRId64 "%s", bytes_before(buses, i), i ? ", " : "");
    text_print(out,
               "    // Block RAM needs some microseconds after the device starts.\n"
               "    reg [8:0] age_q;\n"
               "    initial age_q = 0;\n"
               "    always @(posedge clk) if (!age_q[8]) age_q <= age_q + 1'b1;\n\n"
               "    wire runs;\n"
               "    wire [%d:0] can_move, moves;\n"
               "    wire [7:0] input_byte;\n"
               "    wire [%d:0] output_bytes;\n"
               "    o2r_serial_bridge #(\n"
               "        .CLOCKS_A_BIT(%d), .INPUTS(%d), .OUTPUTS(%d), .BOUNDS({%s}),\n"
               "        .IDENTITY(64'h%016" PRIx64 "), .RAM_STYLE(\"%s\")\n"
               "    ) bridge (\n"
               "        .clk_i(clk), .clear_i(!age_q[8]), .line_i(serial_rx), .line_o(serial_tx),\n"
               "        .runs_o(runs), .can_move_i(can_move), .moves_o(moves),\n"
               "        .data_o(input_byte), .data_i(output_bytes));\n",
               buses.count - 1, 8 * (buses.count - buses.input_count) - 1,
               board->oscillator_mhz * 1000000 / SERIAL_BAUD, buses.input_count,
               buses.count - buses.input_count, bounds.bytes,
               serial_stream_identity(out->pool, work->contents), board->buffer_kind);
}

// Adds the core's connections to `pins`.
static void print_stream(text *out, stream_buses buses, int i, text *pins) {
    const stream_bus *bus = &buses.items[i];
    text_print(out, "\n    wire ready_%d, %s_%d;\n    wire [%d:0] data_%d;\n", i,
               bus->is_output ? "unused_last" : "valid", i, 8 * bus->beat_bytes - 1, i);
    text_print(pins, ",\n        .%s_tdata(data_%d), .%s_tready(ready_%d), ", bus->name, i,
               bus->name, i);
    if (bus->is_output) {
        text_print(out,
                   "    o2r_beat_scatterer #(.BYTES(%d)) output_%d (\n"
                   "        .clk_i(clk), .clear_i(!runs), .tready_o(ready_%d), .tdata_i(data_%d),\n"
                   "        .take_i(moves[%d]), .data_o(output_bytes[%d+:8]));\n",
                   bus->beat_bytes, i, i, i, i, 8 * (i - buses.input_count));
        text_print(pins, ".%s_tvalid(can_move[%d]), .%s_tlast(unused_last_%d)", bus->name, i,
                   bus->name, i);
    } else {
        text_print(
            out,
            "    o2r_beat_gatherer #(.BYTES(%d)) input_%d (\n"
            "        .clk_i(clk), .clear_i(!runs), .valid_i(moves[%d]), .ready_o(can_move[%d]),\n"
            "        .data_i(input_byte), .tvalid_o(valid_%d), .tready_i(ready_%d), "
            ".tdata_o(data_%d));\n",
            bus->beat_bytes, i, i, i, i, i, i);
        text_print(pins, ".%s_tvalid(valid_%d), .%s_tlast(1'b0)", bus->name, i, bus->name);
    }
}

static void print_top(text *out, const flow *work, const open_board *board) {
    const stream_buses buses = stream_buses_of(out->pool, work->contents->streams);
    text pins = {.pool = out->pool};
    text_print(out,
               "// Written by onnx2rtl: a streaming core behind the serial port of %s.\n"
               "module " BOARD_TOP
               " (input wire clk, input wire serial_rx, output wire serial_tx%s",
               board->name,
               board->high_pin ? ", output wire high);\n    assign high = 1'b1;\n\n" : ");\n");
    print_bridge(out, work, board, buses);
    for (int i = 0; i < buses.count; i++)
        print_stream(out, buses, i, &pins);
    text_print(
        out, "\n    " RTL_TOP_MODULE " core (\n        .aclk(clk), .aresetn(runs)%s);\nendmodule\n",
        text_string(&pins));
}

static void print_constraints(text *out, const open_board *board) {
    const char *const pins[][2] = {{"clk", board->clock_pin},
                                   {"serial_rx", board->receive_pin},
                                   {"serial_tx", board->transmit_pin},
                                   {"high", board->high_pin}};
    for (int i = 0; i < (board->high_pin ? 4 : 3); i++)
        if (board->family == FAMILY_ICE40)
            text_line(out, "set_io %s %s", pins[i][0], pins[i][1]);
        else
            text_line(out, "LOCATE COMP \"%s\" SITE \"%s\";\nIOBUF PORT \"%s\" IO_TYPE=LVCMOS33;",
                      pins[i][0], pins[i][1], pins[i][0]);
}

bool write_serial_top(const flow *work, const open_board *board, const char *constraints) {
    arena *pool = work->tools.pool;
    text top = {.pool = pool}, all = top, pins = top;
    print_top(&top, work, board);
    const name_list library = library_files_for(pool, top.bytes);
    for (int i = 0; i < library.count; i++)
        library_print_file(&all, library.names[i]);
    text_print(&all, "%s", top.bytes);
    print_constraints(&pins, board);
    return text_write_in(work->tools.log, work->tools.folder, BOARD_TOP ".v", &all) &&
           text_write_in(work->tools.log, work->tools.folder, constraints, &pins);
}
