"""Scripts and programs that were written against a release still work."""

import json
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from boards import linux
from boards.driver import Driver, load_module, platform_of
from boards.network import SAMPLES
from boards.pynq import MMIO, Pynq
from boards.rtl import Board
from builder import Graph
from harness import Case, assert_close, assert_identical, execute, onnx2rtl, read_json, read_outputs
from releases import ARCHIVES, assert_keeps_fields, release_name, synthesis_in_json, unpacked

pytestmark = pytest.mark.usefixtures("in_tmp_path")

# One member of each enumeration whose numbers stand in an image or in its host graph.
STORED_ENUMERATIONS = (
    "RT_FLOAT32 RT_REDUCE_SUM RT_SOFTMAX_LOG RT_AUTO_PAD_VALID RT_PAD_EDGE RT_RESIZE_CUBIC "
    "RT_COORDINATES_ASYMMETRIC RT_ROUND_FLOOR RT_ASPECT_STRETCH RT_FORWARD RT_PIXELS_BGR "
    "RT_RESIZE_LETTERBOX RT_FILTER_NEAREST RT_LAYOUT_HWC"
)


@pytest.fixture(params=ARCHIVES, ids=release_name)
def release(request, tmp_path_factory):
    return unpacked(request.param, tmp_path_factory)


@pytest.fixture
def old(release):
    """The release's package of the model that `net` is today's package of."""
    return release / "kinds/driver/package"


def code_of(path):
    return re.sub(r"//.*|/\*(?s:.*?)\*/", "", path.read_text())


def flags_in(help_text):
    """Each spelling of each flag, with whether it takes a value."""
    rows = re.findall(r"^ +(?:(-\w), )?(--[\w-]+)( \S)?", help_text, re.M)
    return {(name, bool(value)) for *names, value in rows for name in names if name}


def test_verbs_and_flags(release):
    pages = sorted((release / "interface/help").iterdir())
    assert len(pages) >= 7
    for page in pages:
        released = flags_in(page.read_text())
        assert ("--help", False) in released
        assert released - flags_in(onnx2rtl(page.stem, "--help").stdout) == set(), page.stem


def settings_in(target):
    return set(re.findall(r"^ *\w+: .+", target, re.M))


def test_built_in_targets_by_name_and_as_they_were_printed(release):
    g = Graph()  # it needs no optional unit
    case = Case("case", g.model(g.Conv(g.input(1, 3, 6, 6), g.weights(8, 3, 3, 3))))
    printed = sorted((release / "interface/targets").iterdir())
    assert len(printed) >= 5
    for path in printed:
        for target in (path.stem, path):
            case.compile(target=target)
        # A name may come to mean a better core, but a file that fixes one means that core for ever.
        kept = settings_in((case.package / "target.yaml").read_text())
        lost = {line for line in settings_in(path.read_text()) - kept if "version" not in line}
        assert lost == set(), path.stem


@pytest.mark.no_sanitizer
def test_synth(release, old):
    now = json.loads(synthesis_in_json(old, Path("copy")))
    assert_keeps_fields(read_json(release / "interface/synth.json"), now)


def register_map(package):
    """Each row's name and numbers, without its description."""
    table = (package / "driver/hw/registers.def").read_text()
    return set(re.findall(r'^[A-Z_]+\([^"]*(?:"(?:read|write)[^".]*")?', table, re.M))


def test_the_register_map(old, net):
    assert 'REGISTER(CONTROL, 0x0c, "write"' in register_map(old)
    assert register_map(old) - register_map(net.package) == set()


def stored_numbers(package):
    files = sorted((package / "driver/runtime").iterdir())
    code = "".join(code_of(path) for path in files if path.suffix in (".h", ".def"))
    numbers = set(re.findall(r"\b(?:RT_OP|X)\(\d+, \w+|RT_ATTRIBUTE\(\d+, \w+, \w+", code))
    for member in STORED_ENUMERATIONS.split():
        (body,) = re.findall(rf"enum \{{([^}}]*\b{member}\b[^}}]*)", code)
        items = {item.strip() for item in body.split(",")} - {""}
        assert all(re.fullmatch(r"\w+ = \d+", item) for item in items), f"number each of {items}"
        numbers |= items
    return numbers


def test_stored_numbers_never_change(old, net):
    examples = {"RT_OP(10, CONV", "RT_ATTRIBUTE(2, INTEGER, axis", "X(4, RELU", "RT_BOOL = 9"}
    assert examples <= stored_numbers(old)
    assert stored_numbers(old) - stored_numbers(net.package) == set()


def declarations(path):
    return {" ".join(piece.split()) for piece in code_of(path).split(";")}


def test_the_driver_s_headers(old, net):
    shared = [code_of(package / "driver/onnx2rtl.h").split() for package in (old, net.package)]
    assert shared[1][: len(shared[0])] == shared[0]
    released, now = (package / "driver/net.h" for package in (old, net.package))
    lost = declarations(released) - declarations(now)
    assert {piece for piece in lost if "#" not in piece} == set()
    macros = [set(re.findall(r"#define (\w+)", path.read_text())) for path in (released, now)]
    assert macros[0] <= macros[1]


def test_the_driver_s_sources_lie_where_build_scripts_look(old, net):
    def folders(package):
        return {path.parent.relative_to(package) for path in package.rglob("*.c")}

    assert folders(net.package) == folders(old)


@pytest.mark.no_sanitizer
def test_released_programs_build_and_run_on_today_s_driver(old, net, board):
    package = shutil.copytree(net.package, Path("package").resolve())
    for name in ("example.c", "selftest.c"):
        shutil.copy(old / "driver" / name, package / "driver")
    linux.build_programs(package)
    root = linux.make_root(Path("root").resolve(), board.address)
    SAMPLES[2].tofile("image.raw")
    printed = linux.run_program(package, root, "example", "image.raw").stdout
    expected = net.answers[2].ravel()[:16]
    np.testing.assert_allclose(linux.shown(printed, "head_0"), expected, rtol=1e-5)
    assert "self-test passed" in linux.run_program(package, root, "selftest").stdout
    assert "self-test passed" in execute(package / "driver/selftest", "--no-core").stdout


@pytest.mark.no_sanitizer
@pytest.mark.parametrize("module_of", ["the release", "today"])
def test_a_pynq_script_runs_on_today_s_driver(old, net, board, monkeypatch, module_of):
    module = load_module((net.package if module_of == "today" else old) / "driver/pynq_driver.py")
    monkeypatch.setitem(sys.modules, "pynq", Pynq(board))
    core = module.Core(MMIO(board))
    with module.Model(core, folder=net.package / "driver", timeout_ms=3_600_000) as model:
        assert_identical(model.run(SAMPLES[0]), [net.answers[0]])
        model.start(module.Frame(np.zeros((9, 7, 3), np.uint8), "bgr"))
        assert not model.done()
        assert_identical(model.wait(), model.run(np.zeros_like(SAMPLES[0])))
        assert model.counters()["starts"] == 2
    assert sys.modules["pynq"].gave_uncached == (module_of == "the release")


@pytest.mark.no_sanitizer
def test_today_s_driver_loads_a_released_image_on_its_core(old, net, bridge):
    with Board(old, bridge) as board:
        driver = Driver(net.package, board, platform_of(board))
        driver.use_image(np.fromfile(old / "driver/net.img", np.uint64))
        driver.answer = np.fromfile(old / "driver/net.test", np.uint64)
        assert (driver.init(), driver.run(np.load(old.with_name("input_0.npy")))) == ("OK", "OK")
        assert_close(driver.outputs, read_outputs(old.with_name("expected")), floor_db=75)
        assert driver.self_test()[0] == "OK"
