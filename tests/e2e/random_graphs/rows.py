"""Draws what the row unit runs: Softmax, attention, the normalizations and division."""

import math

import numpy as np

from random_graphs.elementwise import positive
from random_graphs.sketch import require

ROWS = "rows_"  # begins the name of each node here, which an 8-bit core leaves to the host


def _named(draw):
    def named(g):
        first = len(g.nodes)
        draw(g)
        for node in g.nodes[first:]:
            node.name = ROWS + node.name

    return named


def _varies(g, x, axes):
    """A row that is almost constant would be mostly its rounding error, once normalized."""
    values = g.values[x]
    return values.std(axis=tuple(axes)).min() > 0.02 * np.abs(values).max()


@_named
def softmax(g):
    x = g.pick()
    axis = g.spell_axis(g.between(0, g.rank(x) - 1), g.rank(x))
    g.node(g.choose("Softmax", "Softmax", "LogSoftmax"), x, axis=axis)


@_named
def attention(g):
    queries = g.pick(2, 3, 4)
    *batch, length, depth = g.shape(queries)
    keys = g.choose(queries, None) or g.new_input([*batch, g.size(), depth])
    keys = g.Tanh(keys) if g.chance(0.7) else keys
    rank, count = len(batch) + 2, g.shape(keys)[-2]
    turned = g.Transpose(keys, perm=[*range(rank - 2), rank - 1, rank - 2])
    scores = g.Mul(g.MatMul(queries, turned), depth**-0.5)
    hidden, form = np.triu(np.ones((length, count), bool), 1), g.choose("none", "add", "select")
    require(np.abs(g.values[scores]).max() < 30 and (form != "select" or g.opset >= 9))
    with g.any_size():
        if form == "add":
            scores = g.Add(scores, np.float32(hidden * g.choose(-1e4, -1e9)))
        elif form == "select":
            scores = g.Where(hidden, g.choose(-1e4, -1e9), scores)
    g.MatMul(
        g.Softmax(scores, axis=rank - 1), g.choose(keys, g.new_input([*batch, count, g.size()]))
    )


@_named
def normalization(g):
    x, op = g.pick(2, 3, 4, 5), g.choose("Layer", "Layer", "Instance", "Group", "Lp")
    shape, axis = g.shape(x), g.between(1, g.rank(x) - 1)
    if op == "Layer":
        require(g.opset >= 17 and _varies(g, x, range(axis, len(shape))))
        g.LayerNormalization(x, *(g.noise(shape[axis:]) for _ in range(2)), axis=axis)
    elif op == "Lp":
        require(_varies(g, x, [axis]))
        g.LpNormalization(x, axis=axis)
    else:
        require(len(shape) > 2 and _varies(g, x, range(2, len(shape))))
        groups = g.choose(*(count for count in range(1, 9) if shape[1] % count == 0))
        settings = {"num_groups": groups} if op == "Group" else {}
        require(op != "Group" or g.opset >= 21)
        g.node(f"{op}Normalization", x, *(g.noise(shape[1:2]) for _ in range(2)), **settings)


@_named
def written_out_normalization(g):
    x = g.pick()
    axes = sorted(g.some_axes(g.rank(x)))
    require(math.prod(g.shape(x)[axis] for axis in axes) > 1 and _varies(g, x, axes))

    def mean(y):
        return g.with_operands("ReduceMean", y, since=18, axes=axes)

    with g.any_size():
        x = g.Sub(x, mean(x)) if g.chance(0.5) else x
        power = g.Add(mean(g.Mul(x, x) if g.chance(0.5) else g.Pow(x, 2.0)), g.real(1e-6, 1e-3))
        divides = g.chance(0.5)
        root = g.Sqrt(power) if divides else g.Reciprocal(g.Sqrt(power))
    g.node("Div" if divides else "Mul", x, root)


@_named
def division(g):
    x = g.pick()
    shape = [g.choose(size, size, 1) for size in g.shape(x)]
    g.Div(x, positive(g, g.new_input(shape)))
