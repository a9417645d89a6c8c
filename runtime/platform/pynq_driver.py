"""Runs this package's model on a PYNQ board, through its C driver.

    $ make libNAME.so        # once, in this folder

    from pynq import Overlay
    from pynq_driver import Core, Model

    core = Core(Overlay("design.bit").onnx2rtl_0)
    model = Model(core)
    (logits,) = model.run(image)

Models that share a core share one Core; give each its own package's driver folder.
"""

from __future__ import annotations

import ctypes as c
import importlib
import signal
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

# By ONNX's numbers.
TYPES = {1: "f4", 2: "u1", 3: "i1", 4: "u2", 5: "i2", 6: "i4", 7: "i8", 9: "?", 10: "f2", 11: "f8"}
TYPES.update({12: "u4", 13: "u8"})
PIXEL_FORMATS = {"rgb": 0, "bgr": 1, "grey": 2}
PENDING = 1
POLL_SECONDS = 0.0002
COUNTERS = ["starts", "cycles", "compute_cycles"]
COUNTERS += ["activation_wait_cycles", "weight_wait_cycles", "store_wait_cycles"]
CLIPPING = ["host_clipped", "host_values", "core_clipped", "core_values"]


def structure(**fields: Any) -> Any:
    return type("Structure", (c.Structure,), {"_fields_": list(fields.items())})


# These mirror onnx2rtl.h, which never changes.
Pointer, Status, Function = c.c_void_p, c.c_int, c.CFUNCTYPE
Tensor = structure(type=c.c_int32, rank=c.c_int32, dims=c.c_int64 * 8, data=Pointer)
RawFrame = structure(
    pixels=Pointer, width=c.c_int32, height=c.c_int32, stride=c.c_size_t, format=c.c_int32
)
Platform = structure(
    context=Pointer,
    read=Function(c.c_uint32, Pointer, c.c_uint32),
    write=Function(None, Pointer, c.c_uint32, c.c_uint32),
    microseconds=Function(c.c_uint64, Pointer),
    wait=Function(None, Pointer, c.c_uint32),
    flush=Function(c.c_int, Pointer, Pointer, c.c_size_t),
    invalidate=Function(c.c_int, Pointer, Pointer, c.c_size_t),
    user=Pointer,
)
Memory = structure(address=Pointer, bus_address=c.c_uint64, bytes=c.c_size_t)
Setup = structure(
    platform=Pointer,
    image=Pointer,
    image_bytes=c.c_size_t,
    device=Memory,
    host=Pointer,
    host_bytes=c.c_size_t,
    timeout_ms=c.c_uint32,
)
Port = structure(
    name=c.c_char_p, tensor=Tensor, fixed_type=c.c_int32, zero_point=c.c_int32, scale=c.c_double
)
Input = structure(values=Pointer, fixed=Pointer, frame=Pointer)
Output = structure(values=Pointer, fixed=Pointer, result=Tensor)
Clipping = structure(**dict.fromkeys(CLIPPING, c.c_int64))
Printer = Function(None, Pointer, c.c_char_p)
Driver = structure(
    host_bytes=c.c_uint64,
    device_bytes=c.c_uint64,
    input_count=c.c_int32,
    output_count=c.c_int32,
    init=Function(Status, Pointer, Pointer),
    start=Function(Status, Pointer, Pointer),
    poll=Function(Status, Pointer),
    wait=Function(Status, Pointer, Pointer),
    abort=Function(Status, Pointer),
    self_test=Function(Status, Pointer, Pointer, c.c_size_t, Printer, Pointer),
    input=Function(None, Pointer, c.c_int, Pointer),
    output=Function(None, Pointer, c.c_int, Pointer),
    counters=Function(None, Pointer, Pointer),
    message=Function(c.c_char_p, Pointer),
    status_text=Function(c.c_char_p, Status),
)


class DriverError(RuntimeError):
    """`status` is an o2r_status."""

    def __init__(self, status: int, message: bytes) -> None:
        super().__init__(message.decode(errors="replace"))
        self.status = status


class Frame:
    """A picture of any size, for the driver to resize and normalise as the package says."""

    def __init__(self, pixels: np.ndarray, order: str = "rgb") -> None:
        in_colour = pixels.shape[2:] == (3,) and order in ("rgb", "bgr")
        if pixels.dtype != np.uint8 or not (pixels.ndim == 2 or in_colour):
            raise ValueError(
                "a frame is uint8: rows x columns, or that x 3 in order 'rgb' or 'bgr'"
            )
        self.pixels = np.ascontiguousarray(pixels)
        form = PIXEL_FORMATS["grey" if pixels.ndim == 2 else order]
        self.raw = RawFrame(self.pixels.ctypes.data, pixels.shape[1], pixels.shape[0], 0, form)


class Core:
    """One core: `registers` is its IP in an Overlay, or an MMIO."""

    def __init__(self, registers: Any) -> None:
        self.buffers: dict[int, Any] = {}  # by address
        self.error: BaseException | None = None
        self.platform = Platform()
        calls: dict[str, Callable[..., Any]] = {
            "read": lambda offset: int(registers.read(offset)),
            "write": registers.write,
            "microseconds": lambda: time.monotonic_ns() // 1000,
            "wait": lambda _most: time.sleep(POLL_SECONDS),
            "flush": lambda address, size: self._span(address, size).flush() or 0,
            "invalidate": lambda address, size: self._span(address, size).invalidate() or 0,
        }
        for name, call in calls.items():
            hook = self._hook(call, only_looks=name in ("read", "microseconds"))
            setattr(self.platform, name, dict(Platform._fields_)[name](hook))

    def enter(self, function: Callable[..., int], *arguments: Any) -> int:
        """Calls the driver. Ctrl-C must wait for it, or ctypes would drop a register access."""
        handler = signal.getsignal(signal.SIGINT)
        if not callable(handler) or threading.current_thread() is not threading.main_thread():
            return function(*arguments)
        signal.signal(signal.SIGINT, lambda *details: self._guarded(handler, *details))
        try:
            return function(*arguments)
        finally:
            signal.signal(signal.SIGINT, handler)

    def _guarded(self, call: Callable[..., Any], *arguments: Any) -> Any:
        """An exception cannot pass through C, so it is kept for Model to raise."""
        try:
            return call(*arguments)
        except BaseException as error:
            self.error = error
            return -1

    def _hook(self, call: Callable[..., Any], only_looks: bool) -> Callable[..., Any]:
        def hook(_context: int, *arguments: int) -> Any:
            # After a lost write the core must not start, since its addresses may be another's.
            return self._guarded(call, *arguments) if only_looks or not self.error else -1

        return hook

    def _span(self, address: int, size: int) -> Any:
        start = max(base for base in self.buffers if base <= address)
        return self.buffers[start][address - start : address - start + size]


class Model:
    """The model in `folder`, by default this file's. `close` or `with` frees its memory."""

    def __init__(
        self, core: Core, folder: str | Path | None = None, host_bytes: int = 0, timeout_ms: int = 0
    ) -> None:
        images = list(Path(folder or Path(__file__).parent).resolve().glob("*.img"))
        if len(images) != 1:
            raise FileNotFoundError(f"{folder} is not a package's driver folder")
        self._path, name = images[0], images[0].stem
        library = self._path.with_name(f"lib{name}.so")
        if not library.exists():
            raise FileNotFoundError(f"run `make {library.name}` in {library.parent} first")
        self._core = core
        self._library = c.CDLL(str(library))
        self._driver = Driver.in_dll(self._library, f"{name}_driver")
        self._image = np.fromfile(self._path, np.uint64)
        self._host = np.empty(host_bytes or self._driver.host_bytes, np.uint8)
        size = max(self._driver.device_bytes, 1)
        # PYNQ's default is uncached, where the driver's copies would be many times slower.
        pynq = importlib.import_module("pynq")
        self._buffer = pynq.allocate(shape=(size,), dtype=np.uint8, cacheable=True)
        core.buffers[self._buffer.ctypes.data] = self._buffer
        self._inputs: list[Any] = []
        self._handle = Pointer()
        setup = Setup(
            platform=c.addressof(core.platform),
            image=self._image.ctypes.data,
            image_bytes=self._image.nbytes,
            device=Memory(self._buffer.ctypes.data, self._buffer.device_address, size),
            host=self._host.ctypes.data,
            host_bytes=self._host.nbytes,
            timeout_ms=timeout_ms,
        )
        try:
            self._call(self._driver.init, c.byref(self._handle), c.byref(setup), detailed=False)
        except BaseException:
            self.close()
            raise

    def run(self, *inputs: np.ndarray | Frame) -> list[np.ndarray]:
        """Takes the model's inputs in order, and gives its outputs."""
        self.start(*inputs)
        return self.wait()

    def start(self, *inputs: np.ndarray | Frame) -> None:
        if len(inputs) != self._driver.input_count:
            raise ValueError(f"the model has {self._driver.input_count} inputs, not {len(inputs)}")
        ports, held = (Input * (len(inputs) + 1))(), list(inputs)
        for index, value in enumerate(inputs):
            if isinstance(value, Frame):
                ports[index].frame = c.addressof(value.raw)
            else:
                held[index] = array = self._conform(index, value)
                ports[index].values = array.ctypes.data
        self._inputs.append(held)  # the driver may read them until the run ends
        self._call(self._driver.start, self._handle, ports)
        self._inputs = [held]

    def done(self) -> bool:
        return self._call(self._driver.poll, self._handle) != PENDING

    def wait(self) -> list[np.ndarray]:
        try:
            while not self.done():
                time.sleep(POLL_SECONDS)
        except KeyboardInterrupt:
            self.abort()
            raise
        ports = (Output * self._driver.output_count)()
        self._call(self._driver.wait, self._handle, ports)
        return [self._copy(port.result) for port in ports]

    def abort(self) -> None:
        self._call(self._driver.abort, self._handle)

    def reset_state(self) -> None:
        """Begins a new sequence, for a model that was compiled with --state."""
        function = getattr(self._library, f"{self._path.stem}_reset_state", None)
        if function is not None:  # the packages of earlier releases have no state
            self._call(function, self._handle)

    def counters(self) -> dict[str, int]:
        values = (c.c_uint64 * len(COUNTERS))()
        self._driver.counters(self._handle, values)
        return {name: values[index] for index, name in enumerate(COUNTERS)}

    def clipping(self) -> dict[str, int | None]:
        """The last run's clipped values and their totals, with None for what is not counted."""
        function = getattr(self._library, f"{self._path.stem}_clipping", None)
        if function is None:  # the folder of a package from before the counts
            return dict.fromkeys(CLIPPING)
        function.restype = Clipping
        result = function(self._handle)
        counts = {name: getattr(result, name) for name in CLIPPING}
        return {name: None if count < 0 else count for name, count in counts.items()}

    def self_test(self) -> None:
        """Prints a line for each layer, and raises DriverError at the first that differs."""
        answer = np.fromfile(self._path.with_suffix(".test"), np.uint64)
        show = Printer(lambda _context, line: print(line.decode(errors="replace")))
        arguments = (self._handle, answer.ctypes.data, answer.nbytes, show, None)
        self._call(self._driver.self_test, *arguments, detailed=False)

    def close(self) -> None:
        if self._handle:
            self.abort()  # raises if the core cannot stop, and its memory must then stay
        self._handle = Pointer()
        if self._core.buffers.pop(self._buffer.ctypes.data, None) is not None:
            self._buffer.freebuffer()

    def __enter__(self) -> Model:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def _conform(self, index: int, value: np.ndarray) -> np.ndarray:
        port = Port()
        self._driver.input(self._handle, index, c.byref(port))
        if not port.name:
            raise ValueError("the model is closed")
        shape, value = tuple(port.tensor.dims[: port.tensor.rank]), np.asarray(value)
        if shape not in (value.shape, (1, *value.shape)):
            raise ValueError(f"input {port.name!r} has shape {shape}, not {value.shape}")
        return value.astype(TYPES[port.tensor.type], order="C", casting="same_kind")

    @staticmethod
    def _copy(tensor: Any) -> np.ndarray:
        array = np.empty(tensor.dims[: tensor.rank], TYPES[tensor.type])
        c.memmove(array.ctypes.data, tensor.data, array.nbytes)
        return array

    def _call(self, function: Callable[..., int], *arguments: Any, detailed: bool = True) -> int:
        status = self._core.enter(function, *arguments)
        error, self._core.error = self._core.error, None
        if error:
            self._core.enter(self._driver.abort, self._handle)
            self._core.error = None
            raise error
        if status in (0, PENDING):
            return status
        text = self._driver.message(self._handle) if detailed else self._driver.status_text(status)
        raise DriverError(status, text)
