"""A graph under construction that knows every tensor's value, so each draw can fit the last."""

import math
from contextlib import contextmanager

import numpy as np
from onnx import helper, numpy_helper
from onnxruntime.capi import onnxruntime_pybind11_state as runtime

from builder import Graph
from random_graphs.reference import peak, run_node

# One, primes, and either side of the lane counts.
SIZES = (1, 1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8, 8, 9, 11, 12, 13, 15, 16, 16, 17, 24, 31, 32, 33)
# Longer than the small target's buffers, alone or times a few channels.
LONG_SIZES = (63, 64, 65, 67, 131, 257, 521, 1031, 2053)
MAX_ELEMENTS = 20_000
RUNTIME_REFUSALS = (
    runtime.Fail,
    runtime.InvalidArgument,
    runtime.NotImplemented,
    runtime.RuntimeException,
)


class Rejected(Exception):
    """The draw is illegal or too costly. It is undone, and another is made."""


def require(condition):
    if not condition:
        raise Rejected


class Sketch(Graph):
    def __init__(self, opset, seed):
        super().__init__(opset, seed)
        self.values = {}
        self.tensors = []  # the float tensors that later draws may read
        self.bounded = True
        self.element_budget = self.choose(100, 400, 400, 1500, 1500, 5000, 12_000)

    def chance(self, probability):
        return bool(self.random.random() < probability)

    def between(self, low, high):
        return int(self.random.integers(low, high + 1))

    def choose(self, *options):
        return options[self.between(0, len(options) - 1)]

    def shuffled(self, items):
        items = list(items)
        return [items[index] for index in self.random.permutation(len(items))]

    def real(self, low, high):
        return float(np.float32(self.random.uniform(low, high)))

    def some(self, **attributes):
        """Each attribute is given or left to its default."""
        return {name: value for name, value in attributes.items() if self.chance(0.6)}

    def since(self, opset, **attributes):
        return attributes if self.opset >= opset else {}

    def size(self):
        return self.choose(*(LONG_SIZES if self.chance(0.04) else SIZES))

    def shape(self, x):
        return list(self.values[x].shape)

    def rank(self, x):
        return self.values[x].ndim

    def spell_axis(self, axis, rank):
        return axis - rank if self.opset >= 11 and self.chance(0.3) else axis

    def some_axes(self, rank):
        return self.shuffled(range(rank))[: self.choose(1, 1, self.between(1, rank))]

    def noise(self, shape, spread=1.0):
        require(math.prod(shape) <= 3 * MAX_ELEMENTS)
        return np.asarray(self.random.normal(0, spread, shape), np.float32)

    def new_input(self, shape):
        require(math.prod(shape) <= MAX_ELEMENTS)
        data = self.noise(shape)
        data = self.choose(data, data, data, np.abs(data) + 0.25, data - 1.5, np.round(2 * data))
        name = self.input(*shape)
        self.values[name] = np.asarray(data * self.choose(1, 1, 1, 0.125, 6), np.float32)
        self.tensors.append(name)
        return name

    def new_shape(self, rank):
        shape = [self.size() for _ in range(rank)]
        if rank >= 3:
            shape[0] = self.choose(1, 1, 1, 1, 2, 3, shape[0])
        # The largest axis is not always the one cut, so that long thin shapes survive.
        while math.prod(shape) > self.element_budget:
            axis = self.between(0, rank - 1)
            shape[axis] = min(shape[axis], self.choose(*SIZES), max(1, shape[axis] - 1))
        return shape

    def pick(self, *ranks):
        """A tensor of one of these ranks (any, by default); most often the newest."""
        fitting = [x for x in self.tensors if self.rank(x) in (ranks or range(1, 6))]
        if fitting:
            return fitting[-1] if self.chance(0.7) else self.choose(*fitting)
        rank = self.choose(*(ranks or (1, 2, 2, 3, 3, 4, 4, 4, 4, 4, 5)))
        if self.tensors and self.chance(0.8):
            return self.Reshape(self.tensors[-1], self.factors(self.tensors[-1], rank))
        return self.new_input(self.new_shape(rank))

    def factors(self, x, rank):
        """Another shape of the given rank for the elements of x."""
        left, shape = self.values[x].size, []
        for _ in range(rank - 1):
            shape.append(self.choose(*(d for d in range(1, 65) if left % d == 0)))
            left //= shape[-1]
        return self.shuffled([*shape, left])

    def constant(self, value):
        name = super().constant(value)
        self.values[name] = numpy_helper.to_array(self.initializers[-1])
        if self.opset >= 9 and self.chance(0.1):
            return self.node("Constant", value=self.initializers[-1])
        return name

    def node(self, op, *operands, **attributes):
        results = super().node(op, *operands, **attributes)
        node = self.nodes[-1]
        try:
            arrays = run_node(node, self.opset, self.values)
        except RUNTIME_REFUSALS as error:
            raise Rejected from error
        for name, array in zip(node.output, arrays, strict=True):
            self.values[name] = array
            if array.dtype == np.float32 and op != "Constant":
                require(0 < array.size <= MAX_ELEMENTS and array.ndim <= 6)
            if array.dtype == np.float32 and op != "Constant" and self.bounded:
                require(1e-3 < peak(array) < 1e4 or (peak(array) == 0 and self.chance(0.2)))
                self.tensors.append(name)
        return results

    @contextmanager
    def any_size(self):
        """Results made meanwhile may be of any magnitude, and later draws do not pick them."""
        self.bounded = False
        try:
            yield
        finally:
            self.bounded = True

    def with_operands(self, op, x, since, fixed=None, **settings):
        """A node whose settings are operands from the opset `since`, and attributes before it."""
        if self.opset >= since:
            return self.node(op, x, *settings.values(), **fixed or {})
        return self.node(op, x, **settings, **fixed or {})

    def probe(self, op, array, **attributes):
        """What a node would give, without adding it."""
        return run_node(helper.make_node(op, ["x"], ["y"], **attributes), self.opset, {"x": array})[
            0
        ]

    def attempt(self, draw):
        """Makes one draw. Returns whether it was kept."""
        lists = (self.inputs, self.initializers, self.nodes, self.tensors)
        lengths = [len(items) for items in lists]
        try:
            draw(self)
        except Rejected:
            for items, length in zip(lists, lengths, strict=True):
                del items[length:]
            return False
        return True
