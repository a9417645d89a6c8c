// The parts of the LiteX system that the loader and the firmware use.
#pragma once

#include "runtime/serial/frames.h"
#include "runtime/serial/protocol.h"

// The linker places these, from LiteX's own map.
extern uint32_t litex_rom_base[], litex_main_ram_base[];
extern volatile uint32_t litex_onnx2rtl_base[];

extern frame_line system_line;

uint64_t system_microseconds(void);

// Writes back, and forgets, all that the caches hold of main memory.
void system_empty_caches(void);

// Sleeps until the core interrupts, or for so long. Gives 1 if it did interrupt.
int system_await_core(uint32_t microseconds);

void system_reply_identity(uint8_t role, uint64_t model);
void system_reply_failure(const char *reason);

void sdram_start(void);

// In processor.S.
void processor_take_interrupts(void);
void processor_unmask(uint32_t interrupts); // taking any of them masks them all again
uint32_t processor_unmasked(void);
void processor_forget_data(void);
_Noreturn void processor_start(const void *program);

// What processor.S calls when an instruction traps.
_Noreturn void system_trapped(void);
