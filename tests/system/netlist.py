"""The netlist that `onnx2rtl synth` hands to nextpnr, as Verilog that `onnx2rtl sim` can run."""

import re
from collections import defaultdict
from pathlib import Path

from harness import onnx2rtl, read_json, tool

TOP = "onnx2rtl_top"
YOSYS_SHARE = Path(tool("yosys")).resolve().parents[1] / "share/yosys"

# Each cell's model in ecp5_cells.v, that model's pins and parameters, and what it assumes.
OWN_MODELS = {
    "MULT18X18D": (
        "ecp5_multiplier",
        "A B SIGNEDA SIGNEDB P",
        {"SOURCEA": ["0"], "SOURCEB": ["0"]},
    ),
    "DP16KD": (
        "ecp5_block_ram",
        "CLKA CEA WEA ADA DIA DOA CLKB CEB ADB DIB DOB DATA_WIDTH_A DATA_WIDTH_B",
        {"WEB": ["0"], "RSTB": ["0"], "REGMODE_B": "NOREG"},
    ),
}


def with_own_model(cell):
    model, names, assumed = OWN_MODELS[cell["type"]]
    buses = defaultdict(dict)
    for pin, [bit] in cell["connections"].items():
        name, index = re.fullmatch(r"(\D+)(\d*)", pin).groups()
        buses[name][int(index or 0)] = bit
    pins = {name: [bits[index] for index in sorted(bits)] for name, bits in buses.items()}
    parameters = cell["parameters"]
    assert assumed.items() <= (pins | parameters).items(), f"{model} lacks this mode"
    assert parameters.get("DATA_WIDTH_A") == parameters.get("DATA_WIDTH_B")
    return {
        "type": model,
        "parameters": {name: parameters[name] for name in names.split() if name in parameters},
        "connections": {name: pins[name] for name in names.split() if name in pins},
    }


def nets(bits):
    names = (f"n{bit}" if isinstance(bit, int) else f"1'b{bit}" for bit in reversed(bits))
    return "{" + ", ".join(names) + "}"


def literal(value):
    return f"{len(value)}'b{value}" if re.fullmatch("[01x]+", value) else f'"{value.rstrip()}"'


def instance(name, cell):
    cell = with_own_model(cell) if cell["type"] in OWN_MODELS else cell
    parameters = ", ".join(f".{key}({literal(value)})" for key, value in cell["parameters"].items())
    pins = ", ".join(f".{pin}({nets(bits)})" for pin, bits in cell["connections"].items() if bits)
    return f"{cell['type']} {parameters and f'#({parameters})'} {name} ({pins});"


class Netlist:
    def __init__(self, package, folder, family):
        onnx2rtl("synth", package, "--no-route", "-o", folder)
        core = read_json(folder / "netlist.json")["modules"][TOP]
        self.family, self.ports, self.cells = family, core["ports"], list(core["cells"].values())

    def header(self, module):
        ports = self.ports.items()
        declared = (
            f"{port['direction']} [{len(port['bits']) - 1}:0] {name}" for name, port in ports
        )
        return f"module {module} ({', '.join(declared)});"

    def verilog(self, module):
        buses = [port["bits"] for port in self.ports.values()]
        buses += [bits for cell in self.cells for bits in cell["connections"].values()]
        numbers = sorted({bit for bits in buses for bit in bits if isinstance(bit, int)})
        lines = [self.header(module), *(f"wire n{number};" for number in numbers)]
        for name, port in self.ports.items():
            sides = [name, nets(port["bits"])]
            lines += [
                "assign {} = {};".format(*sides[:: -1 if port["direction"] == "input" else 1])
            ]
        lines += [instance(f"cell{index}", cell) for index, cell in enumerate(self.cells)]
        flags = "`define NO_INCLUDES\n`define NO_ICE40_DEFAULT_ASSIGNMENTS\n"
        models = (YOSYS_SHARE / self.family / "cells_sim.v").read_text()
        models += (Path(__file__).parent / "ecp5_cells.v").read_text()
        return flags + models + "\n".join([*lines, "endmodule\n"])

    def replace_tiled_core(self, package):
        for path in (package / "rtl").iterdir():
            path.unlink()
        (package / "rtl/netlist.v").write_text(self.verilog(TOP))
        (package / "rtl/files.f").write_text("netlist.v\n")

    def replace_streaming_core(self, package):
        """`sim` also watches each layer's results, which synthesis dissolves.

        So the RTL runs alongside to give those. The netlist alone drives the ports.
        """
        top = package / f"rtl/{TOP}.v"
        inputs = [name for name, port in self.ports.items() if port["direction"] == "input"]
        lines = [top.read_text().replace(f"module {TOP} ", "module alongside "), self.header(TOP)]
        lines += [f"netlist gates ({', '.join(self.ports)});"]
        lines += [f"alongside rtl ({', '.join(f'.{name}({name})' for name in inputs)});"]
        layers = read_json(package / "streams.json")["layers"]
        for name, bits in {at["signal"]: at["lanes"] * at["bits"] for at in layers}.items():
            lines += [f"wire {name}_valid = rtl.{name}_valid;"]
            lines += [f"wire [{bits - 1}:0] {name}_data = rtl.{name}_data;"]
        top.write_text("\n".join([*lines, "endmodule", self.verilog("netlist")]))
