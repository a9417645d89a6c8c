"""Arguments that carry their files with them, for a worker that shares no disk with us."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ._calls import Argument
from ._keywords import FILE, MODEL, SAMPLES, read_yaml
from ._library import VERBS
from ._models import parsed
from .errors import Error

TARGET = "T"
PATH_VALUES = {SAMPLES, MODEL, FILE, TARGET, "DIR", "NAME=VALUES"}


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        value = [item for key, item in value.items() if key != "name"]
    if isinstance(value, list):
        for item in value:
            yield from _strings(item)
    elif isinstance(value, str):
        yield value


def _external_data(model: bytes) -> set[str]:
    from onnx.external_data_helper import _get_all_tensors

    try:
        tensors = _get_all_tensors(parsed(model))
    except Error:
        return set()  # the library will say what is wrong with it
    return {e.value for tensor in tensors for e in tensor.external_data if e.key == "location"}


def _add(files: dict[str, bytes], path: str) -> None:
    if os.path.isdir(path):
        for folder, _, names in os.walk(path, followlinks=True):
            for name in names:
                _add(files, os.path.join(folder, name))
    elif os.path.isfile(path) and path not in files:
        files[path] = Path(path).read_bytes()


@dataclass(frozen=True)
class Parcel:
    """An argument's file or folder, with the files that it names, under their relative paths."""

    flag: str | None
    prefix: str  # "NAME=", or nothing
    path: str
    files: dict[str, bytes]


def _path_in(word: str) -> tuple[str, str] | None:
    cuts = [0] + [at + 1 for at, character in enumerate(word) if character == "="]
    return next(((word[:at], word[at:]) for at in cuts if os.path.exists(word[at:])), None)


def _pack(argument: Argument, kind: str | None) -> Argument | Parcel:
    flag, word, data = argument
    files: dict[str, bytes] = {}
    if data and isinstance(data.contents, bytes):
        prefix, path = "", os.path.abspath(data.name)
        files[path] = data.contents
    elif not data and word and kind in PATH_VALUES and (found := _path_in(word)):
        prefix, path = found[0], os.path.abspath(found[1])
        if kind == TARGET and os.path.isdir(path):
            return argument
        _add(files, path)
    else:
        return argument
    if path in files and (kind == MODEL or flag == "config"):
        contents = files[path]
        names = _external_data(contents) if kind == MODEL else _strings(read_yaml(contents))
        for name in names:
            if name and not os.path.isabs(name):
                _add(files, os.path.normpath(os.path.join(os.path.dirname(path), name)))
    root = os.path.commonpath([os.path.dirname(name) for name in (path, *files)])
    relative = {os.path.relpath(name, root): files[name] for name in sorted(files)}
    return Parcel(flag, prefix, os.path.relpath(path, root), relative)


Packed = list[Argument | Parcel]


def pack(verb: str, arguments: Sequence[Argument]) -> Packed:
    """An operand is taken for a model."""
    kinds = {None: MODEL} | {flag.name: flag.value for flag in VERBS[verb].flags.values()}
    return [_pack(argument, kinds.get(argument.flag)) for argument in arguments]


def unpack(packed: Packed, folder: Path) -> list[Argument]:
    """Each parcel goes into a numbered folder within `folder`."""
    arguments = []
    for number, item in enumerate(packed):
        if isinstance(item, Parcel):
            root = folder / str(number)
            for name, contents in item.files.items():
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                (root / name).write_bytes(contents)
            item = Argument(item.flag, item.prefix + str(root / item.path))
        arguments.append(item)
    return arguments


def digest(packed: Packed) -> str:
    """The same only for the same flags and contents."""
    summary = hashlib.sha256()
    for item in packed:
        contents: list[np.ndarray | bytes]
        if isinstance(item, Parcel):
            words, contents = (item.prefix, item.path, *item.files), list(item.files.values())
        else:
            words, contents = (str(item.value),), [item.data.contents] if item.data else []
        forms = [len(c) if isinstance(c, bytes) else (c.dtype.str, c.shape) for c in contents]
        summary.update(ascii((item.flag, words, forms)).encode())
        for piece in contents:
            summary.update(piece if isinstance(piece, bytes) else piece.tobytes())
    return summary.hexdigest()
