// The ports of the top module. The Verilog, the IP-XACT and the timing wrapper all read this list.
#pragma once

#include "base/arena.h"
#include "codegen/target/core.h"

#include <stdint.h>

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

// One AXI4-Stream of a streaming core.
typedef struct {
    const char *name;
    bool is_output;
    int beat_bytes;
    int64_t sample_bytes;
} stream_bus;

typedef struct {
    stream_bus *items; // the inputs come first
    int count, input_count;
} stream_buses;

// The clock comes first.
const core_port *stream_ports(arena *pool, stream_buses buses, int *count);

// The clock comes first, and the second master last.
const core_port *core_ports(arena *pool, const core_config *core, int *count);

// The outputs that show each store to the scratchpad. Only a core that has one brings them out.
enum { SCRATCH_PORTS = 4 };
core_port scratch_port(const core_config *core, int index);
