// Weights, thresholds and tables as memories. A bit that is the same in every row is a wire, so
// that synthesis can simplify what it feeds.
#pragma once

#include "codegen/stream/emit/verilog.h"

typedef struct {
    int64_t depth, width;
    uint8_t *bits; // [row][bit]
} constant_table;

constant_table constant_table_start(arena *pool, int64_t depth, int64_t width);

// Writes a module with the ports clk_i, address_i and data_o, whose data follows its address by a
// clock, and yields its name.
const char *emit_memory(emitter *out, const char *name, const constant_table *table);

// Declares PREFIX_constants, which holds a stage's next row whenever PREFIX_in_valid is high.
void emit_step_constants(emitter *out, const stream_stage *stage, const constant_table *table);
