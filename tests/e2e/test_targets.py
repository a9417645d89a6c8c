"""Choosing a core: built-in targets, an earlier package's core, and a budget."""

import math
import re
from pathlib import Path

import onnx
import pytest

from builder import Graph
from harness import FASHION_CNN, ROOT, TINY, Case, contents, onnx2rtl, read_json, refusal

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def convolution():
    g = Graph()
    return g.model(g.Conv(g.input(1, 16, 12, 12), g.weights(32, 16, 3, 3)))


def pool_and_sigmoid():
    g = Graph()
    return g.model(g.Sigmoid(g.MaxPool(g.input(1, 5, 40, 40), kernel_shape=[2, 2])))


def rtl_of(case):
    return contents(case.package / "rtl")


def compiled(name, model, *flags, **options):
    case = Case(name, model)
    case.compile(*flags, **options)
    return case


def target_file(text):
    Path("board.yaml").write_text(text)
    return "board.yaml"


def test_the_list_agrees_with_the_manual():
    columns = r"(\d+x\d+x\d+) .*?(\d x \d+) bits .*?(\d+) MHz[ |]+(\d+)?"
    listed = re.findall(rf"^(\S+) .*?{columns}", onnx2rtl("targets").stdout, re.MULTILINE)
    manual = (ROOT / "docs/boards.md").read_text()
    assert len(listed) == 6
    assert set(listed) == set(re.findall(rf"^\| `(\S+)`.*? {columns}", manual, re.MULTILINE))


def test_a_shown_target_is_a_target_file():
    shown = onnx2rtl("targets", "pynq-z2", "--precision", "int8").stdout
    assert "# 256 multipliers" in shown
    builtin = compiled("builtin", convolution(), "--precision", "int8", target="pynq-z2")
    assert rtl_of(compiled("copy", convolution(), target=target_file(shown))) == rtl_of(builtin)
    assert "did you mean 'pynq-z2'?" in refusal("targets", "pynq")


@pytest.mark.parametrize("target", ["pynq-z2", "ultra96", "kv260", "ecp5-85f", "bench256"])
def test_a_board_has_one_core_for_every_model(target):
    first = compiled("first", convolution(), target=target)
    second = compiled("second", pool_and_sigmoid(), "--weights", "int8", target=target)
    assert (rtl_of(first) == rtl_of(second)) == (target != "bench256")


def test_a_model_fits_an_earlier_core():
    first = compiled("first", convolution(), "--precision", "int8", target=TINY)
    second = Case("second", pool_and_sigmoid())
    onnx2rtl("compile", second.model_path, "--core", first.package, "-o", second.package)
    assert rtl_of(second) == rtl_of(first)
    second.simulate()


def test_a_core_keeps_units_that_the_next_model_does_not_use():
    first = compiled("first", pool_and_sigmoid(), target="bench256")
    second = Case("second", convolution())
    onnx2rtl("compile", second.model_path, "--core", first.package, "-o", second.package)
    assert rtl_of(second) == rtl_of(first)


@pytest.mark.parametrize(
    ("flags", "says"),
    [
        ("--core first/package", "lacks units that this model needs: vector, extremum, table"),
        ("--core first/package --precision int8", "built for 16-bit activations, not 8-bit"),
        ("--core first", "first is not a package"),
    ],
)
def test_why_a_model_does_not_fit_a_core(flags, says):
    compiled("first", convolution(), target="bench256")
    second = Case("second", pool_and_sigmoid())
    assert says in refusal("compile", second.model_path, *flags.split(), "-o", second.package)
    assert not second.package.exists()


@pytest.mark.parametrize(
    ("name", "old", "new", "says"),
    [
        ("rtl/onnx2rtl_top.v", "32'h.{8}", "32'h01234567", "lacks .SIGNATURE("),
        ("target.yaml", "weight_words: 16", "weight_words: 32", "lacks .WEIGHT_WORDS(32)"),
        ("target.yaml", "burst_beats: 4", "burst_beats: 2", "lacks .BURST_BEATS(2)"),
        ("target.yaml", "descriptor_format: 2", "descriptor_format: 99", "update onnx2rtl"),
        ("target.yaml", "weight_words: 16", "budget: {dsps: 99}", "weight_words"),
    ],
)
def test_a_core_that_would_refuse_the_image(name, old, new, says):
    first = compiled("first", convolution())
    path = first.package / name
    path.write_text(re.sub(old, new, path.read_text()))
    assert says in refusal("compile", first.model_path, "--core", first.package, "-o", "second")


def test_a_larger_budget_buys_a_faster_core():
    cycles = []
    for dsps in (40, 100, 200):
        board = target_file(f"extends: pynq-z2\nbudget: {{dsps: {dsps}, block_rams: 70}}")
        said = onnx2rtl("compile", FASHION_CNN, "--target", board, "-o", "out").stderr
        lanes = re.search(r"within the budget of board, chose a (\S+) array", said)[1].split("x")
        report = read_json("out/report.json")
        assert dsps / 4 < report["multipliers"] == math.prod(map(int, lanes)) < 2 * dsps
        shown = onnx2rtl("targets", "out/target.yaml").stdout
        estimated = dict(re.findall(r"# estimated (.*): (.*)", shown))
        assert float(estimated["DSPs"]) <= dsps
        assert float(estimated["block RAMs"]) <= 70
        cycles.append(report["estimated_cycles"])
    assert cycles[0] > cycles[1] > cycles[2]


def test_a_budget_that_nothing_fits():
    board = target_file("budget: {dsps: 4}")
    message = refusal("compile", FASHION_CNN, "--target", board, "-o", "out")
    assert re.search(r"the smallest takes about \d+ DSPs, and the budget allows 4", message)


def test_warnings_about_the_board():
    case = Case(".", convolution())

    def warnings(setting):
        board = target_file(f"extends: pynq-z2\n{setting}")
        source = [case.model_path, *case.calibration_flags]
        return onnx2rtl("compile", *source, "--target", board, "-o", "package").stderr

    assert warnings("") == ""
    needed = read_json("package/report.json")["dram_bytes"]
    assert warnings(f"contiguous_bytes: {needed}") == ""
    assert "of contiguous memory" in warnings(f"contiguous_bytes: {needed - 1}")
    assert "DSPs, and the device of board has 100" in warnings("device: {dsps: 100}")


def test_a_built_core_is_kept_even_outside_today_s_limits(tmp_path):
    """It stands for a core of a release with other limits and other Verilog."""
    g = Graph()
    case = Case(tmp_path, g.model(g.Conv(g.input(1, 3, 8, 8), g.weights(4, 3, 3, 3))))
    case.compile()
    core = case.package.rename(tmp_path / "core")
    for name, old, new in [
        ("target.yaml", "stream_elements: 64", "stream_elements: 131072"),
        ("rtl/onnx2rtl_top.v", "STREAM_ELEMENTS(64)", "STREAM_ELEMENTS(131072)"),
        ("rtl/o2r_fifo.v", "endmodule", "endmodule // as it was then"),
    ]:
        (core / name).write_text((core / name).read_text().replace(old, new))
    onnx2rtl("compile", case.model_path, "--core", core, "-o", case.package)
    assert contents(case.package / "rtl") == contents(core / "rtl")
    assert "stream_elements is 131072" in refusal("targets", core / "target.yaml")


def test_a_model_past_the_work_area_is_refused_before_calibration():
    g = Graph()
    x = g.input(1, 1, 4096, 4096)
    wide = g.Conv(x, g.weights(40, 1, 1, 1))
    onnx.save(g.model(g.Conv(wide, g.weights(40, 40, 1, 1))), "large.onnx")
    for words in (("compile", "-o", "package"), ("coverage", "--strict")):
        said = refusal(words[0], "large.onnx", *words[1:])
        assert "work area" in said and "noise" not in said


@pytest.mark.parametrize(("key", "driven"), [("", 0), ("axi_protection: 2", 2)])
def test_the_target_says_how_accesses_are_marked(tmp_path, key, driven):
    """`sim` holds the core to the target's AxPROT, so a core that drives another one fails."""
    Path("board.yaml").write_text(f"{TINY.read_text()}\n{key}")
    g = Graph()
    case = Case(tmp_path, g.model(g.Conv(g.input(1, 3, 4, 4), g.weights(4, 3, 1, 1))))
    assert case.compile(target="board.yaml")["core"]["axi_protection"] == driven
    top = (case.package / "rtl/onnx2rtl_top.v").read_text()
    assert re.search(rf"\.AXI_PROTECTION\s*\({driven}\)", top)
    if not key:
        stated = case.package / "target.yaml"
        stated.write_text(stated.read_text().replace("axi_protection: 0", "axi_protection: 2"))
        assert "AxPROT" in refusal("sim", case.package, *case.input_flags, "-o", "out")
