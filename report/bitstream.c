#include "report/bitstream.h"

#include <string.h>

// As a shell reads it back.
static const char *quoted(arena *pool, const char *word) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./";
    if (word[strspn(word, plain)] == '\0')
        return word;
    text out = {.pool = pool};
    for (; *word; word++)
        text_append(&out, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    return arena_format(pool, "'%s'", out.bytes);
}

static const char *product(arena *pool, const built_bitstream *built, const char *name) {
    return quoted(pool, path_join(pool, built->output, name));
}

static void print_client_command(text *out, const built_bitstream *built, const char *port) {
    arena *pool = out->pool;
    const bool has_firmware = built->design.where.architecture == ARCHITECTURE_TILED;
    text_print(out, "    onnx2rtl board %s --port %s%s%s --input SAMPLES -o RESULTS\n",
               quoted(pool, built->package_folder), port, has_firmware ? " --firmware " : "",
               has_firmware ? product(pool, built, FIRMWARE_FILE) : "");
}

void bitstream_report_print(text *out, const built_bitstream *built) {
    arena *pool = out->pool;
    const bool is_ice40 = built->design.where.family == FAMILY_ICE40;
    if (built->goal == MAKES_BITSTREAM)
        synthesis_report_print(out, &built->design);
    if (!built->is_built)
        return;
    text_print(out, "built in %.0f s. ", built->seconds);
    if (!built->loader_board) {
        text_print(out, "Copy %s and %s to the board, and in PYNQ:\n    Overlay(\"design.bit\")\n",
                   product(pool, built, "design.bit"), product(pool, built, "design.hwh"));
        return;
    }
    if (built->goal == MAKES_SIMULATOR)
        text_print(out,
                   "Start the simulator, which prints its PORT, and run samples on it:\n    %s &\n",
                   product(pool, built, SIMULATOR_FILE));
    else if (built->goal == MAKES_FIRMWARE)
        text_print(out, "Run samples on a board that has this core's bitstream:\n");
    else
        text_print(
            out, "Load the board, and run samples on it:\n    openFPGALoader --board %s %s\n",
            built->loader_board, product(pool, built, is_ice40 ? "design.bin" : "design.bit"));
    // The iCEBreaker's first port is for loading.
    print_client_command(out, built,
                         built->goal == MAKES_SIMULATOR ? "PORT"
                         : is_ice40                     ? "/dev/ttyUSB1"
                                                        : "/dev/ttyUSB0");
}

bool bitstream_report_check(diag *log, arena *pool, const built_bitstream *built) {
    const synthesis_result *measured = &built->design.measured;
    const target *where = &built->design.where;
    if (built->is_built)
        return true;
    if (resources_first_excess(&measured->used, &where->device) != RESOURCE_COUNT)
        return synthesis_report_check(log, &built->design);
    return diag_error(log, "timing is not met, so no bitstream was written: %s; %s",
                      measured->fault
                          ? measured->fault
                          : arena_format(pool, "the design reaches %.1f MHz, and needs %g",
                                         measured->clock_mhz, where->clock_mhz),
                      built->loader_board ? "try another --seed, or a smaller core"
                                          : "lower clock_mhz in the target");
}
