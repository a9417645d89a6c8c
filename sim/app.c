#include "sim/app.h"

#include <dlfcn.h>
#include <string.h>

static bus_range range_from_registers(const sim_platform *board, int low, int high, int bytes) {
    const uint32_t *written = board->written;
    return (bus_range){(uint64_t)written[high / 4] << 32 | written[low / 4], written[bytes / 4]};
}

static bool lies_in(const o2r_memory *memory, bus_range range) {
    uint64_t offset = range.address - memory->bus_address;
    return range.address % CORE_BASE_ALIGNMENT == 0 && offset <= memory->bytes &&
           range.bytes <= memory->bytes - offset;
}

// Each start is held to the image and the work area of the model that makes it.
static void follow_registers(void *context) {
    const sim_platform *board = context;
    bus_range image =
        range_from_registers(board, REG_IMAGE_BASE_LOW, REG_IMAGE_BASE_HIGH, REG_IMAGE_BYTES);
    bus_range work =
        range_from_registers(board, REG_WORK_BASE_LOW, REG_WORK_BASE_HIGH, REG_WORK_BYTES);
    if (!lies_in(&board->setup.device, image) || !lies_in(&board->setup.device, work))
        harness_fail(board->bench,
                     "the core was started on memory outside what o2r_main was given");
    for (int port = 0; port < PINS_PORTS; port++) {
        board->bench->checkers[port].limits.image = image;
        board->bench->checkers[port].limits.work = work;
    }
}

static o2r_application *load(arena *pool, diag *log, const char *path) {
    // Without a slash, the name would be looked up among the system's libraries.
    void *library = dlopen(strchr(path, '/') ? path : path_join(pool, ".", path), RTLD_NOW);
    void *address = library ? dlsym(library, "o2r_main") : NULL;
    o2r_application *entry;
    memcpy(&entry, &address, sizeof entry);
    if (!entry)
        diag_report(log, DIAG_ERROR, "%s; --app takes a shared object that defines o2r_main",
                    dlerror());
    return entry;
}

bool app_run(arena *pool, diag *log, const package *contents, const shim_calls *shim,
             harness_options options, int64_t memory_bytes, name_list arguments) {
    o2r_application *entry = load(pool, log, arguments.names[0]);
    if (!entry)
        return false;
    char **words = ARENA_NEW(pool, char *, arguments.count + 1);
    for (int i = 0; i < arguments.count; i++)
        words[i] = arena_format(pool, "%s", arguments.names[i]);
    sim_platform board;
    options.work_bytes = memory_bytes;
    bool done = sim_platform_open(&board, log, contents, shim, options, 1);
    if (done) {
        board.before_start = follow_registers;
        board.context = &board;
        int status = entry(&board.platform, board.setup.device, arguments.count, words);
        if (board.bench->failure[0])
            done = diag_error(log, "%s", board.bench->failure);
        else if (status != 0)
            done = diag_error(log, "%s: o2r_main returned %d", words[0], status);
    }
    sim_platform_close(&board);
    return done;
}
