// Puts a C face on the Verilated core. Everything else in the simulator is C.
#include "simulation.hpp"

#include <type_traits>

namespace {

constexpr int beat_bytes = sizeof(std::remove_reference<decltype(Vcore::m_axi_rdata)>::type);
static_assert(beat_bytes <= PINS_BEAT_BYTES, "the bus is wider than the simulator's");

// The masters differ only in their signals' names, which a template cannot take.
#define DRIVE_MASTER(bus, memory)                                                                  \
    core.bus##_arready = (memory).arready;                                                         \
    core.bus##_awready = (memory).awready;                                                         \
    core.bus##_wready = (memory).wready;                                                           \
    core.bus##_rvalid = (memory).rvalid;                                                           \
    core.bus##_rid = (memory).rid;                                                                 \
    core.bus##_rresp = (memory).rresp;                                                             \
    core.bus##_rlast = (memory).rlast;                                                             \
    std::memcpy(static_cast<void *>(&core.bus##_rdata), (memory).rdata, beat_bytes);               \
    core.bus##_bvalid = (memory).bvalid;                                                           \
    core.bus##_bid = (memory).bid;                                                                 \
    core.bus##_bresp = (memory).bresp

#define REQUEST(channel)                                                                           \
    {                                                                                              \
        core.channel##addr, core.channel##valid, core.channel##id, core.channel##len,              \
            core.channel##size, core.channel##burst, core.channel##lock, core.channel##cache,      \
            core.channel##prot, core.channel##qos                                                  \
    }

#define SAMPLE_MASTER(bus, master)                                                                 \
    (master).ar = REQUEST(bus##_ar);                                                               \
    (master).aw = REQUEST(bus##_aw);                                                               \
    std::memcpy((master).w.data, &core.bus##_wdata, beat_bytes);                                   \
    (master).w.strobes = core.bus##_wstrb;                                                         \
    (master).w.valid = core.bus##_wvalid;                                                          \
    (master).w.last = core.bus##_wlast;                                                            \
    (master).rready = core.bus##_rready;                                                           \
    (master).bready = core.bus##_bready

template <typename Core, typename = void> struct SecondMaster {
    static constexpr int ports = 1;
    static void drive(Core &, const core_pins &) {}
    static void sample(const Core &, core_pins &) {}
};

// Chosen for a core that has such a signal.
template <typename Core> struct SecondMaster<Core, decltype(void(sizeof(Core::m1_axi_rdata)))> {
    static constexpr int ports = 2;
    static void drive(Core &core, const core_pins &pins) {
        DRIVE_MASTER(m1_axi, pins.memory[1]);
    }
    static void sample(const Core &core, core_pins &pins) {
        SAMPLE_MASTER(m1_axi, pins.master[1]);
    }
};

template <typename Core, typename = void> struct Scratchpad {
    static constexpr bool present = false;
    static void sample(const Core &, scratch_pins &) {}
};

template <typename Core> struct Scratchpad<Core, decltype(void(sizeof(Core::scratch_valid)))> {
    static constexpr bool present = true;
    static void sample(const Core &core, scratch_pins &pins) {
        std::memcpy(pins.data, &core.scratch_data, sizeof core.scratch_data);
        pins.offset = core.scratch_offset;
        pins.strobes = core.scratch_strobes;
        pins.valid = core.scratch_valid;
    }
};

void drive(Vcore &core, const core_pins &pins) {
    core.aresetn = pins.aresetn;
    DRIVE_MASTER(m_axi, pins.memory[0]);
    SecondMaster<Vcore>::drive(core, pins);
    core.s_axi_awaddr = core.s_axi_araddr = pins.host.address;
    core.s_axi_awprot = core.s_axi_arprot = 0;
    core.s_axi_awvalid = pins.host.awvalid;
    core.s_axi_wvalid = pins.host.wvalid;
    core.s_axi_wdata = pins.host.wdata;
    core.s_axi_wstrb = 0xf;
    core.s_axi_bready = pins.host.bready;
    core.s_axi_arvalid = pins.host.arvalid;
    core.s_axi_rready = pins.host.rready;
}

void sample(const Vcore &core, core_pins &pins) {
    SAMPLE_MASTER(m_axi, pins.master[0]);
    SecondMaster<Vcore>::sample(core, pins);
    Scratchpad<Vcore>::sample(core, pins.scratch);
    pins.registers = {core.s_axi_rdata, core.s_axi_awready, core.s_axi_wready, core.s_axi_bvalid,
                      core.s_axi_bresp, core.s_axi_arready, core.s_axi_rvalid, core.s_axi_rresp};
    pins.irq = core.irq;
    pins.activity = core.activity;
}

void cycle(void *handle, core_pins *pins) {
    Simulation &simulation = *static_cast<Simulation *>(handle);
    drive(*simulation.core, *pins);
    settle(simulation, 0);
    sample(*simulation.core, *pins);
    settle(simulation, 1);
    pins->assertion = failed_assertion(simulation);
}

} // namespace

extern "C" __attribute__((visibility("default"))) const shim_calls onnx2rtl_shim = {
    beat_bytes, SecondMaster<Vcore>::ports, Scratchpad<Vcore>::present, create, cycle, destroy};
