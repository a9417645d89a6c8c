"""A package's core as a LiteX component. In a SoC that has called add_sdram:

    from onnx2rtl_litex import add_onnx2rtl
    add_onnx2rtl(soc, "path/to/package")

The driver then finds the registers at ONNX2RTL_BASE, and the interrupt is ONNX2RTL_INTERRUPT.
"""

from pathlib import Path

import yaml
from litedram.common import LiteDRAMNativePort
from litedram.frontend.axi import LiteDRAMAXI2Native
from litex.build.generic_platform import GenericPlatform
from litex.gen import LiteXModule
from litex.soc.integration.soc import SoC, SoCRegion
from litex.soc.interconnect import stream
from litex.soc.interconnect.axi import AXIInterface, AXILiteInterface
from litex.soc.interconnect.csr_eventmanager import EventManager, EventSourceLevel
from migen import Cat, ClockSignal, If, Instance, ResetSignal, Signal

REGISTER_BYTES = 0x100
REGISTER_SIGNALS = {"aw": "addr", "w": "data strb", "b": "resp", "ar": "addr", "r": "data resp"}
ADDRESS_SIGNALS = "id addr len size burst lock cache prot qos"
MEMORY_SIGNALS = {
    "aw": ADDRESS_SIGNALS,
    "w": "data strb last",
    "b": "id resp",
    "ar": ADDRESS_SIGNALS,
    "r": "id data resp last",
}


def _pins(
    prefix: str, bus: AXIInterface | AXILiteInterface, signals: dict[str, str], is_master: bool
) -> dict[str, Signal]:
    """The arguments that connect one bus to an Instance."""
    pins = {}
    for channel, payload in signals.items():
        core_sends = is_master == (channel not in ("b", "r"))
        for name in [*payload.split(), "valid", "ready"]:
            direction = "o" if core_sends == (name != "ready") else "i"
            pins[f"{direction}_{prefix}_{channel}{name}"] = getattr(getattr(bus, channel), name)
    return pins


class Accelerator(LiteXModule):
    """`registers` is an AXI4-Lite slave, `memories` are AXI4 masters, and `ev` is the interrupt."""

    def __init__(self, platform: GenericPlatform, package: str | Path) -> None:
        folder = Path(package).absolute()
        core = yaml.safe_load((folder / "target.yaml").read_text("utf-8"))
        self.registers = AXILiteInterface(data_width=32, address_width=32)
        self.memories = [
            AXIInterface(data_width=core["bus_bits"], address_width=core["address_bits"])
            for _ in range(core.get("ports", 1))
        ]
        self.ev = EventManager()
        self.ev.done = EventSourceLevel(name="done")
        self.ev.finalize()

        pins = _pins("s_axi", self.registers, REGISTER_SIGNALS, is_master=False)
        for channel in "aw", "ar":
            address = f"i_s_axi_{channel}addr"
            pins[address] = pins[address][: REGISTER_BYTES.bit_length() - 1]
            pins[f"i_s_axi_{channel}prot"] = Signal(3)
        for prefix, memory in zip(["m_axi", "m1_axi"], self.memories, strict=False):
            pins |= _pins(prefix, memory, MEMORY_SIGNALS, is_master=True)
        self.specials += Instance(
            "onnx2rtl_top",
            i_aclk=ClockSignal(),
            i_aresetn=~ResetSignal(),
            o_irq=self.ev.done.trigger,
            o_activity=Signal(3),
            **pins,
        )
        for name in (folder / "rtl/files.f").read_text().split():
            platform.add_source(str(folder / "rtl" / name), language="verilog")


class WidePort(LiteXModule):
    """`port` is `narrow`, made wider. LiteDRAM's own converter loses a clock on each word."""

    def __init__(self, narrow: LiteDRAMNativePort, bits: int) -> None:
        parts = bits // narrow.data_width
        part = Signal(max=parts)
        self.port = wide = LiteDRAMNativePort("both", narrow.address_width - len(part), bits)
        self.comb += [
            narrow.cmd.valid.eq(wide.cmd.valid),
            narrow.cmd.we.eq(wide.cmd.we),
            narrow.cmd.addr.eq(Cat(part, wide.cmd.addr)),
            wide.cmd.ready.eq(narrow.cmd.ready & (part == parts - 1)),
        ]
        self.sync += If(narrow.cmd.valid & narrow.cmd.ready, part.eq(part + 1))
        for source, sink in (wide.wdata, narrow.wdata), (narrow.rdata, wide.rdata):
            converter = stream.StrideConverter(source.description, sink.description)
            self.submodules += converter, stream.Pipeline(source, converter, sink)


def add_onnx2rtl(
    soc: SoC, package: str | Path, name: str = "onnx2rtl", origin: int | None = None
) -> Accelerator:
    """Gives the core its own ports on LiteDRAM, so its traffic passes none of the caches."""
    core = Accelerator(soc.platform, package)
    soc.add_module(name, core)
    soc.bus.add_slave(name, core.registers, SoCRegion(origin, REGISTER_BYTES, cached=False))
    for memory in core.memories:
        crossbar, bits = soc.sdram.crossbar, memory.data_width
        port = crossbar.get_port(data_width=min(bits, crossbar.controller.data_width))
        if port.data_width < bits:
            widened = WidePort(port, bits)
            soc.submodules += widened
            port = widened.port
        soc.submodules += LiteDRAMAXI2Native(
            memory, port, base_address=soc.bus.regions["main_ram"].origin
        )
    if soc.irq.enabled:
        soc.irq.add(name, use_loc_if_exists=True)
    return core
