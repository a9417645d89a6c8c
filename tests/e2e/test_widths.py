"""Tensors of 8 and 16 bits on one core."""

import numpy as np
import pytest

from builder import Graph
from harness import PIXELS, TINY, Case, assert_close, assert_identical, onnx2rtl, sqnr
from test_rows import MASK_OPS, MASKS, attention, attention_inputs, dense, masked_case, noise

INT8 = ("--precision", "int8")


def widths(report):
    return {buffer["name"]: buffer["bits"] for buffer in report["buffers"]}


def block(g, x, mask=lambda scores: scores):
    mixed = g.Reshape(g.Transpose(attention(g, x, mask), perm=[0, 2, 1, 3]), [1, -1, 64])
    x = g.LayerNormalization(g.Add(dense(g, mixed, 64, 64), x), noise(64))
    return g.Add(dense(g, g.Tanh(dense(g, x, 64, 96)), 96, 64), x)


def small_network():
    g = Graph()
    return g.model(dense(g, g.Relu(dense(g, g.input(40, 24), 24, 24)), 24, 8))


def test_an_encoder_is_one_segment_on_an_int8_core(tmp_path):
    g = Graph()
    x, keep = attention_inputs(g)
    y = block(g, x, lambda scores: MASKS["lowest float"](g, scores, keep))
    case = masked_case(tmp_path, g, y, kept=7)
    case.check(*INT8, target=PIXELS, host_ops=MASK_OPS, floor_db=25)
    report = case.report()
    assert (report["precision"], len(report["segments"])) == ("int8", 1)
    assert set(widths(report).values()) == {8, 16}
    onnx2rtl("eval", case.package, "--model", case.model_path, *case.input_flags, "--min-sqnr", 25)


# Only the last has more multipliers at int8, so the others are no faster.
@pytest.mark.parametrize(("target", "most"), [("pynq-z2", 1.2), ("ultra96", 1.2), ("kv260", 0.9)])
def test_a_boards_int8_core_serves_an_encoder_too(tmp_path, target, most):
    first = Case(tmp_path / "first", small_network())
    core = first.compile(*INT8, target=target)["core"]
    assert set(widths(first.report()).values()) == {8}
    g = Graph()
    case = Case(tmp_path / "second", g.model(block(g, g.input(1, 64, 64))))
    at_int16 = case.compile(target=target)["estimated_cycles"]
    flags = ["--core", first.package, "-o", case.package]
    onnx2rtl("compile", case.model_path, *case.calibration_flags, *flags)
    assert case.report()["core"] == core
    assert not case.host_ops()
    assert case.report()["estimated_cycles"] < most * at_int16
    assert_close(case.run_integer(), case.run_onnxruntime(), 25)


def test_a_core_gains_the_unit_only_for_a_model_that_needs_it(tmp_path):
    target = tmp_path / "used.yaml"
    target.write_text(PIXELS.read_text().replace("units: all", "units: used"))
    plain = Case(tmp_path / "plain", small_network())
    assert "wide" not in plain.compile(*INT8, target=target)["core"]["units"]
    g = Graph()
    encoder = Case(tmp_path / "encoder", g.model(block(g, g.input(1, 12, 64))))
    assert {"wide", "rows"} <= set(encoder.compile(*INT8, target=target)["core"]["units"])


def spiked_case(folder):
    """One input has a few values so large that eight bits leave nothing of its others."""
    g = Graph()
    spiked, even = g.input(64, 16, name="spiked"), g.input(64, 16, name="even")
    y = g.Add(dense(g, g.Clip(spiked, -2.0, 2.0), 16, 16), dense(g, even, 16, 16))
    inputs = {"spiked": noise(64, 16), "even": noise(64, 16, seed=1)}
    inputs["spiked"][3] = 1000
    return Case(folder, g.model(y), inputs)


def test_the_tensor_that_ruins_a_result_is_widened_unasked(tmp_path):
    case = spiked_case(tmp_path)
    case.compile(*INT8, target=TINY)
    assert sqnr(case.run_integer()[0], case.run_onnxruntime()[0]) < 15
    case.check(*INT8, target=PIXELS, floor_db=25)
    assert [name for name, bits in widths(case.report()).items() if bits == 16] == ["spiked"]


def test_a_goal_is_met_by_wide_tensors_before_any_other_repair(tmp_path):
    case = Case(tmp_path, small_network())
    assert case.compile(*INT8, target=PIXELS)["sqnr_db"] < 38
    report = case.compile(*INT8, "--min-sqnr", 38, target=PIXELS)
    assert 16 in widths(report).values()
    assert not report["repairs"]
    assert_close(case.run_integer(), case.run_onnxruntime(), 38)


def test_the_config_file_sets_how_much_stays_narrow(tmp_path):
    case = Case(tmp_path, small_network())
    config = "calibration: {narrow_sqnr: 100}"
    assert set(widths(case.compile(*INT8, target=PIXELS, config=config)).values()) == {16}
    assert_identical(case.simulate("--stall-seed", 2), case.run_integer())
    flags = [*INT8, "--target", TINY, "--config", tmp_path / "config.yaml", "-o", case.package]
    ignored = onnx2rtl("compile", case.model_path, *case.calibration_flags, *flags)
    assert "'narrow_sqnr' is ignored" in ignored.stderr


def test_a_product_too_deep_for_wide_sums_gets_a_narrow_input(tmp_path):
    g = Graph()
    y = g.MatMul(g.input(2, 20000, name="left"), g.input(20000, 32, name="right"))
    inputs = {"left": np.ones((2, 20000), "f"), "right": np.ones((20000, 32), "f")}
    case = Case(tmp_path, g.model(y), inputs)
    case.check(*INT8, target=PIXELS, config="calibration: {narrow_sqnr: 200}", floor_db=40)
    assert sorted(widths(case.report()).values()) == [8, 8, 16]
