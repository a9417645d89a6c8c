// The back end for a program with no operating system: mapped registers, and the user's hooks.
#include "runtime/platform/back_ends.h"

static uint32_t read_register(void *board, uint32_t offset) {
    return rt_mapped_read(((o2r_bare_metal *)board)->registers, offset);
}

static void write_register(void *board, uint32_t offset, uint32_t value) {
    rt_mapped_write(((o2r_bare_metal *)board)->registers, offset, value);
}

static uint64_t microseconds(void *board) {
    return ((o2r_bare_metal *)board)->microseconds();
}

static void wait_for_interrupt(void *board, uint32_t most_us) {
    ((o2r_bare_metal *)board)->wait_for_interrupt(most_us);
}

static int flush(void *board, void *address, size_t bytes) {
    ((o2r_bare_metal *)board)->flush(address, bytes);
    return 0;
}

static int invalidate(void *board, void *address, size_t bytes) {
    ((o2r_bare_metal *)board)->invalidate(address, bytes);
    return 0;
}

o2r_platform *rt_public_bare_metal(o2r_bare_metal *board) {
    board->platform = (o2r_platform){
        .context = board,
        .read_register = read_register,
        .write_register = write_register,
        .microseconds = board->microseconds ? microseconds : NULL,
        .wait_for_interrupt = board->wait_for_interrupt ? wait_for_interrupt : NULL,
        .flush = board->flush ? flush : NULL,
        .invalidate = board->invalidate ? invalidate : NULL,
    };
    return &board->platform;
}
