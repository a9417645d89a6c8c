"""One small graph for each kind of fault that the random graphs have found."""

import numpy as np
import pytest

from builder import Graph
from harness import TINY, random_inputs
from random_graphs.judge import Setup, judge


@pytest.fixture
def check(tmp_path):
    def check_model(model, inputs=None, precision="int16", target=TINY):
        fault = judge(tmp_path, model, inputs or random_inputs(model), Setup(target, precision))
        assert fault is None, fault.message

    return check_model


def test_nearest_resize_on_an_exact_tie(check):
    """Output 17 lies at exactly 14.5, which single precision makes 14.500001."""
    g = Graph(opset=13)
    model = g.model(g.Resize(g.input(1, 18), None, None, [1, 21], mode="nearest"))
    check(model, {"x0": np.arange(18, dtype=np.float32)[None]})


@pytest.mark.parametrize("offset", [2.3, 3.054, -9.1])
def test_a_table_behind_a_clamp_away_from_zero(check, offset):
    """Most inputs are clamped to one end of the table, so that end must not lie between knots."""
    g = Graph()
    model = g.model(g.Reciprocal(g.Add(g.Relu(g.input(1, 384)), offset)))
    check(model, {"x0": np.linspace(-4, 1.5, 384, dtype=np.float32)[None]})


def test_a_part_of_a_concat_keeps_its_scale_for_its_other_readers(check):
    g = Graph()
    small = g.Conv(g.input(1, 4, 6, 1), g.weights(8, 4, 1, 1))
    joined = g.Concat(small, g.input(1, 8, 6, 5), axis=3)
    model = g.model(g.Tanh(joined), g.Slice(small, [1], [5], [1]))
    inputs = random_inputs(model)
    check(model, inputs | {"x1": 100 * inputs["x1"]})


def test_a_constant_channel_does_not_coarsen_its_layer(check):
    """The first convolution sees padding alone, so each of the second's channels never varies."""
    g = Graph()
    x = g.Conv(g.input(2, 2, 1, 1), g.weights(6, 2, 3, 3), g.weights(6), pads=[2, 0, 0, 2])
    check(g.model(g.Conv(x, g.weights(12, 1, 1, 1), g.weights(12), group=6)), precision="int8")


def test_a_channel_with_almost_no_gain_does_not_coarsen_its_layer(check):
    g = Graph()
    x = g.Conv(g.input(1, 3, 4, 8), g.weights(4, 3, 1, 1))
    scaled = g.Add(
        g.Mul(x, [[[1.0]], [[1e-9]], [[3.0]], [[0.5]]]), [[[0.0]], [[-7.7]], [[1.0]], [[2.0]]]
    )
    check(g.model(g.Relu(x), scaled), precision="int8")


def test_log_softmax_of_one_element(check):
    g = Graph()
    check(g.model(g.LogSoftmax(g.input(1, 9, 7), axis=0)))
