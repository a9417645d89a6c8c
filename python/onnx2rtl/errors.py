"""What onnx2rtl raises and warns with."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import FrameType

from .reports import Report


class Error(Exception):
    """Bad input or a failed check.

    `node` names the model's node at fault, where one is. `report` holds what was found before the
    failure, as by `coverage` of a model that cannot be compiled.
    """

    def __init__(self, message: str, node: str | None = None, report: Report | None = None) -> None:
        super().__init__(message)
        self.node = node
        self.report = report


class UsageError(Error, ValueError):
    """An unknown verb or flag, or a value that a flag does not take."""


class OutOfMemoryError(Error, MemoryError):
    """The call's memory has been given back, and other calls can follow."""


class CompilerWarning(UserWarning):
    """What the command line prints as a warning."""


_kept: ContextVar[list[str] | None] = ContextVar("kept", default=None)


@contextmanager
def warnings_kept() -> Iterator[list[str]]:
    """Collects this thread's warnings, as on a worker, where nobody would see them."""
    kept: list[str] = []
    token = _kept.set(kept)
    try:
        yield kept
    finally:
        _kept.reset(token)


def warn(message: str) -> None:
    """Points at the user's own line."""
    if (kept := _kept.get()) is not None:
        kept.append(message)
        return
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, CompilerWarning, stacklevel=level)
