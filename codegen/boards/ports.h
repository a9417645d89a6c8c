// The ports of the top module. The Verilog, the IP-XACT and the timing wrapper all read this list.
#pragma once

#include "base/arena.h"
#include "codegen/target/core.h"

typedef struct {
    const char *name;
    const char *bus;    // "s_axi", "m_axi", or NULL
    const char *signal; // its name within the bus, such as "awaddr"
    bool is_output;
    int bits;
} core_port;

// The clock comes first.
const core_port *core_ports(arena *pool, const core_config *core, int *count);
