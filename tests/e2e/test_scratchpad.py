"""Tensors that stay on chip: which do, what that saves, and that each layer is still checked."""

import numpy as np
import pytest

from builder import Graph
from harness import PIXELS, Case, onnx2rtl, refusal

SCRATCH_BYTES = 16384  # of PIXELS


def bottleneck(folder, side):
    """Its two inner tensors are four times as large as its input and its output."""
    g = Graph()
    x = g.input(1, 4, side, side)
    wide = g.Relu(g.Conv(x, g.weights(16, 4, 1, 1)))
    filtered = g.Relu(g.Conv(wide, g.weights(16, 1, 3, 3), pads=[1] * 4, group=16))
    return Case(folder, g.model(g.Add(g.Conv(filtered, g.weights(4, 16, 1, 1)), x)))


def with_scratchpad(folder, setting):
    target = folder / "other.yaml"
    target.write_text(PIXELS.read_text().replace(f"scratch_bytes: {SCRATCH_BYTES}", setting))
    return target


def kept(report):
    return [buffer for buffer in report["buffers"] if buffer["scratch_bytes"]]


def test_only_the_output_reaches_external_memory(tmp_path):
    case = bottleneck(tmp_path, 10)
    outside = case.compile(target=with_scratchpad(tmp_path, "scratch_bytes: 0"))
    case.check(target=PIXELS)
    assert kept(outside) == []
    assert [buffer["scratch_bytes"] for buffer in kept(case.report())] == [2 * 16 * 10 * 10] * 2
    case.simulate()
    simulated = case.sim_report()
    assert simulated["dram_write_bytes"] == 2 * 4 * 10 * 10
    for layer in simulated["layers"][1:]:
        assert layer["cycles"] == pytest.approx(layer["estimated_cycles"], rel=0.1)
    assert simulated["cycles"] < 0.9 * outside["estimated_cycles"]
    assert "self-test passed" in onnx2rtl("sim", case.package, "--self-test").stdout


def filtered(g):
    wide = g.Relu(g.Conv(g.input(1, 4, 199, 11), g.weights(16, 4, 1, 1)))
    return g.Conv(wide, g.weights(16, 1, 3, 3), pads=[1] * 4, strides=[2, 2], group=16)


def residual(g):
    """Its ring is read as an input and as a second operand, in runs that fill no beat."""
    wide = g.Relu(g.Conv(g.input(1, 2, 300, 7), g.weights(15, 2, 1, 1)))
    return g.Add(g.Conv(wide, g.weights(15, 1, 1, 3), pads=[0, 1, 0, 1], group=15), wide)


def joined(g):
    """Two layers write its ring, each some of the channels."""
    x = g.input(1, 2, 400, 5)
    parts = [g.Relu(g.Conv(x, g.weights(channels, 2, 1, 1))) for channels in (8, 12)]
    return g.MaxPool(g.Concat(*parts, axis=1), kernel_shape=[2, 2], strides=[2, 2])


def recurrent(g):
    y, _ = g.GRU(
        g.input(300, 1, 4), g.weights(1, 24, 4), g.weights(1, 24, 8), hidden_size=8, outputs=2
    )
    return y


@pytest.mark.parametrize("build", [filtered, residual, joined, recurrent])
def test_a_tensor_goes_round_a_ring_that_is_shorter_than_itself(tmp_path, build):
    g = Graph()
    case = Case(tmp_path, g.model(build(g)))
    case.check(target=PIXELS)
    assert any(2 * buffer["scratch_bytes"] < buffer["bytes"] for buffer in kept(case.report()))
    assert "self-test passed" in onnx2rtl("sim", case.package, "--self-test").stdout


def test_a_budget_buys_a_scratchpad_only_where_it_gains(tmp_path):
    budget = with_scratchpad(tmp_path, "budget: {block_rams: 60}")
    assert kept(bottleneck(tmp_path / "chain", 10).compile(target=budget))
    g = Graph()
    single = Case(tmp_path, g.model(g.Conv(g.input(1, 4, 9, 9), np.ones((4, 4, 1, 1), np.float32))))
    single.compile(target=budget)
    assert "scratch_bytes: 0\n" in (single.package / "target.yaml").read_text()


@pytest.mark.parametrize("size", [2048, 5000])
def test_a_size_that_no_scratchpad_has(tmp_path, size):
    target = with_scratchpad(tmp_path, f"scratch_bytes: {size}")
    said = refusal("compile", bottleneck(tmp_path, 4).model_path, "--target", target, "-o", "out")
    assert f"scratch_bytes is {size}; it must be a power of two from 4096 to 16777216" in said
