"""cocotbext-axi's sources and sinks round a streaming core, for test_stream_ports.py.

It sends the frames $CASE/s_axis_N.npy, and writes what comes back to $CASE/m_axis_N.npy.
"""

import json
import os
from pathlib import Path

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, with_timeout
from cocotbext.axi import AxiStreamBus, AxiStreamSink, AxiStreamSource

from axi_bench import CLOCK_NS, MOST_CYCLES, pauses


def attach(model, dut, ports):
    models = {}
    for name in (port["signal"] for port in ports):
        bus = AxiStreamBus.from_prefix(dut, name)
        models[name] = model(bus, dut.aclk, dut.aresetn, reset_active_level=False)
        models[name].set_pause_generator(pauses(name))
    return models


async def reset(dut):
    dut.aresetn.value = 0
    await ClockCycles(dut.aclk, 2)
    dut.aresetn.value = 1


@cocotb.test()
async def frames_under_back_pressure(dut):
    folder = Path(os.environ["CASE"])
    streams = json.loads((folder / "package/streams.json").read_text())
    dut.aresetn.value = 0
    Clock(dut.aclk, CLOCK_NS, "ns").start()
    await ClockCycles(dut.aclk, 2)
    sources = attach(AxiStreamSource, dut, streams["inputs"])
    sinks = attach(AxiStreamSink, dut, streams["outputs"])
    frames = {name: np.load(folder / f"{name}.npy") for name in sources}

    # A reset in the middle of a sample must leave nothing of it behind.
    await reset(dut)
    for name, source in sources.items():
        await source.send(frames[name][-1].tobytes())
    await ClockCycles(dut.aclk, streams["estimated_interval_cycles"] // 2)
    await reset(dut)

    for name, source in sources.items():
        for frame in frames[name]:
            await source.send(frame.tobytes())
    for name, sink in sinks.items():
        count = len(frames["s_axis_0"])
        came = [await with_timeout(sink.recv(), MOST_CYCLES * CLOCK_NS, "ns") for _ in range(count)]
        np.save(folder / f"{name}.npy", np.uint8([list(frame.tdata) for frame in came]))
    await ClockCycles(dut.aclk, 100)
    assert all(sink.empty() for sink in sinks.values())
