// The Linux back end: registers and the interrupt through UIO, contiguous memory from u-dma-buf.
#ifndef _DEFAULT_SOURCE
#define _DEFAULT_SOURCE
#endif

#include "runtime/platform/back_ends.h"

#ifdef __linux__

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { PATH_BYTES = 1024, NAME_BYTES = 64, DMA_TO_DEVICE = 1, DMA_FROM_DEVICE = 2 };

typedef struct __attribute__((may_alias)) {
    volatile void *registers;
    void *register_map;
    size_t register_map_bytes;
    int uio, buffer;     // device files
    int buffer_settings; // its folder in sysfs
} linux_state;

_Static_assert(sizeof(linux_state) <= sizeof(((o2r_linux *)0)->state), "the state must fit");

static linux_state *state_of(void *board) {
    return (void *)&((o2r_linux *)board)->state;
}

static bool fail(o2r_linux *board, const char *what, const char *hint) {
    snprintf(board->message, sizeof board->message, "%.150s: %s; %s", what, strerror(errno), hint);
    return false;
}

static int open_path(o2r_linux *board, const char *folder, const char *name, int flags,
                     const char *hint) {
    char path[PATH_BYTES];
    snprintf(path, sizeof path, "%s%s/%s", board->root ? board->root : "", folder, name);
    int file = open(path, flags | O_CLOEXEC);
    if (file < 0)
        fail(board, path, hint);
    return file;
}

// Empty if it cannot be read.
static void read_setting(int folder, const char *name, char value[NAME_BYTES]) {
    int file = openat(folder, name, O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? 0 : read(file, value, NAME_BYTES - 1);
    value[length > 0 ? length : 0] = 0;
    value[strcspn(value, "\n")] = 0;
    if (file >= 0)
        close(file);
}

// Addresses come with 0x, and sizes with or without.
static uint64_t read_number(int folder, const char *name) {
    char value[NAME_BYTES];
    read_setting(folder, name, value);
    return strtoull(value, NULL, 0);
}

static bool write_number(int folder, const char *name, size_t number) {
    char value[NAME_BYTES];
    int length = snprintf(value, sizeof value, "%zu\n", number);
    int file = openat(folder, name, O_WRONLY | O_TRUNC | O_CLOEXEC);
    bool done = file >= 0 && write(file, value, (size_t)length) == length;
    if (file >= 0)
        close(file);
    return done;
}

static uint32_t read_register(void *board, uint32_t offset) {
    return rt_mapped_read(state_of(board)->registers, offset);
}

static void write_register(void *board, uint32_t offset, uint32_t value) {
    rt_mapped_write(state_of(board)->registers, offset, value);
}

static uint64_t microseconds(void *board) {
    (void)board;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

// The kernel masks the interrupt each time that it fires, and writing 1 unmasks it. It is a level,
// so one that rose before the write is not lost. On any error this returns, and the driver polls.
static void wait_for_interrupt(void *board, uint32_t most_us) {
    struct pollfd event = {.fd = state_of(board)->uio, .events = POLLIN};
    int32_t word = 1;
    if (write(event.fd, &word, sizeof word) == sizeof word &&
        poll(&event, 1, (int)((most_us + 999) / 1000)) > 0)
        while (read(event.fd, &word, sizeof word) < 0 && errno == EINTR) {
        }
}

static int sync_range(o2r_linux *board, const void *address, size_t bytes, size_t direction) {
    int folder = state_of(board)->buffer_settings;
    size_t offset = (size_t)((const char *)address - (const char *)board->memory.address);
    const char *trigger = direction == DMA_TO_DEVICE ? "sync_for_device" : "sync_for_cpu";
    bool done =
        write_number(folder, "sync_offset", offset) && write_number(folder, "sync_size", bytes) &&
        write_number(folder, "sync_direction", direction) && write_number(folder, trigger, 1);
    return done ? 0 : -1;
}

static int flush(void *board, void *address, size_t bytes) {
    return sync_range(board, address, bytes, DMA_TO_DEVICE);
}

static int invalidate(void *board, void *address, size_t bytes) {
    return sync_range(board, address, bytes, DMA_FROM_DEVICE);
}

// Some kernels give the name as in the device tree, with "@" and the address after it.
static bool find_uio(o2r_linux *board, char found[NAME_BYTES]) {
    const char *hint = "load the overlay, and uio_pdrv_genirq with of_id=generic-uio";
    int folder = open_path(board, "/sys/class", "uio", O_RDONLY, hint);
    DIR *list = folder < 0 ? NULL : fdopendir(folder);
    if (!list)
        return false;
    int matches = 0;
    char rival[NAME_BYTES] = "";
    for (const struct dirent *entry; (entry = readdir(list));) {
        char path[PATH_BYTES], name[NAME_BYTES];
        snprintf(path, sizeof path, "%s/name", entry->d_name);
        read_setting(folder, path, name);
        name[strcspn(name, "@")] = 0;
        if (strcmp(name, "onnx2rtl") == 0 && ++matches == 1)
            snprintf(found, NAME_BYTES, "%.63s", entry->d_name);
        if (strcmp(name, "fabric") == 0)
            snprintf(rival, sizeof rival, "%.63s", entry->d_name);
    }
    closedir(list);
    // An interrupt has one UIO device, and on PYNQ's image that of the core is taken at boot.
    if (matches == 0 && rival[0])
        snprintf(board->message, sizeof board->message,
                 "no UIO device is named onnx2rtl, and PYNQ's device 'fabric' holds the core's "
                 "interrupt; as root, run `cd /sys/class/uio/%s/device && basename $(pwd -P) "
                 ">driver/unbind`, and then load the overlay",
                 rival);
    else if (matches != 1)
        snprintf(board->message, sizeof board->message, "%d UIO devices are named onnx2rtl; %s",
                 matches, matches ? "choose one with the field `uio`" : hint);
    return matches == 1;
}

static int open_device(o2r_linux *board, const char *name) {
    int file = open_path(board, "/dev", name, O_RDWR, "check that it exists and you may write it");
    if (file < 0 || flock(file, LOCK_EX | LOCK_NB) == 0)
        return file;
    fail(board, name, "another program has it open; models in one program share one o2r_linux");
    close(file);
    return -1;
}

static bool map_registers(o2r_linux *board, linux_state *state) {
    char found[NAME_BYTES];
    if (!board->uio && !find_uio(board, found))
        return false;
    const char *name = board->uio ? board->uio : found;
    int folder = open_path(board, "/sys/class/uio", name, O_RDONLY, "give a name such as uio0");
    if (folder < 0)
        return false;
    // The map begins on a page boundary, and the registers lie at this offset in it.
    size_t offset = (size_t)read_number(folder, "maps/map0/offset");
    size_t bytes = (size_t)read_number(folder, "maps/map0/size");
    close(folder);
    if ((state->uio = open_device(board, name)) < 0)
        return false;
    void *map = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, state->uio, 0);
    if (map == MAP_FAILED)
        return fail(board, name, "its first map must be the core's registers");
    state->register_map = map;
    state->register_map_bytes = bytes;
    state->registers = (char *)map + offset;
    return true;
}

// Without O_SYNC the buffer is cached, which makes the driver's copies many times faster.
static bool map_memory(o2r_linux *board, linux_state *state) {
    const char *name = board->buffer ? board->buffer : "udmabuf0";
    state->buffer_settings = open_path(board, "/sys/class/u-dma-buf", name, O_RDONLY,
                                       "load the u-dma-buf module and the overlay");
    if (state->buffer_settings < 0 || (state->buffer = open_device(board, name)) < 0)
        return false;
    size_t bytes = (size_t)read_number(state->buffer_settings, "size");
    uint64_t bus_address = read_number(state->buffer_settings, "phys_addr");
    errno = EINVAL;
    // Address 0 is what a failed read gives, and the core would then write over the kernel.
    void *map = bus_address == 0
                    ? MAP_FAILED
                    : mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, state->buffer, 0);
    if (map == MAP_FAILED)
        return fail(board, name, "check its size and phys_addr in /sys/class/u-dma-buf");
    board->memory = (o2r_memory){map, bus_address, bytes};
    return write_number(state->buffer_settings, "sync_offset", 0) ||
           fail(board, name,
                "you must be allowed to write its sync_ files in /sys/class/u-dma-buf");
}

void rt_public_linux_close(o2r_linux *board) {
    linux_state *state = state_of(board);
    if (board->platform.context != board)
        return;
    if (state->register_map)
        munmap(state->register_map, state->register_map_bytes);
    if (board->memory.address)
        munmap(board->memory.address, board->memory.bytes);
    int files[] = {state->uio, state->buffer, state->buffer_settings};
    for (size_t i = 0; i < sizeof files / sizeof *files; i++)
        if (files[i] >= 0)
            close(files[i]);
    board->platform = (o2r_platform){0};
    board->memory = (o2r_memory){0};
}

o2r_status rt_public_linux_open(o2r_linux *board) {
    linux_state *state = state_of(board);
    *state = (linux_state){.uio = -1, .buffer = -1, .buffer_settings = -1};
    board->memory = (o2r_memory){0};
    board->message[0] = 0;
    board->platform = (o2r_platform){
        .context = board,
        .read_register = read_register,
        .write_register = write_register,
        .microseconds = microseconds,
        .wait_for_interrupt = board->polls ? NULL : wait_for_interrupt,
        .flush = flush,
        .invalidate = invalidate,
    };
    if (map_registers(board, state) && map_memory(board, state))
        return O2R_OK;
    rt_public_linux_close(board);
    return O2R_ERROR_PLATFORM;
}

#endif
