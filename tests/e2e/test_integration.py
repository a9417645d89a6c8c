"""The files that take a core into a design, each read by a tool that we did not write."""

from pathlib import Path
from typing import NamedTuple

import pytest
from ipyxact.ipyxact import Component, Wire

from builder import Graph
from harness import FASHION_CNN, Case, execute, onnx2rtl, read_json, tool
from streaming import compile_stream

pytestmark = [pytest.mark.no_sanitizer, pytest.mark.usefixtures("in_tmp_path")]

STAND_INS = Path(__file__).parent / "vivado_stand_ins.tcl"

# ipyxact looks for a port's width only where IP-XACT 2014 puts it, and ours is IP-XACT 2009.
Wire.CHILD, Wire.vector = [*Wire.CHILD, "vector"], None

LEFT_OPEN = {"activity", "scratch_valid", "scratch_offset", "scratch_data", "scratch_strobes"}


class Zynq(NamedTuple):
    """From Xilinx's reference manuals and its kernels' device trees."""

    cells: int
    registers: int
    interrupt_controller: str
    interrupt: int  # the first of the fabric's, less the 32 that are private to a processor
    clock_controller: str
    clock: int
    pins: tuple  # clock, interrupt, master port, two slave ports


ZYNQ7 = Zynq(
    1,
    0x43C00000,
    "intc",
    61 - 32,
    "clkc",
    15,
    ("FCLK_CLK0", "IRQ_F2P", "M_AXI_GP0", "S_AXI_HP0", "S_AXI_HP2"),
)
ZYNQMP_PINS = ("pl_clk0", "pl_ps_irq0", "M_AXI_HPM0_FPD", "S_AXI_HP0_FPD", "S_AXI_HP2_FPD")
ZYNQMP = Zynq(2, 0xA0000000, "gic", 121 - 32, "zynqmp_clk", 71, ZYNQMP_PINS)
ZYNQ_BOARDS = [("pynq-z2", ZYNQ7, 100), ("ultra96", ZYNQMP, 150), ("kv260", ZYNQMP, 200)]
BOARDS = ["pynq-z2", "ultra96", "kv260", "ecp5-85f"]


@pytest.fixture
def package_for(tmp_path):
    def compile_for(target, *flags):
        folder = tmp_path / "a [package] $of {mine}"
        onnx2rtl("compile", FASHION_CNN, "--target", target, "-o", folder, *flags)
        return folder

    return compile_for


def streaming_package(folder, target):
    """Of its four streams, two have beats that no DMA engine has."""
    g = Graph()
    outputs = [g.MatMul(g.input(1, size), g.weights(size, 7 - size)) for size in (3, 4)]
    case = Case(folder, g.model(*outputs))
    compile_stream(case, interval=1, target=target)
    return case.package


def read_component(package):
    component = Component()
    component.load(str(package / "rtl/component.xml"))
    return component


def tcl_actions(script, *arguments):
    lines = execute(tool("tclsh"), STAND_INS, script, *arguments).stdout.splitlines()
    return [line.split("\t") for line in lines]


def operands(actions, command):
    return [words[1:] for words in actions if words[0] == command]


@pytest.mark.parametrize("precision", ["int16", "int8"])
@pytest.mark.parametrize("target", BOARDS)
def test_icarus_compiles_the_core(package_for, target, precision):
    rtl = package_for(target, "--precision", precision) / "rtl"
    flags = ["-g2005", "-s", "onnx2rtl_top", "-o", "core.vvp"]
    assert execute(tool("iverilog"), *flags, "-f", "files.f", cwd=rtl).stderr == ""


@pytest.mark.parametrize("target", [*BOARDS, "arty-a35"])
def test_component_describes_the_verilog(package_for, tmp_path, target):
    package = package_for(target) if target in BOARDS else streaming_package(tmp_path, target)
    component, rtl = read_component(package), package / "rtl"
    script = "read_verilog onnx2rtl_top.v; proc; write_json top.json"
    execute(tool("yosys"), "-q", "-p", script, cwd=rtl)
    ports = read_json(rtl / "top.json")["modules"][component.name]["ports"]

    def describe(wire):
        bits = wire.vector.left - wire.vector.right + 1 if wire.vector else 1
        return wire.direction + "put", bits

    assert {port.name: describe(port.wire) for port in component.model.ports.port} == {
        name: (port["direction"], len(port["bits"])) for name, port in ports.items()
    }
    mapped = [
        (bus.name, pair.logicalPort.name, pair.physicalPort.name)
        for bus in component.busInterfaces.busInterface
        for pair in bus.portMaps.portMap
    ]
    assert sorted(port for _, _, port in mapped) == sorted(set(ports) - LEFT_OPEN)
    for bus, signal, port in mapped:
        assert port == (f"{bus}_{signal.lower()}" if "axi" in bus else bus)
    sources = (rtl / "files.f").read_text().split()
    assert set(sources) == {path.name for path in rtl.glob("*.v*")}
    file_sets = component.fileSets.fileSet
    assert [[file.name for file in files.file] for files in file_sets] == [sources, sources]


@pytest.mark.parametrize(("target", "zynq", "clock_mhz"), ZYNQ_BOARDS)
def test_vivado_script_connects_every_interface(package_for, target, zynq, clock_mhz):
    package = package_for(target)
    actions = tcl_actions(package / "integration/vivado.tcl", "bitstream")
    component = read_component(package)
    identity = ":".join([component.vendor, component.library, component.name, component.version])
    blocks = {words[-1]: words[-2] for words in operands(actions, "create_bd_cell")}
    assert blocks["onnx2rtl_0"] == identity
    assert blocks["ps"].endswith(":5.10")
    settings = operands(actions, "set_property")
    assert ["ip_repo_paths", f"{{{package}/rtl}}", ""] in settings
    assert any(f"FREQMHZ {clock_mhz}" in words[1] for words in settings)

    links = operands(actions, "connect_bd_net") + operands(actions, "connect_bd_intf_net")
    pins = [pin for link in links for pin in link]
    assert {pin.split("/")[0] for pin in pins} == set(blocks)
    assert sorted(pin for pin in pins if pin.startswith("onnx2rtl_0/")) == sorted(
        f"onnx2rtl_0/{bus.name}" for bus in component.busInterfaces.busInterface
    )
    driver = {to: source for source, to in links}
    assert len(driver) == len(links)
    clock, interrupt, master, *slaves = (f"ps/{pin}" for pin in zynq.pins)
    assert {source for to, source in driver.items() if to.lower().endswith("clk")} == {clock}
    assert driver[interrupt] == "onnx2rtl_0/irq"
    assert driver[driver["onnx2rtl_0/s_axi"].replace("M00", "S00")] == master
    masters = [driver[driver[slave].replace("M00", "S00")] for slave in slaves]
    assert masters == ["onnx2rtl_0/m_axi", "onnx2rtl_0/m1_axi"]

    (memory_map,) = component.memoryMaps.memoryMap
    segment = f"onnx2rtl_0/{memory_map.name}/{memory_map.addressBlock[0].name}"
    window = ["-offset", hex(zynq.registers), "-range", "0x10000", segment]
    assert operands(actions, "assign_bd_address") == [window, []]
    assert actions[-1][0] == "write_hw_platform"


@pytest.mark.parametrize(("target", "zynq"), [("pynq-z2", ZYNQ7), ("kv260", ZYNQMP)])
def test_vivado_script_gives_each_stream_a_dma_engine(tmp_path, target, zynq):
    package = streaming_package(tmp_path, target)
    actions = tcl_actions(package / "integration/vivado.tcl")
    links = operands(actions, "connect_bd_net") + operands(actions, "connect_bd_intf_net")
    driver = {to: source for source, to in links}
    assert len(driver) == len(links)
    settings = {
        words[2]: dict(zip(*[iter(words[1].split())] * 2, strict=True))
        for words in operands(actions, "set_property")
        if words[0] == "-dict"
    }
    clock, _, master, slave, _ = (f"ps/{pin}" for pin in zynq.pins)
    assert {source for to, source in driver.items() if to.lower().endswith("clk")} == {clock}
    assert (driver["registers/S00_AXI"], driver[slave]) == (master, "memory/M00_AXI")

    streams, converted = read_json(package / "streams.json"), 0
    for way, ports in ("mm2s", streams["inputs"]), ("s2mm", streams["outputs"]):
        for port in ports:
            name, side = port["signal"], "m" if way == "mm2s" else "s"
            dma = f"dma_{name}"
            bits = int(settings[dma][f"CONFIG.c_{side}_axis_{way}_tdata_width"])
            assert 8 * port["beat_bytes"] % bits == 0
            ends = [(f"{dma}/{side}_axis_{way}".upper().replace(dma.upper(), dma), bits // 8)]
            ends.append((f"onnx2rtl_0/{name}", port["beat_bytes"]))
            (source, source_bytes), (sink, sink_bytes) = ends if way == "mm2s" else ends[::-1]
            if source_bytes != sink_bytes:
                converter = driver[sink].removesuffix("/M_AXIS")
                widths = [settings[converter][f"CONFIG.{end}_TDATA_NUM_BYTES"] for end in "SM"]
                assert widths == [str(source_bytes), str(sink_bytes)]
                sink, converted = f"{converter}/S_AXIS", converted + 1
            assert driver[sink] == source
            assert driver[f"{dma}/S_AXI_LITE"].startswith("registers/")
            assert f"{dma}/M_AXI_{way.upper()}" in [
                source for to, source in driver.items() if to.startswith("memory/")
            ]
    assert converted == 2


def test_vivado_script_stops_if_timing_is_missed(package_for):
    script = package_for("pynq-z2") / "integration/vivado.tcl"
    command = tool("tclsh"), STAND_INS, script, "bitstream"
    assert "misses its timing" in execute(*command, status=1, env={"SETUP_SLACK": -0.1}).stderr
    assert not Path("design.bit").exists()


def test_vivado_script_leaves_what_pynq_loads_and_runs_again(package_for):
    script = package_for("pynq-z2") / "integration/vivado.tcl"
    for _ in range(2):
        actions = tcl_actions(script, "bitstream")
    assert {path.name: path.read_text() for path in Path().glob("design.*")} == {
        "design.bit": "bitstream",
        "design.hwh": "handoff",
    }
    assert actions[-1][-1] == "onnx2rtl.xsa"


@pytest.mark.parametrize(
    ("setting", "version"), [("", "1.10"), ("board: xilinx.com:kv260_som:part0:1.9", "1.9")]
)
def test_vivado_script_takes_the_newest_board_unless_told(package_for, setting, version):
    Path("mine.yaml").write_text(f"extends: kv260\n{setting}")
    actions = tcl_actions(package_for("mine.yaml") / "integration/vivado.tcl")
    assert operands(actions, "set_param") == [["board.repoPaths", "/my/boards {/the store}"]]
    board = ["board_part", f"xilinx.com:kv260_som:part0:{version}", ""]
    assert board in operands(actions, "set_property")


@pytest.mark.parametrize(("target", "made"), [("pynq-z2", "166.6"), ("ultra96", "176.4")])
def test_vivado_script_stops_at_a_clock_that_cannot_be_made(package_for, target, made):
    Path("mine.yaml").write_text(f"extends: {target}\nclock_mhz: 180")
    script = package_for("mine.yaml") / "integration/vivado.tcl"
    assert f"gives {made}" in execute(tool("tclsh"), STAND_INS, script, status=1).stderr


def test_vivado_script_without_a_processor(package_for, tmp_path):
    (tmp_path / "artix.yaml").write_text("part: xc7a200tsbg484-1")
    package = package_for(tmp_path / "artix.yaml")
    actions = tcl_actions(package / "integration/vivado.tcl")
    assert operands(actions, "create_project")[0][-2:] == ["-part", "xc7a200tsbg484-1"]
    external = " ".join(words[1] for words in actions if words[0].endswith("_external"))
    buses = read_component(package).busInterfaces.busInterface
    assert set(external.split()) == {f"onnx2rtl_0/{bus.name}" for bus in buses}
    assert operands(actions, "launch_runs") == []
    assert not (package / "integration/onnx2rtl.dts").exists()


@pytest.mark.parametrize(
    ("target", "says"), [("bench256", "names no device"), ("kv260", "no board files for xilinx")]
)
def test_vivado_script_says_what_it_lacks(package_for, target, says):
    script = package_for(target) / "integration/vivado.tcl"
    done = execute(tool("tclsh"), STAND_INS, script, status=1, env={"NO_BOARD_FILES": 1})
    assert says in done.stderr


def test_clock_constraints(package_for):
    actions = tcl_actions(package_for("ultra96") / "integration/clock.xdc")
    assert actions == [["create_clock", "-name", "aclk", "-period", "6.667", "aclk"]]
    constraints = package_for("ecp5-85f") / "integration/clock.lpf"
    assert not constraints.with_suffix(".xdc").exists()
    assert constraints.read_text().splitlines()[1:] == ['FREQUENCY PORT "aclk" 85 MHZ;']


@pytest.mark.parametrize(("target", "zynq", "clock_mhz"), ZYNQ_BOARDS)
def test_overlay_applies(package_for, target, zynq, clock_mhz):
    package = package_for(target)
    Path("base.dts").write_text(f"""/dts-v1/;
        / {{
            amba: axi {{ #address-cells = <{zynq.cells}>; #size-cells = <{zynq.cells}>; }};
            {zynq.interrupt_controller}: interrupts {{ phandle = <7>; }};
            {zynq.clock_controller}: clocks {{ phandle = <8>; }};
            zynqmp_reset: resets {{ phandle = <9>; }};
        }};""")
    execute(tool("dtc"), "-@", "-o", "base.dtb", "base.dts")
    overlay = package / "integration/onnx2rtl.dts"
    assert execute("dtc", "-@", "-O", "dtb", "-o", "core.dtbo", overlay).stderr == ""
    execute(tool("fdtoverlay"), "-i", "base.dtb", "-o", "board.dtb", "core.dtbo")

    def numbers(node, name):
        words = execute("fdtget", "-t", "u", "board.dtb", f"/axi/{node}", name).stdout.split()
        return [int(word) for word in words]

    core, upper = f"onnx2rtl@{zynq.registers:x}", [0] * (zynq.cells - 1)
    assert numbers(core, "reg") == [*upper, zynq.registers, *upper, 0x10000]
    assert numbers(core, "interrupt-parent") == [7]
    assert numbers(core, "interrupts") == [0, zynq.interrupt, 4]
    assert numbers("onnx2rtl-clock", "assigned-clocks") == [8, zynq.clock]
    assert numbers("onnx2rtl-clock", "assigned-clock-rates") == [clock_mhz * 10**6]
    if zynq == ZYNQMP:
        # AFIFM2 serves HP0 and AFIFM4 HP2. 128 bits is 0 there, and 2 for the masters.
        slaves, masters = [4, 0, 5, 0, 8, 0, 9, 0], [14, 2 << 10 | 2 << 8]
        assert numbers("onnx2rtl-ports", "config-afi") == slaves + masters
        assert numbers("onnx2rtl-ports", "resets") == [9, 116]
    (size,) = numbers("onnx2rtl-memory", "size")
    assert 0 <= size - read_json(package / "report.json")["dram_bytes"] < 4096
