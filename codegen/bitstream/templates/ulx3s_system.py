"""Writes the LiteX system of a ULX3S into the current folder, for the board or for Verilator.

The board's system comes first, since it gives the firmware its addresses and builds the loader.
"""

import argparse
import subprocess
from pathlib import Path
from typing import ClassVar

from litedram.init import get_sdram_phy_c_header
from litedram.modules import MT48LC16M16
from litedram.phy import GENSDRPHY
from litedram.phy.model import SDRAMPHYModel
from litex.build.generic_platform import GenericPlatform, Pins, Subsignal
from litex.build.io import CRG
from litex.soc.integration import export
from litex.soc.integration.builder import soc_directory
from litex.soc.integration.common import get_mem_data
from litex.soc.integration.soc_core import SoCCore
from litex_boards.platforms import radiona_ulx3s
from litex_boards.targets.radiona_ulx3s import _CRG
from migen import Module
from onnx2rtl_litex import add_onnx2rtl

TOP = "board_top"
PACKAGE, FIRMWARE = Path("package"), Path("firmware")
# The SDRAM could run at twice the system's clock, but nextpnr would not time the paths between.
SDRAM_RATE = "1:1"
LEVEL_2_BYTES = 8192
CORE_ORIGIN = 0x8000_0000
SIMULATED_PINS = [
    ("clk", 0, Pins(1)),
    ("serial", 0, Subsignal("tx", Pins(1)), Subsignal("rx", Pins(1))),
]


class System(SoCCore):
    """All that the board and its simulation share, which is all but the clocks and SDRAM's pins."""

    # Fixed, so that firmware suits a bitstream that was built earlier.
    csr_map: ClassVar = {"ctrl": 0, "uart": 1, "timer0": 2, "sdram": 3, "onnx2rtl": 4}
    interrupt_map: ClassVar = {"uart": 0, "timer0": 1, "onnx2rtl": 2}

    def __init__(
        self, platform: GenericPlatform, clocks: Module, phy: Module, options: argparse.Namespace
    ) -> None:
        self.crg, self.sdrphy = clocks, phy
        super().__init__(
            platform,
            options.hertz,
            cpu_type="vexriscv",
            cpu_variant="standard",
            integrated_rom_size=0x1000,
            integrated_sram_size=0x2000,
            uart_baudrate=options.baud,
            timer_uptime=True,
        )
        chip = MT48LC16M16(options.hertz, SDRAM_RATE)
        self.add_sdram("sdram", phy=phy, module=chip, l2_cache_size=LEVEL_2_BYTES)
        add_onnx2rtl(self, PACKAGE, origin=CORE_ORIGIN)
        self.finalize()


def words_of(path: str) -> list[int]:
    return get_mem_data(path, endianness="little")


def describe_to_firmware(system: System) -> None:
    regions, settings = system.mem_regions, system.sdram.controller.settings
    headers = {
        "csr.h": export.get_csr_header(system.csr_regions, system.constants, regions["csr"].origin),
        "soc.h": export.get_soc_header(system.constants),
        "sdram_phy.h": get_sdram_phy_c_header(settings.phy, settings.timing, settings.geom),
    }
    (FIRMWARE / "generated").mkdir(exist_ok=True)
    for name, contents in headers.items():
        (FIRMWARE / "generated" / name).write_text(contents)
    symbols = {f"{name}_base": region.origin for name, region in regions.items()}
    for module, region in system.csr_regions.items():
        address = region.origin
        for register in region.obj:
            symbols[f"{module}_{register.name}"] = address
            address += 4 * -(-register.size // 32)
    (FIRMWARE / "addresses.ld").write_text(
        "".join(f"litex_{name} = {value:#x};\n" for name, value in symbols.items())
    )
    memories = "".join(
        f"{name.upper()} = {region.origin:#x}\n{name.upper()}_BYTES = {region.size:#x}\n"
        for name, region in regions.items()
    )
    (FIRMWARE / "system.mk").write_text(
        f"{memories}LITEX = {soc_directory}\n"
        f"SYSTEM = -DCLOCK_HERTZ={system.sys_clk_freq} -DLEVEL_2_BYTES={LEVEL_2_BYTES}"
        f" -DCORE_INTERRUPT={system.irq.locs['onnx2rtl']}\n"
    )


def write_processor(system: System) -> None:
    """The Verilog that LiteX brings, as one file. The core's own is gathered with its package."""
    paths = [Path(source[0]) for source in system.platform.sources]
    theirs = [path for path in paths if path.name.startswith("VexRiscv")]
    Path("processor.v").write_text("".join(path.read_text() for path in theirs))


def board_system(options: argparse.Namespace) -> System:
    platform = radiona_ulx3s.Platform(device=options.part.rsplit("-", 1)[0])
    clocks = _CRG(platform, options.hertz)
    phy = GENSDRPHY(platform.request("sdram"), options.hertz)
    return System(platform, clocks, phy, options)


def write_for_board(options: argparse.Namespace) -> None:
    system = board_system(options)
    describe_to_firmware(system)
    subprocess.run(["make", "--silent", "-C", FIRMWARE, "loader.bin"], check=True)
    system.init_rom("rom", words_of("firmware/loader.bin"))
    system.build(build_dir=".", build_name=TOP, run=False)
    write_processor(system)


def write_for_simulation(options: argparse.Namespace) -> None:
    platform = GenericPlatform("simulation", SIMULATED_PINS, name=TOP)
    # The firmware starts in the SDRAM, since sending it would take minutes of simulation.
    phy = SDRAMPHYModel(
        MT48LC16M16(options.hertz, SDRAM_RATE),
        settings=board_system(options).sdrphy.settings,
        init=words_of("firmware.bin"),
    )
    system = System(platform, CRG(platform.request("clk")), phy, options)
    system.init_rom("rom", words_of("firmware/loader.bin"))
    fragment = system.get_fragment()
    platform.finalize(fragment)
    platform.get_verilog(fragment, name=TOP, regular_comb=False).write(f"{TOP}.v")
    for contents in Path().glob("*.init"):
        contents.rename("simulator" / contents)
    write_processor(system)


def main() -> None:
    forms = {"board": write_for_board, "simulation": write_for_simulation}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("form", choices=forms)
    parser.add_argument("--part", required=True, help="such as LFE5U-85F-6BG381C")
    parser.add_argument("--hertz", required=True, type=int)
    parser.add_argument("--baud", required=True, type=int)
    options = parser.parse_args()
    forms[options.form](options)


if __name__ == "__main__":
    main()
