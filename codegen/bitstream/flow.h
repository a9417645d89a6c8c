// A flow takes a package to what one kind of board loads. It works in a folder that holds today's
// description of the package's core, as package/.
#pragma once

#include "codegen/boards/tools.h"
#include "codegen/package/contents.h"

#define WORK_PACKAGE "package"
#define BOARD_TOP "board_top"
#define FIRMWARE_FILE "firmware.bin"
#define SIMULATOR_FILE "simulator/board"

typedef enum { MAKES_BITSTREAM, MAKES_FIRMWARE, MAKES_SIMULATOR } bitstream_goal;

typedef struct {
    bitstream_goal goal;
    const char *yosys, *nextpnr, *python, *vivado; // programs, or NULL for the usual ones
    int seed;
} bitstream_options;

typedef struct {
    tool_job tools;
    const package *contents;
    const bitstream_options *options;
    int step, step_count;

    // Results.
    synthesis_result measured;
    name_list products;       // paths within the work folder
    const char *loader_board; // as openFPGALoader names it, or NULL
} flow;

// Says that the next step has begun.
void flow_step(flow *work, const char *format, ...) __attribute__((format(printf, 2, 3)));

void flow_add_product(flow *work, const char *path);
bool flow_has_product(const flow *work, const char *name);

// Writes the embedded files whose paths begin with `prefix` to `folder`, less their first `skipped`
// characters.
bool flow_unpack(const flow *work, const char *prefix, size_t skipped, const char *folder);

// Whether the design fits its device and, once routed, meets its timing.
bool flow_has_succeeded(const flow *work);
