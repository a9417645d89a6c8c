#include "runtime/firmware/system.h"

#include <string.h>

// The system's build states these. The values here serve only tools that read this file alone.
#ifndef CLOCK_HERTZ
#define CLOCK_HERTZ 50000000
#define LEVEL_2_BYTES 8192
#define CORE_INTERRUPT 2
#endif

enum { UART_RECEIVED = 2, LEVEL_2_LINE_BYTES = 16 };

extern volatile uint32_t litex_uart_rxtx, litex_uart_txfull, litex_uart_rxempty;
extern volatile uint32_t litex_uart_ev_pending, litex_onnx2rtl_ev_enable;
extern volatile uint32_t litex_timer0_uptime_latch, litex_timer0_uptime_cycles[2];

static int read_byte(void *unused) {
    (void)unused;
    while (litex_uart_rxempty)
        continue;
    const uint8_t byte = (uint8_t)litex_uart_rxtx;
    litex_uart_ev_pending = UART_RECEIVED;
    return byte;
}

static void write_byte(void *unused, uint8_t byte) {
    (void)unused;
    while (litex_uart_txfull)
        continue;
    litex_uart_rxtx = byte;
}

frame_line system_line = {.read = read_byte, .write = write_byte};

static uint64_t clocks(void) {
    litex_timer0_uptime_latch = 1;
    return (uint64_t)litex_timer0_uptime_cycles[0] << 32 | litex_timer0_uptime_cycles[1];
}

uint64_t system_microseconds(void) {
    return clocks() / (CLOCK_HERTZ / 1000000);
}

// The first level writes through. The second has one place for each address and no command to
// flush, so reading as much of the program as it holds pushes out all else.
void system_empty_caches(void) {
    const volatile uint32_t *program = litex_main_ram_base;
    processor_forget_data();
    for (size_t at = 0; at < LEVEL_2_BYTES; at += LEVEL_2_LINE_BYTES)
        (void)program[at / sizeof *program];
}

int system_await_core(uint32_t microseconds) {
    const uint64_t deadline = clocks() + (uint64_t)microseconds * (CLOCK_HERTZ / 1000000);
    litex_onnx2rtl_ev_enable = 1;
    processor_unmask(1U << CORE_INTERRUPT);
    while (processor_unmasked() && clocks() < deadline)
        continue;
    const int interrupted = !processor_unmasked();
    processor_unmask(0);
    return interrupted;
}

void system_reply_identity(uint8_t role, uint64_t model) {
    frame_begin(&system_line, SERIAL_IDENTIFY);
    frame_add(&system_line, &role, sizeof role);
    frame_add(&system_line, &model, sizeof model);
    frame_end(&system_line);
}

void system_reply_failure(const char *reason) {
    frame_write(&system_line, SERIAL_FAILURE, reason, strlen(reason));
}

void system_trapped(void) {
    system_reply_failure("the processor trapped, and has gone back to its loader");
    processor_start(litex_rom_base);
}
