// What the emitters share: the files that they write, and Verilog's notation for numbers and
// wiring.
#pragma once

#include "base/files.h"
#include "codegen/stream/model/design.h"

typedef struct {
    const char *module;
    text source;
} module_file;

typedef struct {
    arena *pool;
    const stream_design *design;
    text *top;
    module_file *modules; // generated ones, apart from the top
    int module_count;
} emitter;

// Valid until the next is added.
text *add_module(emitter *out, const char *name);

// The prefix of a stage's signals, such as "s3".
const char *stage_prefix(const emitter *out, const stream_stage *stage);

// A row of bits, one to a byte, lowest first.
void put_bits(uint8_t *bits, int count, int64_t value);
const char *bits_literal(arena *pool, const uint8_t *bits, int64_t count);
const char *number_literal(arena *pool, int64_t value, int bits);

// Entries of 32 bits, the first lowest.
const char *table_literal(arena *pool, const int64_t *values, int64_t count);

// A concatenation that grows from its lowest bits up, and joins neighbouring slices of one signal.
typedef struct {
    arena *pool;
    name_list done;
    const char *signal;
    int64_t first, count;
} wiring;

void wire_slice(wiring *wires, const char *signal, int64_t first, int64_t count);
void wire_text(wiring *wires, const char *expression);
const char *wiring_text(wiring *wires);

// An instance with a clock and, if `clears`, a reset. Both lists are as in Verilog.
void print_instance(text *out, const char *module, const char *parameters, const char *name,
                    bool clears, const char *ports);

// Drives PREFIX_valid from PREFIX_in_valid, for a datapath that has no valid bit of its own.
void emit_valid_delay(emitter *out, const stream_stage *stage, int clocks);
