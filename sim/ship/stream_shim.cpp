// Puts a C face on a Verilated streaming core, within the bench of sim/stream/bench.c.
#include "simulation.hpp"

namespace {

const char *cycle(void *handle, const uint8_t *drive, uint8_t *watch) {
    Simulation &simulation = *static_cast<Simulation *>(handle);
    Vcore &core = *simulation.core;
    std::memcpy(static_cast<void *>(&core.drive), drive, sizeof core.drive);
    settle(simulation, 0);
    std::memcpy(watch, &core.watch, sizeof core.watch);
    settle(simulation, 1);
    return failed_assertion(simulation);
}

} // namespace

extern "C" __attribute__((visibility("default")))
const stream_shim_calls onnx2rtl_shim = {create, cycle, destroy};
