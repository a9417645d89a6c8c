// Runs an NNgen core from start to interrupt against the memory model that `onnx2rtl sim` uses.
// Usage: nngen_harness MEMORY.bin OUTPUT.bin. Prints the cycles.
#include "Vnngen_core.h"
extern "C" {
#include "sim/bus_memory.h"
}

#include <cstdio>
#include <cstring>
#include <fstream>
#include <memory>
#include <vector>

namespace {

constexpr int beat_bytes = 16, output_bytes = 4096;
constexpr size_t memory_bytes = 256 << 20;
constexpr uint64_t most_cycles = 100000000;
constexpr uint32_t start_register = 16, interrupt_enable_register = 40;

struct Bench {
    Vnngen_core core;
    bus_memory memory{};
    memory_pins pins{};
    uint64_t cycle = 0;

    master_pins sample() const {
        master_pins master{};
        master.ar.valid = core.maxi_arvalid;
        master.ar.address = core.maxi_araddr;
        master.ar.length = core.maxi_arlen;
        master.aw.valid = core.maxi_awvalid;
        master.aw.address = core.maxi_awaddr;
        master.aw.length = core.maxi_awlen;
        std::memcpy(master.w.data, &core.maxi_wdata, beat_bytes);
        master.w.strobes = core.maxi_wstrb;
        master.w.valid = core.maxi_wvalid;
        master.w.last = core.maxi_wlast;
        master.rready = core.maxi_rready;
        master.bready = core.maxi_bready;
        return master;
    }

    void tick() {
        core.maxi_arready = pins.arready;
        core.maxi_awready = pins.awready;
        core.maxi_wready = pins.wready;
        core.maxi_rvalid = pins.rvalid;
        core.maxi_rlast = pins.rlast;
        core.maxi_bvalid = pins.bvalid;
        std::memcpy(static_cast<void *>(&core.maxi_rdata), pins.rdata, beat_bytes);
        core.CLK = 0;
        core.eval();
        master_pins master = sample();
        bool address_taken = core.saxi_awready, data_taken = core.saxi_wready;
        core.CLK = 1;
        core.eval();
        core.saxi_awvalid &= !address_taken;
        core.saxi_wvalid &= !data_taken;
        bus_memory_tick(&memory, &master, &pins);
        cycle++;
    }

    void write_register(uint32_t offset, uint32_t value) {
        core.saxi_awaddr = offset;
        core.saxi_wdata = value;
        core.saxi_wstrb = 0xf;
        core.saxi_awvalid = core.saxi_wvalid = core.saxi_bready = 1;
        while (core.saxi_awvalid || core.saxi_wvalid)
            tick();
    }
};

} // namespace

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    std::vector<char> bytes(memory_bytes);
    std::ifstream(argv[1], std::ios::binary).read(bytes.data(), memory_bytes);
    auto bench = std::make_unique<Bench>();
    bench->memory.bytes = reinterpret_cast<uint8_t *>(bytes.data());
    bench->memory.beat_bytes = beat_bytes;
    bench->memory.timing = BENCHMARK_MEMORY;
    for (int i = 0; i < 32; i++) {
        bench->core.RESETN = i >= 16;
        bench->tick();
    }
    bench->write_register(interrupt_enable_register, 1);
    bench->write_register(start_register, 1);
    uint64_t started = bench->cycle;
    while (!bench->core.irq && bench->cycle < most_cycles)
        bench->tick();
    std::printf("%llu\n", static_cast<unsigned long long>(bench->cycle - started));
    bool finished = bench->core.irq;
    // The last writes may still be on their way to memory.
    while (finished && !bus_memory_idle(&bench->memory))
        bench->tick();
    std::ofstream(argv[2], std::ios::binary).write(bytes.data(), output_bytes);
    return finished ? 0 : 1;
}
