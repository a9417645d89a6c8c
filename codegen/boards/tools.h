// Runs Yosys, nextpnr and other tools in a work folder, and reads what they measured.
#pragma once

#include "base/files.h"
#include "codegen/target/target.h"

#define CORE_SOURCE "core.v"

typedef struct {
    arena *pool;
    diag *log;
    const target *where;
    const char *folder;
} tool_job;

typedef struct {
    const char *program, *install_hint;
} tool;

typedef struct {
    resources used;
    const char *tool_version;
    double clock_mhz;        // reached after routing, or 0
    double placed_clock_mhz; // nextpnr's estimate, if it stopped before routing, or 0
    const char *fault;       // a timing failure that the clock's figure does not show, or NULL
} synthesis_result;

// `chosen` is the user's program, or NULL for the usual one.
tool yosys_tool(const char *chosen);
tool nextpnr_tool(fpga_family family, const char *chosen);

// The arguments are ended by NULL. Fails, with the end of the output, unless the status is 0.
bool tool_run(const tool_job *work, tool which, const char *const *arguments);
#define TOOL_RUN(work, which, ...) tool_run(work, which, (const char *[]){__VA_ARGS__, NULL})

// Says how to install it if it is not.
bool tool_is_installed(const tool_job *work, tool which);

// Writes all of a package's Verilog as CORE_SOURCE, so no name from it reaches a tool's script.
bool gather_core_source(const tool_job *work, const char *package_folder);

// Yosys's command for a Lattice device. It writes netlist.json.
const char *lattice_synthesis_command(const tool_job *work, const char *top);

// Runs the script, and counts the cells of the design that it leaves.
bool run_yosys(const tool_job *work, tool yosys, text *script, synthesis_result *result);

bool check_lattice_part(const tool_job *work);

typedef enum { AFTER_ROUTING, AFTER_PLACING, AFTER_SYNTHESIS } stopping_point;

typedef struct {
    int seed;
    stopping_point stops;
    name_list more; // arguments
} routing_options;

// Places and routes netlist.json.
bool run_nextpnr(const tool_job *work, tool nextpnr, const routing_options *routing,
                 synthesis_result *result);
