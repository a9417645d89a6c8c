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

static void print_words(text *file, const stream_prices *prices, const constant_table *table,
                        const bool *varies, int64_t width) {
    const bool in_blocks = choose_rom(prices, table->depth, width).kind == MEMORY_BLOCKS;
    uint8_t *word = ARENA_NEW(file->pool, uint8_t, width);
    text_line(file, "    (* rom_style = \"%s\" *) reg [%" PRId64 ":0] words[0:%" PRId64 "];",
              in_blocks ? "block" : "logic", width - 1, table->depth - 1);
    text_line(file, "    reg [%" PRId64 ":0] word_q;", width - 1);
    text_line(file, "    always @(posedge clk_i) word_q <= words[address_i];");
    for (int64_t row = 0; row < table->depth; row++) {
        arena scratch = {0};
        for (int64_t bit = 0, at = 0; bit < table->width; bit++)
            if (varies[bit])
                word[at++] = table->bits[row * table->width + bit];
        text_line(file, "    initial words[%" PRId64 "] = %s;", row,
                  bits_literal(&scratch, word, width));
        arena_release(&scratch);
    }
}

const char *emit_memory(emitter *out, const char *name, const constant_table *table) {
    const char *module = arena_format(out->pool, "onnx2rtl_%s", name);
    text *file = add_module(out, module);
    int64_t width;
    const bool *varies = find_varying(out->pool, table, &width);
    text_line(file, "// Written by onnx2rtl. Bits that never change are not stored.");
    text_line(file,
              "module %s (\n    input  wire clk_i,\n    input  wire [%d:0] address_i,\n"
              "    output wire [%" PRId64 ":0] data_o\n);",
              module, unsigned_bits(table->depth - 1) - 1, table->width - 1);
    if (width)
        print_words(file, &out->design->prices, table, varies, width);
    else
        text_line(file, "    wire unused = |{clk_i, address_i};");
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
    print_instance(
        out->top, "o2r_stream_counter", arena_format(pool, ".COUNT(%" PRId64 ")", table->depth),
        arena_format(pool, "%s_rows", s), true,
        arena_format(pool, ".step_i(%s_in_valid), .last_o(%s_unused_last), .next_o(%s_row)", s, s,
                     s));
    print_instance(out->top, emit_memory(out, arena_format(pool, "%s_constants", s), table), "",
                   arena_format(pool, "%s_memory", s), false,
                   arena_format(pool, ".address_i(%s_row), .data_o(%s_constants)", s, s));
}
