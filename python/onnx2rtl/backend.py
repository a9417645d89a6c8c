"""An ONNX backend: `onnx2rtl.backend.prepare(model).run(inputs)`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from onnx import helper
from onnx.backend import base

from . import verbs
from ._library import DTYPES
from ._models import input_names
from .errors import Error, UsageError
from .package import compile

ENGINES = ("float", "integer", "rtl")


class Prepared(base.BackendRep):
    def __init__(self, model: onnx.ModelProto, engine: str, flags: dict[str, Any]) -> None:
        if engine not in ENGINES:
            raise UsageError(f"engine cannot be '{engine}'; expected one of: {', '.join(ENGINES)}")
        for value in (*model.graph.input, *model.graph.output):
            if value.type.WhichOneof("value") not in ("tensor_type", None):
                raise Error(f"'{value.name}' is not a tensor, as inputs and outputs must be")
        self.source, self.engine, self.flags = model.SerializeToString(), engine, flags
        self.names = input_names(self.source, flags)
        self.symbolic = {value.name for value in model.graph.input if not _is_fixed(value)}
        self.package = None if engine == "float" else compile(self.source, **flags)
        self.outputs = list(model.graph.output)

    def run(self, inputs: Any, **flags: Any) -> tuple[Any, ...]:
        """Takes an array, a list of them or a mapping. Outputs can be indexed by name too."""
        if not isinstance(inputs, Mapping):
            arrays = inputs if isinstance(inputs, list | tuple) else [inputs]
            if len(arrays) != len(self.names):
                raise UsageError(f"the model takes {len(self.names)} inputs, not {len(arrays)}")
            inputs = dict(zip(self.names, arrays, strict=True))
        if self.package is None:
            # One sample of this size, where a symbolic batch would otherwise make it a stack.
            shapes = {n: np.shape(x) or "scalar" for n, x in inputs.items() if n in self.symbolic}
            flags = {"shape": shapes, **self.flags, **flags}
            outputs = verbs.run(self.source, inputs, **flags)
        elif self.engine == "integer":
            outputs = self.package.run(inputs, **flags)
        else:
            outputs = self.package.sim(inputs, **flags).outputs
        if len(outputs) != len(self.outputs):  # the model was cut, or has state
            return tuple(outputs)
        named = base.namedtupledict("Outputs", [value.name for value in self.outputs])
        return named(*map(_as_declared, outputs, self.outputs))


def _as_declared(output: Any, value: onnx.ValueInfoProto) -> Any:
    """The library gives narrow types, such as bfloat16, as wider ones that hold the same values."""
    number = value.type.tensor_type.elem_type
    if not number or number in DTYPES or isinstance(output, list):
        return output
    return output.astype(helper.tensor_dtype_to_np_dtype(number))


def _is_fixed(value: onnx.ValueInfoProto) -> bool:
    tensor = value.type.tensor_type
    return tensor.HasField("shape") and all(dim.HasField("dim_value") for dim in tensor.shape.dim)


class Backend(base.Backend):
    @classmethod
    def prepare(
        cls, model: onnx.ModelProto, device: str = "CPU", engine: str = "float", **flags: Any
    ) -> Prepared:
        """`engine` is "float", "integer" or "rtl". The last two compile with the flags given."""
        if not cls.supports_device(device):
            raise UsageError(f"the device is 'CPU', not '{device}'")
        return Prepared(model, engine, flags)

    @classmethod
    def run_node(
        cls,
        node: onnx.NodeProto,
        inputs: Any,
        device: str = "CPU",
        outputs_info: Any = None,
        **flags: Any,
    ) -> tuple[Any, ...]:
        arrays = dict(zip(filter(None, node.input), map(np.asarray, inputs), strict=True))
        declared = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in arrays.items()
        ]
        results = [onnx.ValueInfoProto(name=name) for name in node.output if name]
        newest = onnx.defs.get_schema(node.op_type, node.domain).since_version
        opset = helper.make_opsetid(node.domain, flags.pop("opset_version", newest))
        graph = helper.make_graph([node], "node", declared, results)
        return cls.prepare(helper.make_model(graph, opset_imports=[opset]), device, **flags).run(
            arrays
        )

    @classmethod
    def supports_device(cls, device: str) -> bool:
        return device.split(":")[0] == "CPU"


is_compatible = Backend.is_compatible
prepare = Backend.prepare
run_model = Backend.run_model
run_node = Backend.run_node
supports_device = Backend.supports_device
