"""Three-dimensional windows, and convolutions whose weights are computed, on the core."""

import pytest

from builder import Graph
from harness import Case

VOLUMES = [
    {"pads": [1, 0, 1, 2, 1, 0], "strides": [2, 1, 2]},
    {"dilations": [2, 1, 2], "group": 2},
    {"group": 4, "pads": [1] * 6},
    {"auto_pad": "SAME_UPPER", "strides": [3, 2, 1]},
]


def filters(op, group):
    return (8, 4 // group) if op == "Conv" else (4, 8 // group)


@pytest.mark.parametrize("op", ["Conv", "ConvTranspose"])
@pytest.mark.parametrize("computed", [False, True])
def test_convolutions_of_a_volume(tmp_path, op, computed):
    g = Graph()
    x, outputs = g.input(2, 4, 6, 4, 5), []
    growing = [{"strides": [2, 2, 3], "output_padding": [1, 1, 2]}] * (op == "ConvTranspose")
    for window in VOLUMES + growing:
        shape = (*filters(op, window.get("group", 1)), 3, 3, 2)
        weights = g.Tanh(g.input(*shape)) if computed else g.weights(*shape)
        outputs.append(g.node(op, x, weights, g.weights(8), **window))
    Case(tmp_path, g.model(*outputs)).check(simulate=op == "Conv" and not computed)


def test_pools_of_a_volume(tmp_path):
    g = Graph(19)
    x = g.input(2, 5, 7, 6, 5)
    windows = [
        {"kernel_shape": [2, 2, 2], "strides": [2, 2, 2], "ceil_mode": 1},
        {"kernel_shape": [3, 1, 2], "pads": [1, 0, 1, 1, 0, 0]},
        {"kernel_shape": [1, 3, 3], "strides": [2, 1, 2], "auto_pad": "SAME_UPPER"},
    ]
    outputs = [g.MaxPool(x, **window) for window in windows]
    outputs += [
        g.AveragePool(x, count_include_pad=n, **window) for window in windows for n in (0, 1)
    ]
    Case(tmp_path, g.model(*outputs)).check()


@pytest.mark.parametrize("precision", ["int16", "int8"])
def test_computed_weights_and_biases(tmp_path, precision):
    g = Graph()
    x, bias = g.Relu(g.input(2, 4, 9, 8)), g.Tanh(g.input(8))
    outputs = [
        g.Conv(x, g.Relu(g.input(8, 4, 3, 2)), bias, strides=[2, 1], pads=[1, 0, 2, 1]),
        g.Conv(x, g.input(4, 1, 4, 4), group=4),
        g.Conv(x, g.weights(8, 4, 3, 3), bias),
        g.Conv(g.input(1, 3, 20), g.input(5, 3, 4), dilations=[2]),
    ]
    floor = {"floor_db": 25} if precision == "int8" else {}
    Case(tmp_path, g.model(*outputs)).check("--precision", precision, **floor)
