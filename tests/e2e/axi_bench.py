"""A board made of cocotbext-axi's models, which test_axi.py runs inside Icarus.

The package's own C driver is the host, through its PYNQ class. It reads input_N.npy from the folder
$CASE and the package from $CASE/package, and writes $CASE/icarus/output_N.npy.
"""

import importlib
import os
import random
import sys
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.task import bridge, resume
from cocotb.triggers import ClockCycles, RisingEdge
from cocotbext.axi import AddressSpace, AxiBus, AxiLiteBus, AxiLiteMaster, AxiSlave, MemoryRegion

CHANNELS = {
    "aw": ["addr", "len", "size", "burst"],
    "w": ["data", "strb", "last"],
    "b": ["resp"],
    "ar": ["addr", "len", "size", "burst"],
    "r": ["data", "resp"],
}
# The core takes these whenever they come, so their models can only be slow to offer.
NEVER_REFUSED = {"m_axi_b", "m_axi_r", "s_axi_aw", "s_axi_w", "s_axi_ar"}
CLOCK_NS = 10
MOST_CYCLES = 200_000
NO_TIMEOUT_MS = 2**31


class Buffer(np.ndarray):
    """What pynq.allocate gives. This memory has no cache."""

    def flush(self):
        pass

    invalidate = freebuffer = flush


def pauses(seed):
    """Short gaps, and now and then one long enough to fill the core's queues."""
    chance = random.Random(seed)
    while True:
        yield from [True] * (60 if chance.random() < 0.02 else chance.randrange(4))
        yield from [False] * chance.randrange(1, 8)


def slow_down(*models):
    for number, model in enumerate(models):
        for name in CHANNELS:
            side = model.read_if if name in ("ar", "r") else model.write_if
            getattr(side, f"{name}_channel").set_pause_generator(pauses(f"{number}{name}"))


async def watch_outputs(dut, names, seen):
    outputs = [getattr(dut, name) for name in names]
    while True:
        await RisingEdge(dut.aclk)
        unknown = [port._name for port in outputs if not set(str(port.value)) <= {"0", "1"}]
        assert not unknown, f"X or Z on {unknown}"
        seen["irq"] += int(dut.irq.value)


async def watch_handshakes(dut, seen):
    """What was offered and not taken must be offered again, unchanged."""
    channels = {
        f"{bus}_{name}": [
            getattr(dut, port)
            for field in ["ready", "valid", *fields]
            if hasattr(dut, port := f"{bus}_{name}{field}")
        ]
        for bus in ("m_axi", "s_axi")
        for name, fields in CHANNELS.items()
    }
    waiting = {}
    while True:
        await RisingEdge(dut.aclk)
        for name, (ready, *offer) in channels.items():
            if name in waiting:
                assert [port.value for port in offer] == waiting.pop(name), f"{name} changed"
            if offer[0].value and not ready.value:
                waiting[name] = [port.value for port in offer]
                seen[name] += 1


def run_driver(case, host, space):
    def allocate(shape, dtype, cacheable):
        # Only this is mapped, at the top of the address space. Any other access gets SLVERR.
        region = MemoryRegion(-(-shape[0] // 4096) * 4096)
        buffer = np.frombuffer(region.mem, dtype).view(Buffer)
        buffer[:] = np.random.default_rng(0).integers(256, size=buffer.size)
        buffer.device_address = space.size - region.size
        space.register_region(region, buffer.device_address)
        return buffer

    sys.modules["pynq"] = SimpleNamespace(allocate=allocate)
    sys.path.append(str(case / "package/driver"))
    driver = importlib.import_module("pynq_driver")
    core = driver.Core(
        SimpleNamespace(read=resume(host.read_dword), write=resume(host.write_dword))
    )
    with driver.Model(core, timeout_ms=NO_TIMEOUT_MS) as model:
        return model.run(*map(np.load, sorted(case.glob("input_*.npy"))))


@cocotb.test(timeout_time=MOST_CYCLES * CLOCK_NS, timeout_unit="ns")
async def one_inference(dut):
    case = Path(os.environ["CASE"])
    clocking = {"clock": dut.aclk, "reset": dut.aresetn, "reset_active_level": False}
    space = AddressSpace(2 ** len(dut.m_axi_araddr))
    memory = AxiSlave(AxiBus.from_prefix(dut, "m_axi"), target=space, **clocking)
    host = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axi"), **clocking)
    slow_down(memory, host)

    dut.aresetn.value = 0
    Clock(dut.aclk, CLOCK_NS, "ns", impl="gpi").start(start_high=False)
    await ClockCycles(dut.aclk, 2)  # the shortest reset that the manual allows
    dut.aresetn.value = 1
    seen = Counter()
    cocotb.start_soon(watch_outputs(dut, os.environ["OUTPUT_PORTS"].split(), seen))
    cocotb.start_soon(watch_handshakes(dut, seen))

    for index, output in enumerate(await bridge(run_driver)(case, host, space)):
        np.save(case / f"icarus/output_{index}.npy", output)
    refused = {f"{bus}_{name}" for bus in ("m_axi", "s_axi") for name in CHANNELS} - NEVER_REFUSED
    assert set(+seen) >= refused | {"irq"}, seen
