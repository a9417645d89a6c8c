"""libonnx2rtl.h, declared for ctypes, which releases the interpreter lock during each call."""

import ctypes
import os
from ctypes import (
    CFUNCTYPE,
    POINTER,
    c_bool,
    c_char,
    c_char_p,
    c_double,
    c_int,
    c_int64,
    c_size_t,
    c_void_p,
)
from dataclasses import dataclass
from enum import IntEnum
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np


class Status(IntEnum):
    OK = 0
    FAILED = 1
    USAGE = 2
    CANCELLED = 3
    OUT_OF_MEMORY = 4
    BUG = 5


class Level(IntEnum):
    ERROR = 0
    WARNING = 1
    NOTE = 2


FILE_TYPE = 0
_TYPE_NAMES = {
    1: "float32", 2: "uint8", 3: "int8", 4: "uint16", 5: "int16", 6: "int32", 7: "int64",
    9: "bool", 10: "float16", 11: "float64", 12: "uint32", 13: "uint64",
}  # fmt: skip
DTYPES = {number: np.dtype(name) for number, name in _TYPE_NAMES.items()}
TYPE_NUMBERS = {dtype: number for number, dtype in DTYPES.items()}


def _structure(title: str, /, **fields: Any) -> Any:
    return type(title, (ctypes.Structure,), {"_fields_": list(fields.items())})


CData = _structure(
    "data",
    name=c_char_p,
    bytes=c_void_p,
    length=c_size_t,
    type=c_int,
    rank=c_int,
    shape=POINTER(c_int64),
)
CArgument = _structure("argument", flag=c_char_p, value=c_char_p, data=POINTER(CData))
CRequest = _structure(
    "request",
    verb=c_char_p,
    arguments=POINTER(CArgument),
    argument_count=c_size_t,
    package=c_void_p,
    keeps_outputs=c_bool,
    uses_janitor=c_bool,
)
CMessage = _structure("message", level=c_int, text=c_char_p, node=c_char_p)
COutput = _structure("output", array=CData, index=c_int, sample=c_int64)
CResult = _structure(
    "result",
    error=c_char_p,
    error_node=c_char_p,
    messages=POINTER(CMessage),
    message_count=c_size_t,
    text=c_char_p,
    json=c_char_p,
    outputs=POINTER(COutput),
    output_count=c_size_t,
)
OnMessage = CFUNCTYPE(c_bool, c_void_p, POINTER(CMessage))
OnProgress = CFUNCTYPE(c_bool, c_void_p, c_char_p, c_double, c_int64)
CCallbacks = _structure(
    "callbacks", message=OnMessage, print=c_void_p, progress=OnProgress, state=c_void_p
)
CFlag = _structure(
    "flag",
    name=c_char_p,
    value=c_char_p,
    help=c_char_p,
    letter=c_char,
    required=c_bool,
    repeats=c_bool,
)
CVerb = _structure(
    "verb",
    name=c_char_p,
    operands=c_char_p,
    least_operands=c_int,
    most_operands=c_int,
    summary=c_char_p,
    details=c_char_p,
    flags=POINTER(CFlag),
    flag_count=c_int,
)

# The variable is for working in a checkout, where the library is in the build folder.
PATH = Path(
    os.environ.get("ONNX2RTL_LIBRARY") or Path(__file__).parent / "libonnx2rtl.so"
).absolute()
_loaded = ctypes.CDLL(str(PATH))


def _function(name: str, result: Any, *parameters: Any) -> Any:
    function = getattr(_loaded, f"onnx2rtl_{name}")
    function.restype, function.argtypes = result, parameters
    return function


create = _function("create", c_void_p, POINTER(CCallbacks))
destroy = _function("destroy", None, c_void_p)
call = _function("call", c_int, c_void_p, POINTER(CRequest))
last_result = _function("last_result", POINTER(CResult), c_void_p)
cancel = _function("cancel", None, c_void_p)
load = _function("load", c_int, c_void_p, c_char_p, POINTER(c_void_p))
unload = _function("unload", None, c_void_p)


@dataclass(frozen=True)
class Flag:
    name: str
    value: str | None  # what the help calls its argument; None for a switch
    help: str
    repeats: bool


@dataclass(frozen=True)
class Verb:
    name: str
    operands: str
    summary: str
    flags: dict[str, Flag]  # by keyword


def _read_verbs() -> dict[str, Verb]:
    describe = _function("describe", c_bool, c_int, POINTER(CVerb))
    verbs, row = {}, CVerb()
    for index in count():
        if not describe(index, row):
            break
        flags = [
            Flag(f.name.decode(), f.value and f.value.decode(), f.help.decode(), f.repeats)
            for f in row.flags[: row.flag_count]
        ]
        name, keywords = row.name.decode(), {flag.name.replace("-", "_"): flag for flag in flags}
        verbs[name] = Verb(name, row.operands.decode(), row.summary.decode(), keywords)
    return verbs


VERSION: str = _function("version", c_char_p)().decode()
VERBS = _read_verbs()
