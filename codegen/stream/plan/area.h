// What a stage takes of a device, as Yosys maps it.
#pragma once

#include "codegen/stream/model/access.h"

// MEMORY in hw/rtl/stream/o2r_stream_tap.v. Constants are in LUTs or in blocks.
typedef enum { MEMORY_REGISTERS, MEMORY_LUTS, MEMORY_BLOCKS } memory_kind;

typedef struct {
    memory_kind kind;
    resources used;
} memory_choice;

// The cheapest at these prices.
memory_choice choose_ram(const stream_prices *prices, int64_t depth, int64_t width);
memory_choice choose_rom(const stream_prices *prices, int64_t depth, int64_t width);

double price_of(const stream_prices *prices, const resources *used);
void add_resources(resources *total, const resources *part, double times);

// Both take the folding apart from the stage, so that the search can try many. `bits`, if not NULL,
// gains the size of their memories.
resources datapath_area(const stream_prices *prices, const stream_stage *stage,
                        const stream_folding *folding, int64_t *bits);
resources buffer_area(const stream_prices *prices, const stream_operand *operand,
                      const stream_access *access, buffer_word word, int64_t *bits);
