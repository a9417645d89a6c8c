"""A scale and an offset for each channel: what they save, and that the ports keep their forms."""

import ctypes as c

import numpy as np
import pytest

from boards.driver import Driver, make, platform_of
from boards.rtl import Board
from builder import Graph
from harness import Case, assert_close, assert_identical, sqnr

UNITS = np.float32([1e5, 1, 1e-3, 30])
MEANS = np.float32([3e5, -2000, 0, 5])


def noise(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def raw(count, seed):
    return noise(count, 4, seed=seed) * UNITS + MEANS


def regression(g):
    """From raw features to raw targets."""
    x = g.Div(g.Sub(g.input(1, 4, name="x"), MEANS), UNITS)
    hidden = g.Relu(g.Gemm(x, g.weights(32, 4), transB=1))
    return g.Add(g.Mul(g.Gemm(hidden, g.weights(4, 32), transB=1), UNITS), MEANS, name="y")


def worst_channel(got, wanted):
    """Each channel is judged about its own mean."""
    got, wanted = (
        np.moveaxis(x, 1, 0).reshape(x.shape[1], -1).astype(float) for x in (got, wanted)
    )
    return min(sqnr(a - b.mean(), b - b.mean()) for a, b in zip(got, wanted, strict=True))


def assert_plainly_compiled(report):
    assert (report["warnings"], report["repairs"]) == ([], [])
    assert {node["placement"] for node in report["nodes"]} <= {"accelerator", "fused", "folded"}


@pytest.mark.parametrize(
    ("flags", "floor_db"),
    [((), 60), (("--weights", "int8"), 35), (("--precision", "int8"), 20)],
)
def test_raw_features_and_raw_targets(tmp_path, flags, floor_db):
    g = Graph()
    case = Case(tmp_path, g.model(regression(g)), {"x": raw(20, 1)}, {"x": raw(100, 2)})
    assert_plainly_compiled(case.compile(*flags))
    (got,) = case.run_integer()
    assert worst_channel(got, case.run_float()[0]) > floor_db
    assert_identical(case.simulate("--stall-seed", 1), [got])


def test_one_sample_is_enough_and_clips_nothing(tmp_path):
    """The one sample leaves some channels near zero by chance, which must not narrow them."""
    g = Graph()
    hidden = g.Relu(g.Gemm(g.input(1, 64), g.weights(200, 64), transB=1))
    units = np.tile(UNITS, 50)
    model = g.model(g.Mul(g.Gemm(hidden, g.weights(200, 200), transB=1), units))
    case = Case(tmp_path, model, {"x0": noise(20, 64, seed=1)}, {"x0": noise(1, 64)})
    assert_plainly_compiled(case.compile())
    assert worst_channel(case.run_integer()[0], case.run_float()[0]) > 60


def unlike_parts(g):
    x = g.input(1, 4, 6, 6)
    parts = [g.Mul(g.Relu(g.Conv(x, g.weights(3, 4, 1, 1))), size) for size in (500.0, 5e-5)]
    undone = np.float32([2e-3] * 3 + [2e4] * 3).reshape(6, 1, 1) * noise(5, 6, 3, 3)
    pooled = g.MaxPool(g.Concat(*parts, axis=1), kernel_shape=[2, 2])
    return g.Conv(pooled, undone, pads=[1] * 4)


def large_bias(g):
    y = g.Conv(g.input(1, 4, 6, 6), g.weights(3, 4, 1, 1), np.float32([900, -700, 0]))
    return g.AveragePool(y, kernel_shape=[2, 2])


def residual(g):
    x, units = g.input(1, 4, 6, 6), UNITS.reshape(4, 1, 1, 1)
    first, second = (g.Conv(x, units * noise(4, 4, 1, 1, seed=seed)) for seed in (1, 2))
    return g.Relu(g.Add(second, first))


@pytest.mark.parametrize("build", [unlike_parts, large_bias, residual])
def test_channels_pass_through_other_layers(tmp_path, build):
    g = Graph()
    case = Case(tmp_path, g.model(build(g)))
    assert_plainly_compiled(case.compile())
    (got,) = case.simulate()
    assert worst_channel(got, case.run_onnxruntime()[0]) > 65


def test_a_lost_channel_is_never_reported_as_clean(tmp_path):
    g = Graph()
    model = g.model(regression(g))
    case = Case(tmp_path, model, {"x": raw(30, 1)})
    report = case.compile(config="tensors: {'y:0': {range: [-1e6, 1e6]}}")
    assert report["sqnr_db"] > 70 and report["outputs"][0]["worst_channel_sqnr_db"] < 1
    assert "in channel" in report["warnings"][0] and "comes from layer" in report["warnings"][0]


def test_dead_channels_and_rare_classes_are_no_fault(tmp_path):
    g = Graph()
    x, gains = g.input(1, 8), np.float32([1, 1, 0, 1e-20]).reshape(4, 1)
    dead = g.Gemm(x, gains * noise(4, 8), np.float32([0, 0, 0.3, 0]), transB=1)
    rare = g.Sigmoid(g.Gemm(x, g.weights(3, 8), np.float32([0, -9, -15]), transB=1))
    case = Case(tmp_path, g.model(dead, rare), {"x0": noise(30, 8)})
    assert_plainly_compiled(case.compile())


class Inputs(c.Structure):
    _fields_ = tuple((name, c.c_void_p) for name in ("values", "fixed", "by_channel"))


@pytest.mark.no_sanitizer
def test_both_integer_forms_of_a_port(tmp_path, bridge):
    g = Graph()
    case = Case(tmp_path, g.model(regression(g)), {"x": raw(1, 1)}, {"x": raw(100, 2)})
    case.compile("--name", "net")
    header = (case.package / "driver/net.h").read_text()
    assert header.index("*x;") < header.index("*x_fixed;") < header.index("*x_by_channel;")
    make(case.package, "libnet.so")
    (expected,) = case.run_integer()
    with Board(case.package, bridge) as board:
        driver = Driver(case.package, board, platform_of(board))
        assert driver.init() == "OK"

        def scales(side):
            arrays = np.zeros(4), np.zeros(4)
            call = getattr(driver.library, f"net_{side}_scales")
            assert call(driver.handle, 0, *(c.c_void_p(x.ctypes.data) for x in arrays)) == 0
            return arrays

        def run(**given):
            results = np.zeros((1, 4), np.float32), np.zeros(4, np.int16), np.zeros(4, np.int16)
            inputs = Inputs(**{name: x.ctypes.data for name, x in given.items()})
            outputs = Inputs(*(x.ctypes.data for x in results))
            assert driver.library.net_run(driver.handle, c.byref(inputs), c.byref(outputs)) == 0
            return results

        scale, offset = scales("input")
        assert scale.max() > 1e6 * scale.min()
        values, fixed, by_channel = run(
            by_channel=np.int16(np.rint((case.inputs["x"] - offset) / scale))
        )
        assert_identical([values], [expected])
        scale, offset = scales("output")
        np.testing.assert_allclose(offset + scale * by_channel, expected[0], rtol=1e-6)
        assert_close([np.float32(driver.port("output").scale * fixed[None])], [expected], 70)

        step = driver.port("input").scale
        coarse = np.int16(np.rint(case.inputs["x"] / step))
        assert_identical(run(fixed=coarse)[:1], run(values=np.float32(step * coarse))[:1])
