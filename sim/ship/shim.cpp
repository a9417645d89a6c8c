// Puts a C face on the Verilated core. Everything else in the simulator is C.
#include "Vcore.h"
#include "pins.h"
#include "verilated.h"
#if VM_TRACE
#include "verilated_fst_c.h"
#endif

#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <memory>
#include <string>
#include <type_traits>

namespace {

constexpr int beat_bytes = sizeof(std::remove_reference<decltype(Vcore::m_axi_rdata)>::type);
static_assert(beat_bytes <= PINS_BEAT_BYTES, "the bus is wider than the simulator's");

struct Simulation {
    VerilatedContext context;
    std::unique_ptr<Vcore> core;
    std::string assertion;
#if VM_TRACE
    VerilatedFstC trace;
    uint64_t time_ps = 0, period_ps = 0;
#endif
};

// Holds a failed assertion's line until the clock in which it was printed is over.
thread_local std::string printed_assertion;

void drive(Vcore &core, const core_pins &pins) {
    core.aresetn = pins.aresetn;
    core.m_axi_arready = pins.memory.arready;
    core.m_axi_awready = pins.memory.awready;
    core.m_axi_wready = pins.memory.wready;
    core.m_axi_rvalid = pins.memory.rvalid;
    core.m_axi_rid = pins.memory.rid;
    core.m_axi_rresp = pins.memory.rresp;
    core.m_axi_rlast = pins.memory.rlast;
    std::memcpy(static_cast<void *>(&core.m_axi_rdata), pins.memory.rdata, beat_bytes);
    core.m_axi_bvalid = pins.memory.bvalid;
    core.m_axi_bid = pins.memory.bid;
    core.m_axi_bresp = pins.memory.bresp;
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
    pins.master.ar = {core.m_axi_araddr, core.m_axi_arvalid, core.m_axi_arid,   core.m_axi_arlen,
                      core.m_axi_arsize, core.m_axi_arburst, core.m_axi_arlock, core.m_axi_arcache,
                      core.m_axi_arprot, core.m_axi_arqos};
    pins.master.aw = {core.m_axi_awaddr, core.m_axi_awvalid, core.m_axi_awid,   core.m_axi_awlen,
                      core.m_axi_awsize, core.m_axi_awburst, core.m_axi_awlock, core.m_axi_awcache,
                      core.m_axi_awprot, core.m_axi_awqos};
    std::memcpy(pins.master.w.data, &core.m_axi_wdata, beat_bytes);
    pins.master.w.strobes = core.m_axi_wstrb;
    pins.master.w.valid = core.m_axi_wvalid;
    pins.master.w.last = core.m_axi_wlast;
    pins.master.rready = core.m_axi_rready;
    pins.master.bready = core.m_axi_bready;
    pins.registers = {core.s_axi_rdata, core.s_axi_awready, core.s_axi_wready, core.s_axi_bvalid,
                      core.s_axi_bresp, core.s_axi_arready, core.s_axi_rvalid, core.s_axi_rresp};
    pins.irq = core.irq;
    pins.activity = core.activity;
}

void settle(Simulation &simulation, int clock) {
    simulation.core->aclk = clock;
    simulation.core->eval();
#if VM_TRACE
    simulation.trace.dump(simulation.time_ps);
    simulation.time_ps += simulation.period_ps / 2;
#endif
}

void *create(int power_up_seed, const char *trace_path, uint64_t period_ps) {
    auto simulation = std::make_unique<Simulation>();
    simulation->context.threads(1);
    simulation->context.randReset(2);
    simulation->context.randSeed(power_up_seed);
    simulation->context.traceEverOn(VM_TRACE);
    // A failed $stop or assertion in the RTL must not end the process.
    simulation->context.fatalOnError(false);
    Verilated::threadContextp(&simulation->context);
    simulation->core = std::make_unique<Vcore>(&simulation->context, "core");
#if VM_TRACE
    simulation->period_ps = period_ps;
    simulation->core->trace(&simulation->trace, 99);
    simulation->trace.open(trace_path);
    if (!simulation->trace.isOpen())
        return nullptr;
#else
    (void)trace_path;
    (void)period_ps;
#endif
    return simulation.release();
}

void cycle(void *handle, core_pins *pins) {
    Simulation &simulation = *static_cast<Simulation *>(handle);
    drive(*simulation.core, *pins);
    settle(simulation, 0);
    sample(*simulation.core, *pins);
    settle(simulation, 1);
    if (simulation.context.gotError() && simulation.assertion.empty()) {
        simulation.assertion =
            printed_assertion.empty() ? "the RTL called $stop" : printed_assertion;
        printed_assertion.clear();
    }
    pins->assertion = simulation.assertion.empty() ? nullptr : simulation.assertion.c_str();
}

void destroy(void *handle) {
    std::unique_ptr<Simulation> simulation(static_cast<Simulation *>(handle));
    Verilated::threadContextp(&simulation->context);
    simulation->core->final();
#if VM_TRACE
    simulation->trace.close();
#endif
}

} // namespace

// Keeps the first line from O2R_ASSERT, and drops what follows it. Other text is the user's own.
int shim_print(const char *format, ...) {
    static const char mark[] = "Assertion failed";
    if (!printed_assertion.empty() || Verilated::threadContextp()->gotError())
        return 0;
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    char line[400];
    const int length = std::vsnprintf(line, sizeof line, format, arguments);
    if (std::strncmp(line, mark, sizeof mark - 1) == 0)
        printed_assertion.assign(line, std::strcspn(line, "\n"));
    else
        std::vprintf(format, again);
    va_end(again);
    va_end(arguments);
    return length;
}

extern "C" __attribute__((visibility("default")))
const shim_calls onnx2rtl_shim = {beat_bytes, create, cycle, destroy};
