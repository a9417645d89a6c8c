"""Arrays, tensors, paths and iterables, sorted by the input that they are for."""

import math
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._calls import Argument, Data
from ._library import TYPE_NUMBERS
from .errors import UsageError

PathLike = str | os.PathLike[str]
Samples = ArrayLike | PathLike | Mapping[str, Any] | Iterable[Any]
# Gives the names of a model's inputs. It may be slow, so it is called only when they matter.
InputNames = Callable[[], list[str]]

LABEL_KEYS = ("label", "labels")


def is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def is_numbers(value: Any) -> bool:
    while isinstance(value, list | tuple) and value:
        value = value[0]
    return isinstance(value, Number)


def is_array(value: Any) -> bool:
    return hasattr(value, "__array__") or is_numbers(value)


def as_array(value: Any) -> np.ndarray:
    """In row-major order, and of a type that the library takes. It copies only if it must."""
    if hasattr(value, "detach"):  # a PyTorch tensor, on any device; NumPy has no bfloat16
        value = value.detach().cpu()
        value = value.float() if str(value.dtype) == "torch.bfloat16" else value
    try:
        array = np.asarray(value, order="C")
    except ValueError as error:
        raise UsageError(f"this is no array: {error}") from None
    if array.dtype in TYPE_NUMBERS:
        return array
    if array.dtype.newbyteorder("=") in TYPE_NUMBERS:
        return array.astype(array.dtype.newbyteorder("="))
    if not np.can_cast(array.dtype, np.float64, "same_kind"):
        raise UsageError(f"an array of {array.dtype} does not hold real numbers")
    return array.astype(np.float64)


@dataclass
class SampleSet:
    """Arrays and paths by input, or under None where the library is to tell which is meant."""

    pieces: dict[str | None, list[np.ndarray | str]] = field(default_factory=dict)
    labels: list[np.ndarray] = field(default_factory=list)  # those that came with the samples

    def arguments(self, flag: str) -> list[Argument]:
        arguments = []
        for name, pieces in self.pieces.items():
            prefix, title = ("", flag) if name is None else (f"{name}=", f"{flag} {name}")
            for index, piece in enumerate(pieces):
                if isinstance(piece, str):
                    arguments.append(Argument(flag, prefix + piece))
                    continue
                path = f"<{title}>" if len(pieces) == 1 else f"<item {index} of {title}>"
                arguments.append(Argument(flag, prefix + path, Data(path, piece)))
        return arguments

    def size(self) -> float:
        """In bytes. A path counts as endless, since it may be a folder of any size."""
        pieces = (piece for some in self.pieces.values() for piece in some)
        return sum(math.inf if isinstance(piece, str) else piece.nbytes for piece in pieces)

    def joined_labels(self) -> np.ndarray | None:
        return np.concatenate([part.ravel() for part in self.labels]) if self.labels else None


def _items(given: Any) -> Iterable[Any]:
    try:
        items = iter(given)
    except TypeError:
        kind = type(given).__name__
        raise UsageError(f"samples are arrays, paths or iterables of them, not {kind}") from None
    is_empty = True
    for item in items:
        is_empty = False
        yield item
    if is_empty:
        raise UsageError("an iterable of samples is empty; a generator can be read only once")


def _piece(item: Any) -> np.ndarray | str:
    # A copy, since a loader may fill the same buffer again.
    return os.fspath(item) if is_path(item) else as_array(item).copy()


def _pieces(given: Any) -> list[np.ndarray | str]:
    if is_path(given):
        return [os.fspath(given)]
    return [as_array(given)] if is_array(given) else [_piece(item) for item in _items(given)]


def _add_record(found: SampleSet, record: Any, names: list[str]) -> None:
    """A loader's item: the inputs by name or in order, and perhaps a label."""
    if isinstance(record, Mapping):
        values = {name: record[name] for name in names if name in record}
        labels = [record[key] for key in LABEL_KEYS if key in record and key not in names]
    else:
        values, labels = dict(zip(names, record, strict=False)), list(record[len(names) :])
    if len(values) < len(names):
        raise UsageError(f"each item of the samples must hold the inputs {', '.join(names)}")
    for name, value in values.items():
        found.pieces.setdefault(name, []).append(_piece(value))
    if labels and is_array(labels[0]):
        found.labels.append(as_array(labels[0]).copy())


def by_position(inputs: tuple[Any, ...], input_names: InputNames) -> SampleSet:
    """One set of samples for each input; or just one, as `gather` takes it."""
    if len(inputs) < 2:
        return gather(inputs[0], input_names) if inputs else SampleSet()
    names = input_names()
    if len(inputs) != len(names):
        raise UsageError(f"{len(inputs)} inputs are given, but the model takes {', '.join(names)}")
    return SampleSet({name: _pieces(given) for name, given in zip(names, inputs, strict=True)})


def gather(given: Any, input_names: InputNames) -> SampleSet:
    if isinstance(given, SampleSet):
        return given
    if isinstance(given, tuple) and len(given) > 1 and len(input_names()) > 1:
        return by_position(given, input_names)
    if is_array(given) or is_path(given):
        return SampleSet({None: _pieces(given)})
    if isinstance(given, Mapping):
        return SampleSet({name: _pieces(value) for name, value in given.items()})
    found, names = SampleSet(), None
    for item in _items(given):
        if isinstance(item, Mapping | tuple | list) and not is_numbers(item):
            names = names or input_names()
            _add_record(found, item, names)
        else:
            found.pieces.setdefault(None, []).append(_piece(item))
    return found
