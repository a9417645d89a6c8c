#include "report/format/table.h"

#include "base/numbers.h"
#include "base/text.h"

#include <inttypes.h>
#include <jansson.h>
#include <string.h>

// One long name should not push a whole column across the terminal.
enum { WIDEST_COLUMN = 60 };

table table_start(arena *pool, const char *alignment) {
    return (table){.pool = pool, .alignment = alignment};
}

void table_cell(table *grid, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    *ARENA_PUSH(grid->pool, grid->cells.names, grid->cells.count) =
        arena_vformat(grid->pool, format, arguments);
    va_end(arguments);
}

void table_row(table *grid, ...) {
    va_list arguments;
    va_start(arguments, grid);
    for (const char *column = grid->alignment; *column; column++)
        table_cell(grid, "%s", va_arg(arguments, const char *));
    va_end(arguments);
}

const char *printable(arena *pool, const char *name) {
    json_t *as_utf8 = json_string(name);
    bool is_utf8 = as_utf8 != NULL;
    json_decref(as_utf8);
    text out = {.pool = pool};
    for (const unsigned char *at = (const unsigned char *)name; *at; at++) {
        bool starts_c1_control = at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0;
        if (starts_c1_control)
            text_print(&out, "\\x%02x", *at++);
        if (starts_c1_control || *at < ' ' || *at == 0x7f || (*at > 0x7f && !is_utf8))
            text_print(&out, "\\x%02x", *at);
        else
            text_append(&out, at, 1);
    }
    return text_string(&out);
}

const char *styled(arena *pool, const char *name, output_style style) {
    name = printable(pool, name);
    if (style == STYLE_PLAIN)
        return name;
    text out = {.pool = pool};
    for (; *name; name++)
        text_print(&out, "%s%c", strchr("\\`*_[]<>|&#~$@", *name) ? "\\" : "", *name);
    return text_string(&out);
}

void print_lines(text *out, const char *lines) {
    arena *pool = out->pool;
    while (*lines) {
        size_t length = strcspn(lines, "\n");
        char *line = memcpy(arena_alloc(pool, length + 1, 1), lines, length);
        text_line(out, "%s", printable(pool, line));
        lines += length + (lines[length] == '\n');
    }
}

static int character_count(const char *utf8) {
    int count = 0;
    for (; *utf8; utf8++)
        count += (*utf8 & 0xc0) != 0x80;
    return count;
}

static void print_plain_row(text *out, const table *grid, const char *const *cells,
                            const int *widths) {
    int gap = 0; // held back, so that no line ends in spaces
    for (int column = 0; grid->alignment[column]; column++) {
        int padding = (int)max64(0, widths[column] - character_count(cells[column]));
        bool right = grid->alignment[column] == 'r';
        gap += right ? padding : 0;
        if (cells[column][0]) {
            text_print(out, "%*s%s", gap, "", cells[column]);
            gap = 0;
        }
        gap += 2 + (right ? 0 : padding);
    }
    text_print(out, "\n");
}

static void print_markdown_row(text *out, const table *grid, const char *const *cells,
                               bool is_heading) {
    for (int column = 0; grid->alignment[column]; column++)
        text_print(out, "| %s ", cells[column]);
    text_print(out, "|\n");
    for (const char *column = grid->alignment; is_heading && *column; column++)
        text_print(out, "|%s%s", *column == 'r' ? "--:" : "---", column[1] ? "" : "|\n");
}

void table_print(text *out, const table *grid, output_style style) {
    int columns = (int)strlen(grid->alignment);
    const char **cells = ARENA_NEW(grid->pool, const char *, grid->cells.count);
    int *widths = ARENA_NEW(grid->pool, int, columns);
    for (int i = 0; i < grid->cells.count; i++) {
        cells[i] = styled(grid->pool, grid->cells.names[i], style);
        int width = (int)min64(character_count(cells[i]), WIDEST_COLUMN);
        widths[i % columns] = (int)max64(widths[i % columns], width);
    }
    for (int first = 0; first + columns <= grid->cells.count; first += columns) {
        if (style == STYLE_PLAIN)
            print_plain_row(out, grid, cells + first, widths);
        else
            print_markdown_row(out, grid, cells + first, first == 0);
    }
}

const char *count_text(arena *pool, int64_t count) {
    if (count < 1000)
        return arena_format(pool, "%" PRId64, count);
    return arena_format(pool, "%s,%03d", count_text(pool, count / 1000), (int)(count % 1000));
}

const char *bytes_text(arena *pool, int64_t bytes) {
    if (bytes < 1 << 20)
        return arena_format(pool, "%.1f KiB", (double)bytes / 0x1p10);
    return arena_format(pool, "%.1f MiB", (double)bytes / 0x1p20);
}

const char *duration_text(arena *pool, double microseconds) {
    return microseconds < 0.9995  ? arena_format(pool, "%.3g ns", 1e3 * microseconds)
           : microseconds < 999.5 ? arena_format(pool, "%.3g us", microseconds)
                                  : arena_format(pool, "%.2f ms", microseconds / 1e3);
}

const char *counted(arena *pool, int64_t count, const char *noun) {
    return arena_format(pool, "%s %s%s", count_text(pool, count), noun, count == 1 ? "" : "s");
}
