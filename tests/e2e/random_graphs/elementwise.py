"""Draws elementwise operators, and the operators that stay on the host."""

import numpy as np

from random_graphs import windows
from random_graphs.reference import peak
from random_graphs.sketch import require

# The opset in which each function appeared, and the ranges of its attributes.
FUNCTIONS = {
    "Abs": (7, {}),
    "Atan": (7, {}),
    "Celu": (12, {"alpha": (0.5, 2)}),
    "Cos": (7, {}),
    "Dropout": (7, {}),
    "Elu": (7, {"alpha": (0.1, 2)}),
    "Erf": (9, {}),
    "Exp": (7, {}),
    "Gelu": (20, {}),
    "HardSigmoid": (7, {"alpha": (0.1, 0.5), "beta": (0.2, 0.8)}),
    "HardSwish": (14, {}),
    "Identity": (7, {}),
    "Mish": (18, {}),
    "Neg": (7, {}),
    "Selu": (7, {"alpha": (1, 2), "gamma": (0.5, 1.5)}),
    "Sigmoid": (7, {}),
    "Sin": (7, {}),
    "Softplus": (7, {}),
    "Softsign": (7, {}),
    "Tanh": (7, {}),
}


def _broadcast_shape(g, shape):
    """A shape that broadcasts against this one, and now and then enlarges it."""
    per_channel = [size if axis == 1 else 1 for axis, size in enumerate(shape)]
    mixed = [g.choose(size, 1) if size > 1 else g.choose(1, 1, 3) for size in shape]
    return g.choose(
        shape, per_channel, per_channel[1:], mixed, mixed[g.between(0, len(shape)) :], []
    )


def _can_broadcast(first, second):
    return all(a == b or 1 in (a, b) for a, b in zip(first[::-1], second[::-1], strict=False))


def _partner(g, x):
    source = g.choose("earlier", "earlier", "residual", "reduced", "input", "constant", "constant")
    if source == "earlier":
        return g.choose(*(y for y in g.tensors if _can_broadcast(g.shape(x), g.shape(y))))
    if source == "residual":
        return windows.conv_keeping_shape(g, x) if g.rank(x) in (3, 4) else g.Tanh(x)
    if source == "reduced":
        return g.Sigmoid(windows.reduce(g, x, keepdims=1))
    shape = _broadcast_shape(g, g.shape(x))
    return (
        g.new_input(shape or [1]) if source == "input" else g.noise(shape, g.choose(1, 1, 0.1, 5))
    )


def binary(g):
    x = g.pick()
    op = g.choose("Add", "Add", "Add", "Sub", "Sub", "Mul", "Mul", "Mul", "Min", "Max")
    g.node(op, *g.shuffled([x, _partner(g, x)]))


def variadic(g):
    x = g.pick()
    operands = [x, *(_partner(g, x) for _ in range(g.choose(0, 2, 2, 3)))]
    g.node(g.choose("Sum", "Mean", "Min", "Max"), *g.shuffled(operands))


def divide_by_constant(g):
    x = g.pick()
    divisor = g.noise(_broadcast_shape(g, g.shape(x)), 2)
    g.Div(x, np.asarray(divisor + np.copysign(0.3, divisor), np.float32))


def rectifier(g):
    x, op = g.pick(), g.choose("Relu", "Relu", "Relu", "LeakyRelu", "PRelu", "Clip")
    if op == "Relu":
        g.Relu(x)
    elif op == "LeakyRelu":
        g.LeakyRelu(x, **g.some(alpha=g.choose(0.1, 0.2, g.real(-1, 2))))
    elif op == "PRelu":
        y = g.PRelu(x, g.noise(_broadcast_shape(g, g.shape(x)), 0.5))
        require(g.shape(y) == g.shape(x))
    else:
        reach = peak(g.values[x])
        low, high = g.choose((0.0, 6.0), sorted(g.real(-reach, reach) for _ in range(2)))
        bounds = g.choose(
            *[{"min": low, "max": high}] * 2, {"min": low}, {"min": None, "max": high}
        )
        g.with_operands("Clip", x, since=11, **bounds)


def batch_normalization(g):
    x = g.pick(2, 3, 4, 4, 4, 5)
    gain, bias, mean, spread = (g.noise(g.shape(x)[1:2]) for _ in range(4))
    g.BatchNormalization(x, gain, bias, mean, spread**2 + 0.1, **g.some(epsilon=g.real(1e-5, 0.1)))


def function(g):
    x, op = g.pick(), g.choose(*FUNCTIONS)
    since, ranges = FUNCTIONS[op]
    require(g.opset >= since and (op not in ("Sin", "Cos") or peak(g.values[x]) < 20))
    attributes = {name: g.real(*bounds) for name, bounds in ranges.items()}
    g.node(op, x, **g.some(**({"approximate": "tanh"} if op == "Gelu" else attributes)))


def positive(g, x):
    """A tensor well inside the domain of logarithms and roots."""
    if g.values[x].min() > peak(g.values[x]) / 20:
        return x
    return g.Add(g.node(g.choose("Abs", "Relu"), x), peak(g.values[x]) * g.real(0.1, 1) + 0.01)


def partial_function(g):
    x, op = g.pick(), g.choose("Log", "Sqrt", "Reciprocal", "Pow", "Pow")
    if op != "Pow":
        g.node(op, positive(g, x))
    elif g.chance(0.5):
        g.Pow(x, g.choose(2.0, 3.0))
    else:
        g.Pow(positive(g, x), g.choose(0.5, -1.0, g.real(-1, 2)))


def spelled_out_function(g):
    """SiLU, HardSwish, GELU and Mish, as exporters write them."""
    x, name = g.pick(), g.choose("silu", "silu", "hardswish", "gelu", "mish")
    if name == "silu":
        g.Mul(x, g.Sigmoid(x))
    elif name == "hardswish":
        g.Div(g.Mul(x, g.with_operands("Clip", g.Add(x, 3.0), since=11, min=0.0, max=6.0)), 6.0)
    elif name == "gelu":
        require(g.opset >= 9)
        g.Mul(g.Mul(x, g.Add(g.Erf(g.Div(x, 2**0.5)), 1.0)), 0.5)
    else:
        g.Mul(x, g.Tanh(g.Softplus(x)))


def host_operator(g):
    """A node whose name begins with `host`, which tells the judge that it may run there."""
    x, op = (
        g.pick(),
        g.choose("Softmax", "Softmax", "LogSoftmax", "LayerNormalization", "CumSum", "Div"),
    )
    axis, name = g.spell_axis(g.between(0, g.rank(x) - 1), g.rank(x)), f"host_{op}_{len(g.nodes)}"
    if op == "Div":
        g.Div(x, positive(g, g.new_input(g.shape(x))), name=name)
    elif op == "CumSum":
        require(g.opset >= 11)
        g.CumSum(x, axis, name=name)
    elif op == "LayerNormalization":
        require(g.opset >= 17 and np.prod(g.shape(x)[axis:]) > 2)
        g.node(op, x, *(g.noise(g.shape(x)[axis:]) for _ in range(2)), axis=axis, name=name)
    else:
        g.node(op, x, axis=axis, name=name)
