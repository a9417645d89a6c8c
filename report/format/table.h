// Tables and text for a terminal or as Markdown. Names from a model stay text.
#pragma once

#include "base/files.h"
#include "base/text.h"

#include <stdint.h>

typedef enum { STYLE_PLAIN, STYLE_MARKDOWN } output_style;

typedef struct {
    arena *pool;
    const char *alignment; // 'l' or 'r' for each column
    name_list cells;       // row by row; in Markdown the first row is the heading
} table;

table table_start(arena *pool, const char *alignment);
void table_cell(table *grid, const char *format, ...) __attribute__((format(printf, 2, 3)));
void table_row(table *grid, ...); // a string for each column
void table_print(text *out, const table *grid, output_style style);

// Valid UTF-8 with no control characters: other bytes become \xNN.
const char *printable(arena *pool, const char *name);
const char *styled(arena *pool, const char *name, output_style style);
void print_lines(text *out, const char *lines); // each as `printable` gives it

const char *count_text(arena *pool, int64_t count);                // "1,234,567"
const char *bytes_text(arena *pool, int64_t bytes);                // "1.2 MiB"
const char *duration_text(arena *pool, double microseconds);       // "80 ns"
const char *counted(arena *pool, int64_t count, const char *noun); // "1 node", "2 nodes"
