#include "codegen/stream/emit/constants.h"

#include "base/numbers.h"
#include "codegen/stream/plan/area.h"

#include <inttypes.h>

constant_table constant_table_start(arena *pool, int64_t depth, int64_t width) {
    return (constant_table){depth, width, ARENA_NEW(pool, uint8_t, depth * width)};
}

static bool *find_varying(arena *pool, const constant_table *table, int64_t *count) {
    bool *varies = ARENA_NEW(pool, bool, table->width);
    for (int64_t row = 1; row < table->depth; row++)
        for (int64_t bit = 0; bit < table->width; bit++)
            varies[bit] |= table->bits[row * table->width + bit] != table->bits[bit];
    *count = 0;
    for (int64_t bit = 0; bit < table->width; bit++)
        *count += varies[bit];
    return varies;
}

static const char *row_literal(arena *pool, const constant_table *table, const bool *varies,
                               int64_t row) {
    uint8_t *word = ARENA_NEW(pool, uint8_t, table->width);
    int64_t width = 0;
    for (int64_t bit = 0; bit < table->width; bit++)
        if (varies[bit])
            word[width++] = table->bits[row * table->width + bit];
    return bits_literal(pool, word, width);
}

static bool is_in_blocks(const emitter *out, const constant_table *table) {
    int64_t width;
    find_varying(out->pool, table, &width);
    return choose_rom(&out->design->prices, table->depth, width).kind == MEMORY_BLOCKS;
}

// One that `steps` starts at its first row and, at each step, loads the row after the one
// addressed.
static const char *emit_rows(emitter *out, const char *name, const constant_table *table,
                             bool steps) {
    const char *module = arena_format(out->pool, "onnx2rtl_%s", name);
    text *file = add_module(out, module);
    int64_t width;
    const bool *varies = find_varying(out->pool, table, &width);
    text_line(file, "// Written by onnx2rtl. Bits that never change are not stored.");
    text_line(file,
              "module %s (\n    input  wire clk_i,\n%s    input  wire [%d:0] address_i,\n"
              "    output wire [%" PRId64 ":0] data_o\n);",
              module, steps ? "    input  wire clear_i,\n    input  wire step_i,\n" : "",
              unsigned_bits(table->depth - 1) - 1, table->width - 1);
    if (width == 0) {
        text_line(file, "    wire unused = |{clk_i, address_i%s};",
                  steps ? ", clear_i, step_i" : "");
    } else {
        text_line(file, "    (* rom_style = \"%s\" *) reg [%" PRId64 ":0] words[0:%" PRId64 "];",
                  is_in_blocks(out, table) ? "block" : "logic", width - 1, table->depth - 1);
        text_line(file, "    reg [%" PRId64 ":0] word_q;", width - 1);
        text_line(file, "    always @(posedge clk_i) %sword_q <= words[address_i];",
                  steps
                      ? arena_format(out->pool, "if (clear_i) word_q <= %s;\n    else if (step_i) ",
                                     row_literal(out->pool, table, varies, 0))
                      : "");
    }
    for (int64_t row = 0; width && row < table->depth; row++) {
        arena scratch = {0};
        text_line(file, "    initial words[%" PRId64 "] = %s;", row,
                  row_literal(&scratch, table, varies, (row + steps) % table->depth));
        arena_release(&scratch);
    }
    wiring wires = {.pool = out->pool};
    for (int64_t bit = 0, stored = 0, run; bit < table->width; bit += run) {
        for (run = 1; bit + run < table->width && varies[bit + run] == varies[bit];)
            run++;
        if (varies[bit])
            wire_slice(&wires, "word_q", stored, run);
        else
            wire_text(&wires, bits_literal(out->pool, table->bits + bit, run));
        stored += varies[bit] ? run : 0;
    }
    text_line(file, "    assign data_o = %s;\nendmodule", wiring_text(&wires));
    return module;
}

const char *emit_memory(emitter *out, const char *name, const constant_table *table) {
    return emit_rows(out, name, table, false);
}

void emit_step_constants(emitter *out, const stream_stage *stage, const constant_table *table) {
    arena *pool = out->pool;
    const char *s = stage_prefix(out, stage);
    if (table->depth == 1) {
        text_line(out->top, "wire [%" PRId64 ":0] %s_constants = %s;", table->width - 1, s,
                  bits_literal(pool, table->bits, table->width));
        return;
    }
    text_line(out->top, "wire [%" PRId64 ":0] %s_constants;", table->width - 1, s);
    text_line(out->top, "wire [%d:0] %s_row;\n    wire %s_unused_last;", halvings(table->depth) - 1,
              s, s);
    // Logic before the address of a memory in LUTs would be merged into it, at ten times the size.
    const bool steps = !is_in_blocks(out, table);
    print_instance(out->top, "o2r_stream_counter",
                   arena_format(pool, ".COUNT(%" PRId64 "), .AHEAD(%d)", table->depth, !steps),
                   arena_format(pool, "%s_rows", s), true,
                   arena_format(pool,
                                ".step_i(%s_in_valid), .last_o(%s_unused_last), .next_o(%s_row)", s,
                                s, s));
    print_instance(out->top, emit_rows(out, arena_format(pool, "%s_constants", s), table, steps),
                   "", arena_format(pool, "%s_memory", s), steps,
                   arena_format(pool, "%s.address_i(%s_row), .data_o(%s_constants)",
                                steps ? arena_format(pool, ".step_i(%s_in_valid), ", s) : "", s,
                                s));
}
