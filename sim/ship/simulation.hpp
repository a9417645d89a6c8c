// What both shims do with a Verilated core. Each is one translation unit, which includes this once.
#pragma once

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

namespace {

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

const char *failed_assertion(Simulation &simulation) {
    if (simulation.context.gotError() && simulation.assertion.empty()) {
        simulation.assertion =
            printed_assertion.empty() ? "the RTL called $stop" : printed_assertion;
        printed_assertion.clear();
    }
    return simulation.assertion.empty() ? nullptr : simulation.assertion.c_str();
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
