"""A concise builder of ONNX models.

g = Graph()
x = g.input(1, 3, 8, 8)
y = g.Relu(g.Conv(x, g.weights(4, 3, 3, 3), pads=[1, 1, 1, 1]))
left, right = g.Split(y, [1, 3], axis=1, outputs=2)
model = g.model(left, right)

A tensor is its name. Any other operand becomes an initializer (Python floats are float32, Python
integers are int64), and None is an absent input. Nodes are named Conv_0, Relu_1, ... unless `name`
is given.
"""

from functools import partial

import numpy as np
import onnx
from onnx import helper, numpy_helper


class Graph:
    def __init__(self, opset=17, seed=0, domain_versions=None):
        self.domain_versions = domain_versions or {}
        self.opset = opset
        self.random = np.random.default_rng(seed)
        self.inputs, self.initializers, self.nodes = [], [], []
        self.fed = {}  # by input, where noise will not do

    def __getattr__(self, op):
        if not op[0].isupper():
            raise AttributeError(op)
        return partial(self.node, op)

    def input(self, *shape, name=None, dtype=np.float32):
        """A graph input. A size may be a string, which makes it symbolic."""
        name = name or f"x{len(self.inputs)}"
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self.inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def constant(self, value):
        array = np.asarray(value)
        if array.dtype == np.float64 and not isinstance(value, np.ndarray):
            array = array.astype(np.float32)
        name = f"c{len(self.initializers)}"
        self.initializers.append(numpy_helper.from_array(array, name))
        return name

    def weights(self, *shape):
        """Random weights that keep a layer's output about as large as its input."""
        spread = np.prod(shape[1:]) ** -0.5
        return self.constant(self.random.normal(0, spread, shape).astype(np.float32))

    def node(self, op, *operands, outputs=1, name=None, **attributes):
        name = name or f"{op}_{len(self.nodes)}"
        names = [self._operand(operand) for operand in operands]
        results = [f"{name}:{index}" for index in range(outputs)]
        self.nodes.append(helper.make_node(op, names, results, name=name, **attributes))
        return results[0] if outputs == 1 else results

    def graph(self, *outputs):
        """The GraphProto alone, as If and Loop take it."""
        results = [onnx.ValueInfoProto(name=name) for name in outputs]
        return helper.make_graph(self.nodes, "test", self.inputs, results, self.initializers)

    def model(self, *outputs):
        """The model, with its outputs typed where ONNX's own inference can tell."""
        opsets = [helper.make_opsetid("", self.opset)]
        version = max(4, helper.find_min_ir_version_for(opsets))
        domains = sorted({node.domain for node in self.nodes} - {""})
        opsets += [helper.make_opsetid(name, self.domain_versions.get(name, 1)) for name in domains]
        model = helper.make_model(self.graph(*outputs), opset_imports=opsets, ir_version=version)
        inferred = onnx.shape_inference.infer_shapes(model)
        for output, typed in zip(model.graph.output, inferred.graph.output, strict=True):
            if typed.type.tensor_type.elem_type:
                output.type.tensor_type.elem_type = typed.type.tensor_type.elem_type
        return model

    def _operand(self, operand):
        if operand is None:
            return ""
        return operand if isinstance(operand, str) else self.constant(operand)
