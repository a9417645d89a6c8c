// The ports of the top module. The Verilog, the IP-XACT and the timing wrapper all read this list.
#pragma once

#include "base/arena.h"
#include "codegen/target/core.h"

// The top module has no parameters. Its file is RTL_TOP_MODULE ".v".
#define RTL_TOP_MODULE "onnx2rtl_top"
// One Verilog file's name a line, relative to the folder: `verilator -F rtl/files.f`. The files
// need no include path.
#define RTL_FILE_LIST "files.f"

typedef struct {
    const char *name;
    const char *bus;    // "s_axi", a master's name, or NULL
    const char *signal; // its name within the bus, such as "awaddr"
    bool is_output;
    int bits;
} core_port;

static inline const char *master_name(int port) {
    return port == 0 ? "m_axi" : "m1_axi";
}

// The clock comes first, and the second master last.
const core_port *core_ports(arena *pool, const core_config *core, int *count);

// The outputs that show each store to the scratchpad. Only a core that has one brings them out.
enum { SCRATCH_PORTS = 4 };
core_port scratch_port(const core_config *core, int index);
