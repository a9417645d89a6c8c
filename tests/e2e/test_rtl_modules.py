"""The emitted Verilog on its own: the benches in tests/rtl, its checks, and strict front ends."""

import re

import pytest

from builder import Graph
from harness import PIXELS, ROOT, TINY, WIDE, Case, execute, tool
from strict_verilog import slang_findings

pytestmark = pytest.mark.no_sanitizer

BENCHES = ROOT / "tests/rtl"

# For each bench, its parameters' names and then their values.
PARAMETERS = {
    "queue": (
        "BITS ACTIVATION_BITS BUS_BITS BURST_BEATS",
        [(256, 16, 128, 16), (512, 16, 32, 4), (256, 8, 256, 2), (512, 8, 64, 64)],
    ),
    "burst_walker": (
        "BURST_ELEMENTS STREAM_ELEMENTS OFFSET_BITS PLACE_BITS RUN_BITS LOOP_BITS",
        [
            (2, 0, 31, 20, 20, 12),
            (32, 0, 9, 6, 7, 2),
            (8, 8, 31, 20, 20, 12),
            (16, 64, 24, 7, 32, 3),
        ],
    ),
    "element_ram": (
        "WIDTH LANES WRITE_LANES ELEMENTS TAPS",
        [
            (16, 2, 2, 8, 1),
            (8, 16, 4, 256, 1),
            (16, 4, 4, 32, 3),
            (8, 8, 2, 512, 3),
            (16, 4, 2, 64, 2),
        ],
    ),
}


def emit(folder, target, *flags):
    """The core does not grow with the model, so the smallest will do."""
    g = Graph()
    case = Case(folder, g.model(g.Conv(g.input(1, 2, 3, 3), g.weights(2, 2, 1, 1))))
    case.compile(*flags, target=target)
    return case.package / "rtl"


@pytest.fixture(scope="module")
def rtl(tmp_path_factory):
    return emit(tmp_path_factory.mktemp("modules"), TINY)


def run_bench(rtl, folder, name, parameters, *flags):
    top, program = f"{name}_bench", folder / "bench.vvp"
    flags += tuple(f"-P{top}.{key}={value}" for key, value in parameters.items())
    sources = ["-I", BENCHES, "-f", "files.f", BENCHES / f"{top}.v"]
    execute(tool("iverilog"), "-g2005", "-s", top, "-o", program, *flags, *sources, cwd=rtl)
    return execute(tool("vvp"), "-N", program, status=None)


@pytest.mark.parametrize(
    ("name", "values"), [(name, row) for name, (_, rows) in PARAMETERS.items() for row in rows]
)
def test_a_module_matches_its_reference(rtl, tmp_path, name, values):
    parameters = dict(zip(PARAMETERS[name][0].split(), values, strict=True), SEED=sum(values))
    assert run_bench(rtl, tmp_path, name, parameters).stdout == "passed\n"


def test_an_assertion_fires_only_after_a_clear(rtl, tmp_path):
    done = run_bench(rtl, tmp_path, "fifo_misuse", {})
    assert done.returncode == 1
    said = "Assertion failed in o2r_fifo: a word was pushed while it was full"
    assert done.stdout.startswith(f"full\n{said} (fifo_misuse_bench.fifo)\n")


def test_synthesis_sees_no_assertion(rtl, tmp_path):
    assert run_bench(rtl, tmp_path, "fifo_misuse", {}, "-DSYNTHESIS").stdout == "full\npassed\n"


def test_every_module_checks_its_parameters(rtl):
    sources = {path.name: path.read_text() for path in rtl.glob("o2r_*.v")}
    assert len(sources) > 20
    unchecked = [name for name, text in sources.items() if "`O2R_REQUIRE(" not in text]
    assert [name for name in unchecked if "parameter " in sources[name]] == []
    for name, text in sources.items():
        assert re.findall(r'O2R_ASSERTIONS\("(\w+)"', text) in ([], [name.removesuffix(".v")])


@pytest.mark.parametrize("reader", ["verilator", "iverilog", "yosys", "slang"])
@pytest.mark.parametrize(
    ("top", "parameter", "good", "bad", "rule"),
    [
        ("o2r_fifo", "DEPTH", 8, 12, "DEPTH_must_be_a_power_of_two"),
        ("o2r_element_ram", "TAPS", 3, 5, "TAPS_must_be_from_1_to_3"),
        ("o2r_writer", "BURST_BEATS", 8, 12, "_must_be_a_power_of_two"),
    ],
)
def test_a_bad_parameter_stops_elaboration(rtl, reader, top, parameter, good, bad, rule):
    def complaints(value):
        setting = f"{parameter}={value}"
        if reader == "slang":
            return slang_findings(rtl, "--top", top, "-G", setting)
        sources = " ".join((rtl / "files.f").read_text().split())
        hierarchy = f"hierarchy -check -top {top} -chparam {parameter} {value}"
        flags = {
            "verilator": [
                "--lint-only",
                "-Wno-lint",
                "--top",
                top,
                f"-G{setting}",
                "-f",
                "files.f",
            ],
            "iverilog": ["-g2005", "-tnull", "-s", top, f"-P{top}.{setting}", "-f", "files.f"],
            "yosys": ["-q", "-p", f"read_verilog -defer {sources}; {hierarchy}"],
        }
        done = execute(tool(reader), *flags[reader], cwd=rtl, status=None)
        return done.stdout + done.stderr if done.returncode else ""

    assert complaints(good) == ""
    assert rule in complaints(bad)


TILED_TARGETS = [
    path
    for path in sorted(ROOT.glob("hw/targets/*.yaml"))
    if "architecture: stream" not in path.read_text()
]


@pytest.mark.parametrize("precision", ["int16", "int8"])
@pytest.mark.parametrize(
    "target",
    [*TILED_TARGETS, TINY, WIDE, PIXELS],
    ids=lambda path: path.stem,
)
def test_strict_front_ends_find_nothing(tmp_path, target, precision):
    folder = emit(tmp_path, target, "--precision", precision)
    assert slang_findings(folder, "--top", "onnx2rtl_top", "-Wextra") == ""
    flags = ["-g2005", "-Wall", "-tnull", "-s", "onnx2rtl_top", "-f", "files.f"]
    assert execute(tool("iverilog"), *flags, cwd=folder).stderr == ""
