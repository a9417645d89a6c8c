"""Compiles an ONNX model to an FPGA accelerator: a thin layer over the C library, libonnx2rtl.

    package = onnx2rtl.compile(model, calib=images, target="kv260", precision="int8")
    logits, = package.run(images[:1])
    package.sim(images[:1]).cycles

Every flag of the command line is a keyword, with underscores for dashes, and so is every key of a
config file.
"""

from functools import partial
from importlib import import_module
from typing import Any

from ._library import VERBS, VERSION
from .errors import CompilerWarning, Error, OutOfMemoryError, UsageError
from .package import Package, compile, load
from .reports import Report, Simulation, Table
from .sweeps import Sweep, sweep
from .verbs import call, coverage, run, targets

__version__ = VERSION
__all__ = [
    "VERBS",
    "CompilerWarning",
    "Error",
    "OutOfMemoryError",
    "Package",
    "Report",
    "Simulation",
    "Sweep",
    "Table",
    "UsageError",
    "call",
    "compile",
    "coverage",
    "load",
    "run",
    "sweep",
    "targets",
]


def __getattr__(name: str) -> Any:
    """Each of the library's other verbs is a function too, as `call` describes."""
    if name == "backend":  # importing onnx takes a moment, so it waits until here
        return import_module(".backend", __name__)
    if name not in VERBS:
        raise AttributeError(f"module 'onnx2rtl' has no attribute '{name}'")
    return partial(call, name)
