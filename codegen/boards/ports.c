#include "codegen/boards/ports.h"

#include "base/numbers.h"

// Widths that depend on the bus.
enum { ADDRESS = -1, DATA = -2, STROBES = -3, REGISTER_ADDRESS_BITS = 8 };

typedef struct {
    const char *name;
    int bits;
    bool from_master;
    bool in_lite;
} axi_signal;

static const axi_signal axi_signals[] = {
    {"awid", 1, true, false},        {"awaddr", ADDRESS, true, true}, {"awlen", 8, true, false},
    {"awsize", 3, true, false},      {"awburst", 2, true, false},     {"awlock", 1, true, false},
    {"awcache", 4, true, false},     {"awprot", 3, true, true},       {"awqos", 4, true, false},
    {"awvalid", 1, true, true},      {"awready", 1, false, true},     {"wdata", DATA, true, true},
    {"wstrb", STROBES, true, true},  {"wlast", 1, true, false},       {"wvalid", 1, true, true},
    {"wready", 1, false, true},      {"bid", 1, false, false},        {"bresp", 2, false, true},
    {"bvalid", 1, false, true},      {"bready", 1, true, true},       {"arid", 1, true, false},
    {"araddr", ADDRESS, true, true}, {"arlen", 8, true, false},       {"arsize", 3, true, false},
    {"arburst", 2, true, false},     {"arlock", 1, true, false},      {"arcache", 4, true, false},
    {"arprot", 3, true, true},       {"arqos", 4, true, false},       {"arvalid", 1, true, true},
    {"arready", 1, false, true},     {"rid", 1, false, false},        {"rdata", DATA, false, true},
    {"rresp", 2, false, true},       {"rlast", 1, false, false},      {"rvalid", 1, false, true},
    {"rready", 1, true, true},
};

static int width_of(const axi_signal *signal, int address_bits, int data_bits) {
    switch (signal->bits) {
    case ADDRESS:
        return address_bits;
    case DATA:
        return data_bits;
    case STROBES:
        return data_bits / 8;
    default:
        return signal->bits;
    }
}

static core_port bus_port(arena *pool, const char *bus, const axi_signal *signal, bool is_output,
                          int bits) {
    return (core_port){arena_format(pool, "%s_%s", bus, signal->name), bus, signal->name, is_output,
                       bits};
}

core_port scratch_port(const core_config *core, int index) {
    const core_port ports[SCRATCH_PORTS] = {
        {.name = "scratch_valid", .is_output = true, .bits = 1},
        {.name = "scratch_offset", .is_output = true, .bits = 32},
        {.name = "scratch_data", .is_output = true, .bits = core_beat_bits(core)},
        {.name = "scratch_strobes", .is_output = true, .bits = core_beat_bits(core) / 8}};
    return ports[index];
}

// A streaming core has the first two.
static const core_port lone[] = {{.name = "aclk", .bits = 1},
                                 {.name = "aresetn", .bits = 1},
                                 {.name = "irq", .is_output = true, .bits = 1},
                                 {.name = "activity", .is_output = true, .bits = 3}};

const core_port *stream_ports(arena *pool, stream_buses buses, int *count) {
    static const axi_signal signals[] = {{"tdata", DATA, true, false},
                                         {"tvalid", 1, true, false},
                                         {"tlast", 1, true, false},
                                         {"tready", 1, false, false}};
    core_port *ports = NULL;
    *count = 0;
    for (int i = 0; i < 2; i++)
        *ARENA_PUSH(pool, ports, *count) = lone[i];
    for (const stream_bus *bus = buses.items; bus < buses.items + buses.count; bus++)
        for (const axi_signal *signal = signals; signal < signals + COUNT_OF(signals); signal++)
            *ARENA_PUSH(pool, ports, *count) =
                bus_port(pool, bus->name, signal, signal->from_master == bus->is_output,
                         width_of(signal, 0, 8 * bus->beat_bytes));
    return ports;
}

const core_port *core_ports(arena *pool, const core_config *core, int *count) {
    const axi_signal *end = axi_signals + COUNT_OF(axi_signals);
    core_port *ports = NULL;
    *count = 0;
    for (int i = 0; i < COUNT_OF(lone); i++)
        *ARENA_PUSH(pool, ports, *count) = lone[i];
    for (int i = 0; core->scratch_bytes && i < SCRATCH_PORTS; i++)
        *ARENA_PUSH(pool, ports, *count) = scratch_port(core, i);
    for (const axi_signal *signal = axi_signals; signal < end; signal++)
        if (signal->in_lite)
            *ARENA_PUSH(pool, ports, *count) =
                bus_port(pool, "s_axi", signal, !signal->from_master,
                         width_of(signal, REGISTER_ADDRESS_BITS, 32));
    for (int port = 0; port < core->ports; port++)
        for (const axi_signal *signal = axi_signals; signal < end; signal++)
            *ARENA_PUSH(pool, ports, *count) =
                bus_port(pool, master_name(port), signal, signal->from_master,
                         width_of(signal, core->address_bits, core->bus_bits));
    return ports;
}
