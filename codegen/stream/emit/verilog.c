#include "codegen/stream/emit/verilog.h"

#include "base/numbers.h"

#include <inttypes.h>
#include <string.h>

enum { LITERAL_BITS = 256, LINE_COLUMNS = 110 };

text *add_module(emitter *out, const char *name) {
    module_file *file = ARENA_PUSH(out->pool, out->modules, out->module_count);
    *file = (module_file){name, {.pool = out->pool}};
    return &file->source;
}

const char *stage_prefix(const emitter *out, const stream_stage *stage) {
    return arena_format(out->pool, "s%d", (int)(stage - out->design->stages));
}

void put_bits(uint8_t *bits, int count, int64_t value) {
    for (int i = 0; i < count; i++)
        bits[i] = value >> min64(i, 63) & 1;
}

const char *bits_literal(arena *pool, const uint8_t *bits, int64_t count) {
    wiring pieces = {.pool = pool};
    for (int64_t first = 0; first < count; first += LITERAL_BITS) {
        const int64_t width = min64(LITERAL_BITS, count - first), length = divide_up(width, 4);
        char digits[LITERAL_BITS / 4 + 1] = {0};
        for (int64_t i = 0; i < length; i++) {
            int digit = 0;
            for (int64_t bit = min64(4 * i + 4, width) - 1; bit >= 4 * i; bit--)
                digit = 2 * digit + bits[first + bit];
            digits[length - 1 - i] = "0123456789abcdef"[digit];
        }
        wire_text(&pieces, arena_format(pool, "%" PRId64 "'h%s", width, digits));
    }
    return wiring_text(&pieces);
}

const char *number_literal(arena *pool, int64_t value, int bits) {
    uint8_t row[64];
    put_bits(row, bits, value);
    return bits_literal(pool, row, bits);
}

const char *table_literal(arena *pool, const int64_t *values, int64_t count) {
    wiring entries = {.pool = pool};
    for (int64_t i = 0; i < count; i++)
        wire_text(&entries, arena_format(pool, "%s32'd%" PRId64, values[i] < 0 ? "-" : "",
                                         values[i] < 0 ? -values[i] : values[i]));
    return wiring_text(&entries);
}

static void end_slice(wiring *wires) {
    if (wires->count)
        *ARENA_PUSH(wires->pool, wires->done.names, wires->done.count) =
            arena_format(wires->pool, "%s[%" PRId64 ":%" PRId64 "]", wires->signal,
                         wires->first + wires->count - 1, wires->first);
    wires->count = 0;
}

void wire_slice(wiring *wires, const char *signal, int64_t first, int64_t count) {
    if (!wires->count || strcmp(signal, wires->signal) != 0 ||
        first != wires->first + wires->count) {
        end_slice(wires);
        wires->signal = signal;
        wires->first = first;
    }
    wires->count += count;
}

void wire_text(wiring *wires, const char *expression) {
    end_slice(wires);
    *ARENA_PUSH(wires->pool, wires->done.names, wires->done.count) = expression;
}

const char *wiring_text(wiring *wires) {
    end_slice(wires);
    if (wires->done.count == 1)
        return wires->done.names[0];
    text all = {.pool = wires->pool};
    size_t line_start = 0;
    for (int i = wires->done.count - 1; i >= 0; i--) {
        const bool wraps =
            all.length - line_start + strlen(wires->done.names[i]) > LINE_COLUMNS - 20;
        line_start = wraps ? all.length : line_start;
        text_print(&all, "%s%s",
                   all.length == 0 ? "{"
                   : wraps         ? ",\n        "
                                   : ", ",
                   wires->done.names[i]);
    }
    text_print(&all, "}");
    return all.bytes;
}

// Breaks the line before an item, where it would grow too long.
static void print_items(text *out, const char *items) {
    size_t column = LINE_COLUMNS;
    while (*items) {
        const char *next = strstr(items, "), .");
        const size_t length = next ? (size_t)(next - items) + 2 : strlen(items);
        if (column + length > LINE_COLUMNS)
            text_print(out, "\n%*s", (int)(column = 4 * (size_t)(out->indent + 1)), "");
        else
            text_print(out, " ");
        text_append(out, items, length);
        column += length + 1;
        items += length + (next != NULL);
    }
}

void print_instance(text *out, const char *module, const char *parameters, const char *name,
                    bool clears, const char *ports) {
    text_print(out, "%*s%s", 4 * out->indent, "", module);
    if (*parameters) {
        text_print(out, " #(");
        print_items(out, parameters);
        text_print(out, "\n%*s)", 4 * out->indent, "");
    }
    text_print(out, " %s (", name);
    print_items(out, arena_format(out->pool, ".clk_i(aclk), %s%s",
                                  clears ? ".clear_i(clear), " : "", ports));
    text_print(out, ");\n");
}

void emit_valid_delay(emitter *out, const stream_stage *stage, int clocks) {
    arena *pool = out->pool;
    const char *s = stage_prefix(out, stage);
    text_line(out->top, "wire %s_unused_word;", s);
    print_instance(
        out->top, "o2r_stream_pipe", arena_format(pool, ".CYCLES(%d)", clocks),
        arena_format(pool, "%s_delay", s), true,
        arena_format(
            pool,
            ".valid_i(%s_in_valid), .data_i(1'b0), .valid_o(%s_valid), .data_o(%s_unused_word)", s,
            s, s));
}
