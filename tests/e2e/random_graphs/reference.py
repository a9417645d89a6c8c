"""What a graph should give, and how far from that a sound quantizer may land.

No fixed signal-to-noise floor suits random graphs: a difference of two close tensors loses any
number of digits, while a copy should lose none. So the graph is evaluated several times by ONNX
Runtime with every tensor rounded as a plain quantizer would round it, each time on a slightly
different grid. The largest error seen, times a margin, is the tolerance for that very tensor.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import onnx
from onnx import helper, numpy_helper

from harness import onnxruntime_session
from random_graphs import steps

TRIALS = 8
TABLE_KNOTS = 1024
WEIGHTED_OPS = {"Conv", "ConvTranspose", "Gemm", "MatMul", *steps.GATES}
INDEX_OPS = {"ArgMax", "ArgMin"}
TABLE_OPS = {
    "Abs", "Atan", "Celu", "Clip", "Cos", "Elu", "Erf", "Exp", "Gelu", "HardSigmoid", "HardSwish",
    "LeakyRelu", "Log", "Mish", "Pow", "Reciprocal", "Relu", "Selu", "Sigmoid", "Sin", "Softplus",
    "Softsign", "Sqrt", "Tanh",
}  # fmt: skip
# Their other operands are settings, such as scales and bounds, which are never rounded.
ONE_OPERAND_OPS = TABLE_OPS | {"BatchNormalization", "Div", "Pad", "Resize", "Upsample"}


@dataclass(frozen=True)
class Precision:
    activation_bits: int
    weight_bits: int
    margin: float
    tables: bool = True


# Sums in another order lose a few of float32's 24 bits.
FLOAT32 = Precision(21, 21, margin=8, tables=False)


@lru_cache(maxsize=256)
def _session(node_bytes, opset, types):
    node = onnx.NodeProto.FromString(node_bytes)
    inputs = [helper.make_tensor_value_info(name, kind, None) for name, kind in types]
    outputs = [onnx.ValueInfoProto(name=name) for name in node.output]
    opsets = [helper.make_opsetid("", opset)]
    graph = helper.make_graph([node], "node", inputs, outputs)
    version = helper.find_min_ir_version_for(opsets)
    return onnxruntime_session(helper.make_model(graph, opset_imports=opsets, ir_version=version))


def run_node(node, opset, values):
    """ONNX Runtime's outputs for one node, whose operands are looked up in `values`."""
    operands = {name: np.asarray(values[name]) for name in node.input if name}
    types = tuple((name, helper.np_dtype_to_tensor_dtype(x.dtype)) for name, x in operands.items())
    return _session(node.SerializeToString(), opset, types).run(None, operands)


def peak(array):
    return float(np.abs(array).max(initial=0))


def rms(array):
    return float(np.sqrt(np.mean(np.square(array, dtype=np.float64))))


def _attribute(node, name, default):
    return next((helper.get_attribute_value(a) for a in node.attribute if a.name == name), default)


class Reference:
    def __init__(self, model, inputs):
        self.model = model
        self.opset = model.opset_import[0].version
        self.inputs = inputs
        self.constants = {t.name: numpy_helper.to_array(t) for t in model.graph.initializer}
        self.values = self.constants | inputs
        self.producers = {name: node for node in model.graph.node for name in node.output}
        for node in model.graph.node:
            results = run_node(node, self.opset, self.values)
            self.values.update(zip(node.output, results, strict=True))
            if node.op_type == "Constant":
                self.constants[node.output[0]] = results[0]

    def faults(self, outputs, precision):
        """Yields a sentence for each of the graph's outputs that is too far from its answer."""
        random = np.random.default_rng(0)
        with np.errstate(over="ignore"):  # a mask may be the lowest float
            trials = [self._run_rounded(precision, random) for _ in range(TRIALS)]
        for value, actual in zip(self.model.graph.output, outputs, strict=True):
            name, expected = value.name, self.values[value.name]
            node = self.producers.get(name)
            if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
                wanted = f"{expected.dtype}{expected.shape}"
                yield f"{name} is {actual.dtype}{actual.shape}, not {wanted}"
            elif node and node.op_type in INDEX_OPS:
                slack = 2 * self._tolerance(node.input[0], peak, trials, precision)
                if wrong := self._wrong_indices(node, actual, slack, trials):
                    yield f"{name} has {wrong} wrong indices of {actual.size}"
            else:
                yield from self._value_faults(name, actual, trials, precision)

    def _value_faults(self, name, actual, trials, precision):
        expected = self.values[name]
        for measure in (rms, peak):
            error = measure(actual - expected)
            allowed = self._tolerance(name, measure, trials, precision)
            if not error <= allowed:
                yield (
                    f"{name} has an error of {error:.3g} ({measure.__name__}) "
                    f"on {measure(expected):.3g}, where {allowed:.3g} is allowed"
                )
                return

    def _tolerance(self, name, measure, trials, precision):
        exact = self.values[name]
        half_step = peak(exact) / 2**precision.activation_bits
        return precision.margin * max(half_step, *(measure(t[name] - exact) for t in trials))

    def _wrong_indices(self, node, actual, slack, trials):
        """Rounding may turn a near tie either way, but a tie that it keeps has one right answer."""
        source, axis = self.values[node.input[0]], _attribute(node, "axis", 0)
        expected = self.values[node.output[0]]
        if not _attribute(node, "keepdims", 1):
            actual, expected = np.expand_dims(actual, axis), np.expand_dims(expected, axis)
        inside = actual.clip(0, source.shape[axis] - 1)

        def gap(values):
            chosen, best = (np.take_along_axis(values, at, axis) for at in (inside, expected))
            return np.abs(chosen - best)

        always_tied = np.all([gap(run[node.input[0]]) == 0 for run in [self.values, *trials]], 0)
        near_tie = (actual == inside) & ~always_tied & (gap(source) <= slack)
        return int(np.sum((actual != expected) & ~near_tie))

    def _run_rounded(self, precision, random):
        def rounded(name, array, bits):
            # Up to one bit of headroom; the draw also moves the grid from trial to trial.
            step = peak(self.values[name]) * random.uniform(1, 2) / 2 ** (bits - 1)
            if array.dtype != np.float32 or step == 0:
                return array
            return (np.round(array.astype(np.float64) / step) * step).astype(np.float32)

        bits = precision.activation_bits
        values = self.constants | {name: rounded(name, x, bits) for name, x in self.inputs.items()}
        for node in self.model.graph.node:
            if node.op_type == "Constant":
                continue
            operands = {name: values[name] for name in node.input if name}
            constant_bits = precision.weight_bits if node.op_type in WEIGHTED_OPS else bits
            for name in node.input[: 1 if node.op_type in ONE_OPERAND_OPS else None]:
                if name in self.constants:
                    operands[name] = rounded(name, values[name], constant_bits)
            if precision.tables and node.op_type in TABLE_OPS:
                results = [self._interpolate(node, operands, random)]
            elif node.op_type in steps.GATES:
                results = steps.run_rounded(node, operands, bits, random)
            else:
                results = run_node(node, self.opset, operands)
            for name, result in zip(node.output, results, strict=True):
                # Rounding can take an operand out of a function's domain; hardware saturates there.
                limit = 2 * peak(self.values[name])
                values[name] = rounded(name, np.nan_to_num(result).clip(-limit, limit), bits)
                values[name] = np.asarray(values[name], result.dtype)
        return values

    def _interpolate(self, node, operands, random):
        """A pointwise node as a table of straight pieces over twice its operand's range."""
        source = node.input[0]

        def at(points):
            return run_node(node, self.opset, operands | {source: points.astype(np.float32)})[0]

        x = operands[source].astype(np.float64)
        spacing = 4 * peak(self.values[source]) / TABLE_KNOTS or 1.0
        fraction = (x / spacing + random.uniform()) % 1
        below = x - fraction * spacing
        return np.asarray(at(below) * (1 - fraction) + at(below + spacing) * fraction, np.float32)
