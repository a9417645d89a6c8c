"""A model in any of its forms, as the library takes it: a path, or the bytes of an ONNX file."""

import inspect
import io
import os
import sys
import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

import numpy as np

from ._calls import Argument, Data
from ._samples import PathLike, SampleSet, gather, is_path
from .errors import Error, UsageError

if TYPE_CHECKING:
    import onnx


class Module(Protocol):
    """A torch.nn.Module."""

    def named_parameters(self) -> Any: ...


class Script(Protocol):
    """A function of onnxscript."""

    def to_model_proto(self) -> "onnx.ModelProto": ...


Model: TypeAlias = "PathLike | bytes | onnx.ModelProto | Module | Script"
Source = str | bytes

EXPORT_OPSET = 20


def _is_of_torch(value: Any, *path: str) -> bool:
    """Does not import PyTorch: nobody can have one of its objects without having done so."""
    kind: Any = sys.modules.get("torch")
    for name in path:
        kind = getattr(kind, name, None)
    return kind is not None and isinstance(value, kind)


def _parameter_names(module: Any) -> list[str]:
    if _is_of_torch(module, "jit", "ScriptModule"):
        taken = module.forward.schema.arguments[1:]
        return [argument.name for argument in taken if not argument.has_default_value()]
    parameters = inspect.signature(module.forward).parameters.values()
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    return (
        [p.name for p in named if p.default is p.empty] or [p.name for p in named[:1]] or ["input"]
    )


def _first_samples(samples: SampleSet, are_batches: bool) -> list[np.ndarray]:
    firsts = [pieces[0] for pieces in samples.pieces.values()]
    arrays = [first for first in firsts if isinstance(first, np.ndarray)]
    if not arrays or len(arrays) < len(firsts):
        raise UsageError("a torch.nn.Module is exported on an array of samples; or give example=")
    return [array[:1] if are_batches and array.ndim else array[None] for array in arrays]


def _taking_only(module: Any, count: int) -> Any:
    """The exporter would make an input of each parameter of `forward` that has a default."""
    import torch

    if _is_of_torch(module, "jit", "ScriptModule"):
        return module
    if len(inspect.signature(module.forward).parameters) <= count:
        return module

    class WithDefaults(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = module

        def forward(self, *inputs: Any) -> Any:
            return self.model(*inputs)

    return WithDefaults()


def _export(module: Any, example: list[Any], names: list[str]) -> bytes:
    import torch

    weights = (p for p in module.parameters() if p.is_floating_point())
    like = next(weights, torch.zeros(0))
    tensors = [x if torch.is_tensor(x) else torch.from_numpy(np.array(x)) for x in example]
    tensors = [x.to(like) if x.is_floating_point() else x.to(like.device) for x in tensors]
    modes = {part: part.training for part in module.modules()}
    file = io.BytesIO()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)
            torch.onnx.export(
                _taking_only(module, len(tensors)).eval(),
                tuple(tensors),
                file,
                input_names=names,
                opset_version=EXPORT_OPSET,
                dynamo=False,
            )
    except Exception as error:
        shapes = ", ".join(str(tuple(x.shape)) for x in tensors)
        raise Error(
            f"PyTorch cannot export the module on inputs of {shapes}: {error}\n"
            "If those are not the shapes that it takes, give example="
        ) from error
    finally:
        for part, mode in modes.items():
            part.training = mode
    return file.getvalue()


def _export_module(module: Any, samples: Any, example: Any) -> tuple[bytes, SampleSet | None]:
    names = _parameter_names(module)
    are_batches = not _is_of_torch(samples, "utils", "data", "Dataset")
    found = None if samples is None else gather(samples, lambda: names)
    if found and set(found.pieces) == set(names):
        found = SampleSet({name: found.pieces[name] for name in names}, found.labels)
    if example is None:
        example = tuple(_first_samples(found or SampleSet(), are_batches))
    inputs = list(example) if isinstance(example, tuple) else [example]
    return _export(module, inputs, names[: len(inputs)]), found


def source_of(model: Any, samples: Any = None, example: Any = None) -> tuple[Source, Any]:
    """Also gives the samples back, since exporting may have read them, which can be done once."""
    if _is_of_torch(model, "nn", "Module"):
        return _export_module(model, samples, example)
    if example is not None:
        raise UsageError("example= is for a torch.nn.Module; shape= fixes an ONNX model's sizes")
    if is_path(model):
        return os.fspath(model), samples
    if isinstance(model, bytes):
        return model, samples
    if hasattr(model, "to_model_proto"):
        model = model.to_model_proto()
    model = getattr(model, "model_proto", model)  # what torch.onnx.export gives with dynamo=True
    if not hasattr(model, "SerializeToString"):
        raise UsageError(
            "a model is a path, an onnx.ModelProto or a torch.nn.Module, not "
            + type(model).__name__
        )
    return model.SerializeToString(), samples


def model_argument(flag: str | None, source: Source, name: str = "model.onnx") -> Argument:
    return (
        Argument(flag, source)
        if isinstance(source, str)
        else Argument(flag, None, Data(name, source))
    )


def parsed(source: Source) -> "onnx.ModelProto":
    """Without its external data."""
    import onnx
    from google.protobuf.message import DecodeError

    try:
        file = source if isinstance(source, str) else io.BytesIO(source)
        return onnx.load(file, format="protobuf", load_external_data=False)
    except (OSError, DecodeError) as error:
        raise Error(f"cannot read the model: {error}") from None


def _names_in(value: Any, separator: str) -> list[str]:
    """Of a flag that is a mapping, a list of words, or one word."""
    words = [value] if isinstance(value, str) else list(value or ())
    if isinstance(value, Mapping):
        return words
    if separator == "=":
        return [word.partition("=")[0] for word in words]
    return [name.strip() for word in words for name in word.split(separator)]


def input_names(source: Source, flags: Mapping[str, Any]) -> list[str]:
    """The inputs that take samples, in order."""
    graph = parsed(source).graph
    bound = {tensor.name for tensor in graph.initializer}
    for keyword in ("const", "constants", "state"):
        bound.update(_names_in(flags.get(keyword), "="))
    names = _names_in(flags.get("inputs"), ",") or [value.name for value in graph.input]
    return [name for name in names if name not in bound]
