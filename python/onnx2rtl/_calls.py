"""One call of the library: arguments in, and results, warnings or an exception out."""

import ctypes
import json
import logging
import os
import queue
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from . import _library as library
from ._library import Level, Status
from ._progress import Listener, Progress, shown
from .errors import Error, OutOfMemoryError, UsageError, warn
from .reports import Outputs, Report

REFRESH_SECONDS = 0.1
log = logging.getLogger("onnx2rtl")


class Data(NamedTuple):
    """An array, or a file's contents, that stands in for the path `name`."""

    name: str
    contents: np.ndarray | bytes


class Argument(NamedTuple):
    flag: str | None  # None for an operand
    value: str | None = None  # None for a switch, or for the name of the data
    data: Data | None = None


class Answer(NamedTuple):
    status: int
    messages: list[tuple[int, str, str | None]]  # level, text and node
    text: str
    json: bytes | None
    outputs: Outputs

    def report(self) -> Report:
        return Report(json.loads(self.json) if self.json else {}, self.text)


def _encoded(word: str | None) -> bytes | None:
    if word is not None and "\0" in word:
        raise UsageError(f"{word!r} holds a NUL character")
    return None if word is None else os.fsencode(word)


def _decoded(word: bytes) -> str:
    return word.decode(errors="backslashreplace")


def _c_data(data: Data) -> Any:
    contents, name = data.contents, _encoded(data.name)
    if isinstance(contents, bytes):
        address = ctypes.cast(ctypes.c_char_p(contents), ctypes.c_void_p).value
        return library.CData(name, address, len(contents), library.FILE_TYPE)
    shape = (ctypes.c_int64 * contents.ndim)(*contents.shape)
    kind = library.TYPE_NUMBERS[contents.dtype]
    return library.CData(name, contents.ctypes.data, contents.nbytes, kind, contents.ndim, shape)


def _c_request(verb: str, arguments: Sequence[Argument], package: int | None) -> Any:
    rows = (library.CArgument * len(arguments))()
    for row, (flag, value, data) in zip(rows, arguments, strict=True):
        row.flag, row.value = _encoded(flag), _encoded(value)
        if data:
            row.data = ctypes.pointer(_c_data(data))
    request = library.CRequest(_encoded(verb), rows, len(arguments), package, True)
    request.borrowed = arguments  # the data must last as long as the request
    return request


def _outputs(result: Any) -> Outputs:
    outputs: Outputs = []
    for output in result.outputs[: result.output_count]:
        source = output.array
        array = np.empty(source.shape[: source.rank], library.DTYPES[source.type])
        ctypes.memmove(array.ctypes.data, source.bytes, source.length)
        if output.sample < 0:
            outputs.append(array)
        elif output.sample == 0:
            outputs.append([array])
        else:
            outputs[-1].append(array)
    return outputs


def _answer(session: int, status: int) -> Answer:
    result = library.last_result(session)[0]
    messages = [
        (message.level, _decoded(message.text), message.node and _decoded(message.node))
        for message in result.messages[: result.message_count]
    ]
    return Answer(status, messages, _decoded(result.text), result.json, _outputs(result))


def _create(callbacks: Any) -> int:
    session: int | None = library.create(callbacks)
    if not session:
        raise OutOfMemoryError("out of memory")
    return session


def _directly(action: Callable[[int], int]) -> Answer:
    session = _create(None)
    try:
        answer = _answer(session, action(session))
    finally:
        library.destroy(session)
    for level, text, _ in answer.messages:
        if level == Level.NOTE:
            log.info("%s", text)
    return answer


class _Worker(threading.Thread):
    """Makes a call, while the caller's thread stays free to take Ctrl-C and show progress."""

    def __init__(self, action: Callable[[int], int]) -> None:
        super().__init__(name="onnx2rtl", daemon=True)
        self.action = action
        self.answer: Future[Answer] = Future()
        self.events: queue.SimpleQueue[tuple[str, float, int] | None] = queue.SimpleQueue()
        self.activity, self.told_at = b"", 0.0
        self.lock = threading.Lock()  # over the next two
        self.session: int | None = None
        self.cancelled = False

    def on_message(self, _: int, message: Any) -> bool:
        if message[0].level == Level.NOTE:
            log.info("%s", _decoded(message[0].text))
        return True

    def on_progress(self, _: int, activity: bytes, done: float, total: int) -> bool:
        if activity != self.activity or time.monotonic() - self.told_at >= REFRESH_SECONDS:
            self.activity, self.told_at = activity, time.monotonic()
            self.events.put((activity.decode(), done, total))
        return True

    def make_call(self) -> Answer:
        callbacks = library.CCallbacks(
            message=library.OnMessage(self.on_message),
            progress=library.OnProgress(self.on_progress),
        )
        with self.lock:
            session = self.session = _create(callbacks)
            if self.cancelled:
                library.cancel(session)
        try:
            return _answer(session, self.action(session))
        finally:
            with self.lock:
                self.session = None
            library.destroy(session)

    def run(self) -> None:
        try:
            self.answer.set_result(self.make_call())
        except Exception as error:
            self.answer.set_exception(error)
        self.events.put(None)

    def follow(self, activity: str, listener: Listener) -> Answer:
        try:
            self.start()
            event: tuple[str, float, int] | None = (activity, 0, 0)
            while event:
                listener(*event)
                with suppress(queue.Empty):
                    event = self.events.get(timeout=REFRESH_SECONDS)
        except BaseException:
            with self.lock:
                self.cancelled = True
                if self.session:
                    library.cancel(self.session)
            if self.ident:
                self.join()
            raise
        return self.answer.result()


def _checked(answer: Answer) -> Answer:
    for level, text, _ in answer.messages:
        if level == Level.WARNING:
            warn(text)
    if answer.status == Status.OK:
        return answer
    levels = [level for level, _, _ in answer.messages]
    first = levels.index(Level.ERROR) if Level.ERROR in levels else 0
    told = [message for message in answer.messages[first:] if message[0] != Level.WARNING]
    kinds: dict[int, type[Error]] = {
        Status.USAGE: UsageError,
        Status.OUT_OF_MEMORY: OutOfMemoryError,
    }
    raise kinds.get(answer.status, Error)(
        "\n".join(text for _, text, _ in told),
        next((node for _, _, node in told if node), None),
        answer.report() if answer.json else None,
    )


class Loaded:
    """A package in the library's memory."""

    def __init__(self, folder: str) -> None:
        self.handle = ctypes.c_void_p()
        self.unload = library.unload  # modules may be gone by the time that this object is
        _checked(_directly(lambda session: library.load(session, _encoded(folder), self.handle)))

    def __del__(self) -> None:
        self.unload(self.handle)


def invoke(
    verb: str,
    arguments: Sequence[Argument],
    package: Loaded | None = None,
    progress: Progress = None,
    is_brief: bool = False,
) -> Answer:
    """A brief call saves the cost of a thread, and so cannot be interrupted."""
    request = _c_request(verb, arguments, package.handle.value if package else None)
    request.loaded = package

    def action(session: int) -> int:
        return int(library.call(session, request))

    if is_brief:
        return _checked(_directly(action))
    with shown(progress) as listener:
        answer = _Worker(action).follow(verb, listener)
    return _checked(answer)
