#include "sim/platform.h"

#include "base/guard.h"
#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { WAIT_SLICE_CYCLES = 10000 };

static double thread_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static sim_platform *enter(void *context) {
    guard_check();
    sim_platform *board = context;
    board->host_seconds += thread_seconds() - board->returned_at;
    return board;
}

static void leave(sim_platform *board) {
    board->returned_at = thread_seconds();
}

double sim_platform_take_host_seconds(sim_platform *board) {
    double seconds = enter(board)->host_seconds;
    board->host_seconds = 0;
    leave(board);
    return seconds;
}

static uint32_t read_register(void *context, uint32_t offset) {
    uint32_t value = harness_read(enter(context)->bench, offset);
    leave(context);
    return value;
}

static void write_register(void *context, uint32_t offset, uint32_t value) {
    sim_platform *board = context;
    board->written[offset / 4 % COUNT_OF(board->written)] = value;
    if (offset == REG_CONTROL && (value & CONTROL_START) && board->before_start)
        board->before_start(board->context);
    harness_write(enter(context)->bench, offset, value);
    leave(context);
}

static uint64_t microseconds(void *context) {
    const sim_platform *board = context;
    return (uint64_t)((double)board->bench->cycle / board->clock_mhz);
}

static void wait_for_interrupt(void *context, uint32_t most_us) {
    sim_platform *board = enter(context);
    harness_wait(board->bench,
                 (uint64_t)clamp64((int64_t)(most_us * board->clock_mhz), 1, WAIT_SLICE_CYCLES));
    if (board->while_waiting)
        board->while_waiting(board->context);
    leave(board);
}

static int copy_range(sim_platform *board, uint8_t *address, size_t bytes, bool to_core) {
    const o2r_memory *memory = &board->setup.device;
    size_t offset = (uintptr_t)address - (uintptr_t)memory->address;
    bool inside = offset <= memory->bytes && bytes <= memory->bytes - offset;
    if (!inside)
        harness_fail(board->bench, "the driver asked for cache upkeep outside device memory");
    else if (to_core)
        memcpy(board->bench->image + offset, address, bytes);
    else
        memcpy(address, board->bench->image + offset, bytes);
    if (inside && !to_core && board->after_invalidate)
        board->after_invalidate(board->context, address, bytes);
    leave(board);
    return inside ? 0 : -1;
}

static int flush(void *context, void *address, size_t bytes) {
    return copy_range(enter(context), address, bytes, true);
}

static int invalidate(void *context, void *address, size_t bytes) {
    return copy_range(enter(context), address, bytes, false);
}

static void close_held(void *board, size_t unused) {
    (void)unused;
    sim_platform_close(board);
}

bool sim_platform_open(sim_platform *board, diag *log, const package *contents,
                       const shim_calls *shim, harness_options options, size_t host_bytes) {
    options.address_bits = contents->image.address_bits;
    options.queue_count = contents->image.queue_count;
    options.protection = contents->where.shape.axi_protection;
    options.burst_beats = contents->core.burst_beats;
    if (options.work_bytes == 0) {
        options.image_bytes = (int64_t)contents->image.core.length;
        options.work_bytes = contents->image.work_bytes;
    }
    options.timing = contents->where.memory;
    options.clock_mhz = contents->where.clock_mhz;
    *board = (sim_platform){
        .bench = harness_open(log, shim, &options),
        .platform = {board, read_register, write_register, microseconds, wait_for_interrupt, flush,
                     invalidate, NULL},
        .clock_mhz = options.clock_mhz,
    };
    if (!board->bench)
        return false;
    guard_hold(close_held, board, 0);
    size_t device_bytes = (size_t)rt_device_bytes(options.image_bytes, options.work_bytes);
    board->setup = (o2r_setup){
        .platform = &board->platform,
        .image = contents->image_file.bytes,
        .image_bytes = contents->image_file.length,
        .device = {malloc(device_bytes + 1), board->bench->image_address, device_bytes},
        .host = malloc(host_bytes),
        .host_bytes = host_bytes,
    };
    if (!board->setup.device.address || !board->setup.host)
        return diag_error(log, "no room for the driver's %zu bytes", device_bytes + host_bytes);
    memcpy(board->setup.device.address, board->bench->image, device_bytes);
    leave(board);
    return true;
}

void sim_platform_close(sim_platform *board) {
    guard_drop(board);
    harness_close(board->bench);
    free(board->setup.device.address);
    free(board->setup.host);
    *board = (sim_platform){0};
}
