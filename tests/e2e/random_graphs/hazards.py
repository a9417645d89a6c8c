"""Draws what one 16-bit scale for a tensor would ruin: mixed units, wide ranges and masks."""

import numpy as np

from random_graphs import windows
from random_graphs.reference import peak
from random_graphs.sketch import require

MASK = "mask"  # begins the name of an input that is all ones in calibration
LOWEST = float(np.finfo(np.float32).min)


def _units(g, shape):
    """A factor for each channel, from 1e-4 to 1e5."""
    along = [size if axis == 1 else 1 for axis, size in enumerate(shape)]
    return np.float32(10.0 ** g.random.integers(-4, 6, along))


def _mix(g, x):
    if g.rank(x) == 2:
        return g.MatMul(x, g.noise([g.shape(x)[1], g.size()], g.shape(x)[1] ** -0.5))
    return windows.conv(g, x)


def raw_features(g):
    """An input whose channels are in different units, and which the graph standardises."""
    x = g.new_input(g.new_shape(g.choose(2, 3, 4)))
    g.tensors.remove(x)
    units = _units(g, g.shape(x))
    means = units * g.noise(units.shape, g.choose(0, 1, 20))
    g.values[x] = g.values[x] * units + means
    with g.any_size():
        centred = g.Sub(x, means)
    _mix(g, g.Div(centred, units))


def raw_targets(g):
    y = _mix(g, g.pick(2, 3, 4))
    units = _units(g, g.shape(y))
    with g.any_size():
        g.Add(g.Mul(y, units), units * g.noise(units.shape, g.choose(0, 1, 100)))


def wide_range(g):
    """Values that fade over three to five digits, squared, and then compressed again."""
    x = g.pick(2, 3, 4)
    fade = np.geomspace(1, 10.0 ** -g.between(2, 4), g.shape(x)[-1], dtype=np.float32)
    with g.any_size():
        y = g.Mul(x, fade)
        y = _mix(g, y) if g.rank(y) > 2 and g.chance(0.5) else y
        require(peak(g.values[y]) > 0)
        floor = peak(g.values[y]) ** 2 * 1e-8
        power = g.Add(g.Mul(y, y) if g.chance(0.5) else g.Pow(y, 2.0), floor)
        how = g.choose("Log", "Log", "Pow", "Div")
        if how == "Div":
            y = g.Div(y, g.Sqrt(power), name=f"host_Div_{len(g.nodes)}")
        else:
            y = g.Log(power) if how == "Log" else g.Pow(power, 0.15)
    if g.chance(0.6):
        _mix(g, y)


def mask(g):
    x = g.pick(2, 3, 4)
    length = g.shape(x)[-1]
    require(length > 1)
    kept = g.input(length, name=f"{MASK}{len(g.inputs)}")
    g.values[kept] = np.float32(np.arange(length) < g.between(1, length - 1))
    with g.any_size():
        hidden = g.Mul(g.Sub(1.0, kept), g.choose(-1e4, -1e9, LOWEST))
        g.Softmax(g.Add(x, hidden), axis=g.rank(x) - 1, name=f"host_Softmax_{len(g.nodes)}")
