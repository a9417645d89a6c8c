"""A graph that arrives quantized gives its own integers, except within a hair of a tie."""

import numpy as np
import pytest

from builder import Graph
from harness import Case, assert_identical

CHANNELS, TERMS = 24, 20
# In steps. At int8 the weights have no spare bits with which to suit the multiplier.
NEAR_TIE = {"int16": 2e-4, "int8": 2e-3}


def rounded(g, x, scale, zero=0):
    return g.DequantizeLinear(g.QuantizeLinear(x, scale, np.int8(zero)), scale, np.int8(zero))


def assert_own_integers(case, precision, exact_steps, scale, zero=0):
    """`exact_steps` is each result before it is rounded."""
    case.calibration_flags = []
    case.compile("--precision", precision)
    (got,) = case.run_integer()
    wanted = np.clip(np.rint(exact_steps), -128 - zero, 127 - zero)
    clear = abs(exact_steps % 1 - 0.5) > NEAR_TIE[precision]
    np.testing.assert_array_equal(np.rint(got / scale)[clear], wanted[clear])
    assert len(np.unique(wanted)) > 10 and clear.mean() > 0.95
    assert_identical(case.simulate(), [got])


@pytest.mark.parametrize("precision", NEAR_TIE)
@pytest.mark.parametrize(("most", "whole_bias"), [(7, True), (7, False), (127, True)])
def test_a_product(tmp_path, precision, most, whole_bias):
    g = Graph()
    weights = g.random.integers(-most, most + 1, (TERMS, CHANNELS), np.int8)
    steps = np.float32(g.random.uniform(0.03, 1, CHANNELS) / most)
    x = g.random.integers(-most, most + 1, (400, TERMS))
    bias = g.random.uniform(-30, 30, CHANNELS)
    bias = np.float32((np.rint(bias) if whole_bias else bias) * steps * 0.25)
    scale = np.float32(0.019 * most)
    y = g.Gemm(rounded(g, g.input(400, TERMS), 0.25), g.DequantizeLinear(weights, steps), bias)
    case = Case(tmp_path, g.model(rounded(g, y, scale)), {"x0": np.float32(x / 4)})
    exact = (x @ weights.astype(int) * 0.25 * steps.astype(float) + bias) / scale
    assert_own_integers(case, precision, exact, scale)


@pytest.mark.parametrize("precision", NEAR_TIE)
@pytest.mark.parametrize(
    ("op", "function"), [("Tanh", np.tanh), ("Softsign", lambda x: x / (1 + abs(x)))]
)
def test_a_function(tmp_path, precision, op, function):
    g = Graph()
    step, scale = np.float32(0.0371), np.float32(1 / 127)
    x = (np.arange(-128, 128) - 11.0).reshape(1, 256)
    model = g.model(rounded(g, g.node(op, rounded(g, g.input(1, 256), step, 11)), scale))
    case = Case(tmp_path, model, {"x0": np.float32(x * step)})
    assert_own_integers(case, precision, function(x * step) / scale, scale)
